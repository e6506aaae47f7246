/* Uses the in-process profiler in the way that argv[1] names. It has no regions. */
#include "burn.h"

#include <dirent.h>
#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <perfregion/profile.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static perfregion_error error;
static pthread_barrier_t profiling;

static perfregion_profiler *start(const perfregion_profiler_options *options) {
    errno = EDOM;
    perfregion_profiler *profiler = perfregion_profiler_start(options, &error);
    if (errno != EDOM)
        abort();
    if (!profiler)
        printf("start: %d %s\n", error.kind, error.message);
    return profiler;
}

static void stop(perfregion_profiler *profiler, const char *directory) {
    if (perfregion_profiler_stop(profiler, directory, &error) != 0)
        printf("stop: %d %s\n", error.kind, error.message);
}

NOINLINE void *already_running(void *unused) {
    pthread_setname_np(pthread_self(), "early");
    pthread_barrier_wait(&profiling);
    burn_ms(600);
    return unused;
}

NOINLINE void *started_later(void *unused) {
    pthread_setname_np(pthread_self(), "late");
    burn_ms(450);
    return unused;
}

NOINLINE void on_main_thread(unsigned ms) {
    burn_ms(ms);
}

static void all_threads(void) {
    pthread_t early, late;
    pthread_barrier_init(&profiling, NULL, 2);
    pthread_create(&early, NULL, already_running, NULL);
    on_main_thread(90);
    perfregion_profiler *profiler = start(NULL);
    pthread_barrier_wait(&profiling);
    pthread_create(&late, NULL, started_later, NULL);
    on_main_thread(300);
    pthread_join(early, NULL);
    pthread_join(late, NULL);
    stop(profiler, "out/deep");
}

NOINLINE int compare(const void *a, const void *b) {
    burn_ms(300);
    return a < b;
}

static void with_options(void) {
    char title[] = "A <title> & more";
    perfregion_profiler *profiler = start(&(perfregion_profiler_options){
        .size = sizeof(perfregion_profiler_options),
        .frequency = 250,
        .outputs = PERFREGION_OUTPUT_FLAMEGRAPH | PERFREGION_OUTPUT_FOLDED,
        .exclude_libraries = "libnothing.so, libc.so*",
        .title = title,
        .width = 800,
        .direction = PERFREGION_ROOT_AT_TOP});
    memset(title, 'x', sizeof title - 1);
    qsort((int[]){1, 2}, 2, sizeof(int), compare);
    stop(profiler, "out");
}

static void sample_densely(void) {
    perfregion_profiler *profiler =
        start(&(perfregion_profiler_options){.size = sizeof(perfregion_profiler_options),
                                             .frequency = 5000,
                                             .outputs = PERFREGION_OUTPUT_FOLDED});
    on_main_thread(10);
    stop(profiler, "out");
}

static int count_entries(const char *path) {
    DIR *directory = opendir(path);
    int count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static void repeat(void) {
    /* The library maps it for good, in whichever round first has to cut a label short. */
    (void)newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    for (int round = 0; round < 8; round++) {
        perfregion_profiler *profiler = start(NULL);
        on_main_thread(10);
        stop(profiler, round % 4 == 2 ? NULL : "out");
        struct mallinfo2 heap = mallinfo2();
        printf("%d %d %zu\n", count_entries("/proc/self/fd"), count_entries("/proc/self/map_files"),
               heap.uordblks + heap.hblkhd);
    }
}

static void misuse(void) {
    const size_t size = sizeof(perfregion_profiler_options);
    start(&(perfregion_profiler_options){.size = size, .frequency = 1000000});
    start(&(perfregion_profiler_options){.size = size, .outputs = 64});
    start(&(perfregion_profiler_options){.size = size, .width = 5});
    stop(NULL, "out");
    stop(start(&(perfregion_profiler_options){0}), "/dev/null/out");
}

static void across_fork(void) {
    perfregion_profiler *profiler = start(NULL);
    if (fork() == 0) {
        started_later(NULL);
        stop(profiler, "child");
        exit(0);
    }
    wait(NULL);
    on_main_thread(150);
    stop(profiler, "out");
}

static void *work_briefly(void *unused) {
    for (uint64_t end = thread_cpu_ns() + 500000; thread_cpu_ns() < end;)
        spin(10000);
    return unused;
}

static void short_threads(void) {
    perfregion_profiler *profiler = start(&(perfregion_profiler_options){.frequency = 500});
    for (int i = 0; i < 50; i++) {
        pthread_t threads[4];
        for (int k = 0; k < 4; k++)
            pthread_create(&threads[k], NULL, work_briefly, NULL);
        for (int k = 0; k < 4; k++)
            pthread_join(threads[k], NULL);
    }
    stop(profiler, "out");
}

static void never_stop(void) {
    start(NULL);
    puts("main ends");
    pthread_exit(NULL);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*function)(void);
    } uses[] = {{"threads", all_threads}, {"options", with_options}, {"repeat", repeat},
                {"misuse", misuse},       {"fork", across_fork},     {"never", never_stop},
                {"short", short_threads}, {"dense", sample_densely}};
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++)
        if (argc > 1 && strcmp(argv[1], uses[i].name) == 0)
            uses[i].function();
    return 0;
}
