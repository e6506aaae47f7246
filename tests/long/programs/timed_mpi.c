/* Times some functions of MPI through its profiling interface, and prints their calls and seconds.
 */
#if __has_include(<mpi.h>)
#include <mpi.h>

#include <stdio.h>

#define FOR_EACH_WRAPPED(DO)                                                                       \
    DO(Waitall, (int count, MPI_Request requests[], MPI_Status statuses[]),                        \
       (count, requests, statuses))                                                                \
    DO(Allreduce,                                                                                  \
       (const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),       \
       (from, to, count, type, op, comm))                                                          \
    DO(Barrier, (MPI_Comm comm), (comm))

#define AS_WRAPPER(name, parameters, arguments)                                                    \
    static long name##_calls;                                                                      \
    static double name##_seconds;                                                                  \
    int MPI_##name parameters {                                                                    \
        const double start = PMPI_Wtime();                                                         \
        const int result = PMPI_##name arguments;                                                  \
        name##_seconds += PMPI_Wtime() - start;                                                    \
        name##_calls++;                                                                            \
        return result;                                                                             \
    }
FOR_EACH_WRAPPED(AS_WRAPPER)

int MPI_Finalize(void) {
#define AS_LINE(name, parameters, arguments)                                                       \
    if (name##_calls)                                                                              \
        printf("\nwrapped MPI_" #name " %ld %.9f\n", name##_calls, name##_seconds);
    FOR_EACH_WRAPPED(AS_LINE)
    return PMPI_Finalize();
}
#endif
