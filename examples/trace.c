/* A program that traces itself. Open the trace.json that it writes in Perfetto or Chrome DevTools.
 *
 *     cc -O2 -pthread trace.c -lperfregion-profile -lperfregion && ./a.out */
#include <perfregion/profile.h>

#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { WORKERS = 2, REQUESTS = 5 };

static void work_for(long microseconds) {
    nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
}

static void *serve(void *unused) {
    perfregion_name_thread("worker");
    for (int i = 0; i < REQUESTS; i++) {
        PERFREGION_SCOPE("request");
        work_for(200);
        PERFREGION_SCOPE("reply");
        work_for(100);
    }
    return unused;
}

static int fail(const perfregion_error *error) {
    fprintf(stderr, "%s\n", error->message);
    return 1;
}

int main(void) {
    perfregion_error error;
    if (perfregion_trace_start(NULL, &error) != 0)
        return fail(&error);
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, serve, NULL);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    return perfregion_trace_write("trace.json", &error) == 0 ? 0 : fail(&error);
}
