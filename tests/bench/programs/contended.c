/* contended TURNS: three threads each take one lock so often, and work while they hold it. Prints
 * the time of a turn. */
#include <perfregion/perfregion.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { THREADS = 3, WORK_NS = 50000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long turns;

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *take_turns(void *unused) {
    for (long turn = 0; turn < turns; turn++) {
        PERFREGION_SCOPE("turn");
        perfregion_tag("a turn");
        pthread_mutex_lock(&lock);
        for (const double start = now_ns(); now_ns() - start < WORK_NS;)
            continue;
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

int main(int argc, char **argv) {
    turns = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    pthread_t threads[THREADS];
    const double start = now_ns();
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, take_turns, NULL) != 0)
            return 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("turn %f\n", (now_ns() - start) / (double)(THREADS * turns));
    return 0;
}
