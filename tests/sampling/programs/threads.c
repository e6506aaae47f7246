/* threads COUNT MS AT_ONCE: each thread works for MS milliseconds in a region and a little outside,
 * and prints its id and the CPU time it spent inside. All AT_ONCE threads are alive together. */
#include "burn.h"

#include <perfregion/perfregion.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static unsigned region_ms;
static pthread_barrier_t all_started;

/* It reads the stopwatch less often than burn_ms does. Each reading may end the thread's turn, and
 * samples miss part of every switch. */
ALWAYS_INLINE uint64_t work_for_ms(unsigned ms) {
    struct stopwatch watch = stopwatch_start();
    for (; watch.ns < ms * NS_PER_MS; stopwatch_read(&watch))
        spin(600000);
    return watch.ns;
}

NOINLINE uint64_t threaded_work(void) {
    PERFREGION_SCOPE("worker");
    pthread_barrier_wait(&all_started);
    return work_for_ms(region_ms);
}

static void *run(void *unused) {
    perfregion_name_thread("pool");
    printf("%d %llu\n", gettid(), (unsigned long long)threaded_work());
    work_for_ms(region_ms / 4);
    return unused;
}

static int count_lines(const char *path) {
    FILE *file = fopen(path, "r");
    int lines = 0;
    for (int byte; (byte = getc(file)) != EOF;)
        lines += byte == '\n';
    fclose(file);
    return lines;
}

int main(int argc, char **argv) {
    static pthread_t threads[8192];
    if (argc != 4)
        return 2;
    int count = atoi(argv[1]), at_once = atoi(argv[3]);
    region_ms = (unsigned)atoi(argv[2]);
    pthread_barrier_init(&all_started, NULL, (unsigned)at_once);
    for (int started = 0; started < count; started += at_once) {
        for (int i = 0; i < at_once; i++)
            pthread_create(&threads[i], NULL, run, NULL);
        for (int i = 0; i < at_once; i++)
            pthread_join(threads[i], NULL);
    }
    printf("mappings %d\n", count_lines("/proc/self/maps"));
    return 0;
}
