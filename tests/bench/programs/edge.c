/* The cost of entering and leaving one empty region, beside the floors, in alternating batches.
 * Usage: edge CALLS_PER_BATCH THREADS SUBJECT...
 * Prints, for each subject, the median nanoseconds per call, and the switches per call. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#ifdef WITH_PAPI
#include <papi.h>
#endif
#ifdef WITH_TRACY
#include <tracy/TracyC.h>
#endif
#ifdef WITH_NVTX
#include <nvtx3/nvToolsExt.h>
#endif
#ifdef WITH_XRAY
#define TRACED __attribute__((xray_always_instrument))
#elif defined(WITH_UFTRACE)
#define TRACED __attribute__((patchable_function_entry(5)))
#elif defined(WITH_PAPI) || defined(WITH_TRACY)
#define TRACED
#else
#define TRACED __attribute__((perf_region))
#endif

/* Aligned alike, since a call's cost depends on where it lands. */
#define SUBJECT __attribute__((noinline, aligned(64)))

enum { BATCHES = 15, MOST_THREADS = 2 };

static int control_fd, ack_fd;

SUBJECT void empty_call(void) {
    __asm__ volatile("");
}

SUBJECT TRACED void region(void) {
#ifdef WITH_PAPI
    PAPI_hl_region_begin("region");
    PAPI_hl_region_end("region");
#endif
#ifdef WITH_TRACY
    TracyCZone(zone, 1);
    TracyCZoneEnd(zone);
#endif
    __asm__ volatile("");
}

#if defined(__x86_64__)
#define FENCE() __asm__ volatile("lfence" ::: "memory")
#define READ_CLOCK() __asm__ volatile("rdtsc" ::: "rax", "rdx")
#elif defined(__aarch64__)
#define FENCE() __asm__ volatile("isb" ::: "memory")
#define READ_CLOCK() __asm__ volatile("mrs x9, cntvct_el0" ::: "x9")
#else
#define FENCE()
#define READ_CLOCK() clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0})
#endif

/* The floor: the least that gives a region its own time and no other's. */
SUBJECT void ordered_reads(void) {
    FENCE();
    READ_CLOCK();
    FENCE();
    READ_CLOCK();
}

SUBJECT void bare_reads(void) {
    READ_CLOCK();
    READ_CLOCK();
}

static void command(const char *text) {
    char ack[5];
    if (write(control_fd, text, strlen(text)) < 0 || read(ack_fd, ack, sizeof ack) != sizeof ack)
        abort();
}

SUBJECT void handshake(void) {
    command("enable\n");
    command("disable\n");
}

static void *enter_one_region(void *unused) {
    region();
    return unused;
}

SUBJECT void short_thread(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, enter_one_region, NULL) != 0 ||
        pthread_join(thread, NULL) != 0)
        abort();
}

#define DEFINE_LOOP(function)                                                                      \
    static SUBJECT void loop_##function(long calls) {                                              \
        while (calls--)                                                                            \
            function();                                                                            \
    }

DEFINE_LOOP(empty_call)
DEFINE_LOOP(region)
DEFINE_LOOP(ordered_reads)
DEFINE_LOOP(bare_reads)
DEFINE_LOOP(handshake)
DEFINE_LOOP(short_thread)

#ifdef WITH_OTHER_MARKS
void in_fortran(void);

SUBJECT void called(void) {
    __asm__ volatile("");
}

SUBJECT void nvtx_range(void) {
#ifdef WITH_NVTX
    nvtxRangePushA("a range");
    nvtxRangePop();
#endif
}

DEFINE_LOOP(called)
DEFINE_LOOP(in_fortran)
DEFINE_LOOP(nvtx_range)
#endif

static SUBJECT TRACED void loop_nested(long calls) {
    loop_region(calls);
}

static const struct subject {
    const char *name;
    void (*loop)(long calls);
} subjects[] = {
    {"call", loop_empty_call},    {"region", loop_region},       {"clocks", loop_ordered_reads},
    {"bare", loop_bare_reads},    {"handshake", loop_handshake}, {"nested", loop_nested},
#ifdef WITH_OTHER_MARKS
    {"called", loop_called},      {"fortran", loop_in_fortran},  {"nvtx", loop_nvtx_range},
#endif
    {"thread", loop_short_thread}};

enum { SUBJECTS = sizeof subjects / sizeof *subjects };

static long calls_per_batch;
static int wanted[SUBJECTS];
static clockid_t clock_id = CLOCK_MONOTONIC;
static pthread_barrier_t in_step;

struct results {
    double ns[SUBJECTS][BATCHES];
    long switches[SUBJECTS];
};

static double now_ns(void) {
    struct timespec now;
    clock_gettime(clock_id, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static long context_switches(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void *measure(void *memory) {
    struct results *results = memory;
    for (int batch = 0; batch < BATCHES; batch++)
        for (int i = 0; i < SUBJECTS; i++) {
            if (!wanted[i])
                continue;
            subjects[i].loop(1);
            pthread_barrier_wait(&in_step);
            long switches = context_switches();
            double start = now_ns();
            subjects[i].loop(calls_per_batch);
            results->ns[i][batch] = (now_ns() - start) / (double)calls_per_batch;
            results->switches[i] += context_switches() - switches;
        }
    return NULL;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int descriptor_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? atoi(text) : -1;
}

int main(int argc, char **argv) {
    if (argc < 4)
        return 2;
    calls_per_batch = atol(argv[1]);
    /* 0 is one thread by the wall clock; otherwise each thread goes by its own CPU time. */
    int threads = atoi(argv[2]);
    if (threads)
        clock_id = CLOCK_THREAD_CPUTIME_ID;
    if (getenv("WHOLE_PROCESS"))
        clock_id = CLOCK_PROCESS_CPUTIME_ID;
    for (int word = 3; word < argc; word++)
        for (int i = 0; i < SUBJECTS; i++)
            wanted[i] |= strcmp(argv[word], subjects[i].name) == 0;
    control_fd = descriptor_in("PERF_CTL_FD");
    ack_fd = descriptor_in("PERF_ACK_FD");

    static struct results results[MOST_THREADS];
    pthread_t second;
    pthread_barrier_init(&in_step, NULL, threads == 2 ? 2 : 1);
    if (threads == 2 && pthread_create(&second, NULL, measure, &results[1]) != 0)
        return 1;
    measure(&results[0]);
    if (threads == 2)
        pthread_join(second, NULL);
    for (int i = 0; i < SUBJECTS; i++) {
        for (int thread = 0; thread < MOST_THREADS; thread++)
            qsort(results[thread].ns[i], BATCHES, sizeof(double), compare);
        double first = results[0].ns[i][BATCHES / 2], other = results[1].ns[i][BATCHES / 2];
        if (wanted[i])
            printf("%s %f\n%s-switches %f\n", subjects[i].name, first > other ? first : other,
                   subjects[i].name,
                   (double)results[0].switches[i] / (double)(BATCHES * calls_per_batch));
    }
    return 0;
}
