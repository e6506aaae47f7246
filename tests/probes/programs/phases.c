/* Functions that are too short to time, beside others. Usage: phases SCENARIO */
#define _GNU_SOURCE
#include "../../sampling/programs/burn.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

ALWAYS_INLINE double cpu_ms(void) {
    return (double)thread_cpu_ns() / 1e6;
}

ALWAYS_INLINE void work(long steps) {
    unsigned long value = 1;
    while (steps--) {
        value = value * value + 1;
        __asm__ volatile("" : "+r"(value));
    }
}

NOINLINE void tiny(long steps) {
    work(steps);
}

/* Every other call has this much on its stack, or none. */
static size_t rare_stack_bytes;

NOINLINE void rare_and_long(void) {
    static size_t calls;
    volatile char room[calls++ % 2 * rare_stack_bytes + 1];
    for (size_t i = 0; i < sizeof room; i += 1024)
        room[i] = 0;
    for (double end = cpu_ms() + 5; cpu_ms() < end;)
        work(10000);
}

NOINLINE void small(int is_due) {
    tiny(100);
    if (is_due)
        rare_and_long();
    KEEP_FRAME();
}

NOINLINE void hot_loop(double ms, double every_ms) {
    /* NOLINTNEXTLINE(clang-analyzer-security.FloatLoopCounter): it reads a clock. */
    for (double now = cpu_ms(), end = now + ms, due = now + every_ms; now < end; now = cpu_ms()) {
        for (int i = 0; i < 1000; i++)
            small(0);
        if (every_ms > 0 && now >= due) {
            small(1);
            due = now + every_ms;
        }
    }
}

static void *on_thread(void *ms) {
    hot_loop(*(double *)ms, 0);
    return NULL;
}

NOINLINE void mixed(void) {
    hot_loop(600, 25);
    usleep(300 * 1000);
    KEEP_FRAME();
}

NOINLINE void deep(void) {
    rare_stack_bytes = 40 << 10;
    hot_loop(300, 25);
    KEEP_FRAME();
}

NOINLINE void slow_later(void) {
    hot_loop(100, 0);
    usleep(500 * 1000);
    for (int i = 0; i < 5; i++)
        tiny(20 * 1000 * 1000);
    KEEP_FRAME();
}

ALWAYS_INLINE void on_threads(int count, double ms) {
    pthread_t each[64];
    for (int i = 0; i < count; i++)
        pthread_create(&each[i], NULL, on_thread, &ms);
    for (int i = 0; i < count; i++)
        pthread_join(each[i], NULL);
}

NOINLINE void threads(void) {
    on_threads(64, 15);
}

NOINLINE void few_threads(void) {
    on_threads(3, 200);
}

NOINLINE void forks(void) {
    hot_loop(100, 0);
    if (fork() == 0) {
        hot_loop(300, 0);
        exit(0);
    }
    wait(NULL);
}

/* Each line of input is answered, after that many milliseconds of work. */
NOINLINE void serves(void) {
    for (char line[64]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        hot_loop(strtod(strchr(line, ' '), NULL), 0);
        printf("%d\n", getpid());
    }
}

NOINLINE void fast_later(void) {
    for (struct stopwatch watch = stopwatch_start(); watch.ns < 400 * NS_PER_MS;
         stopwatch_read(&watch))
        tiny(100000);
    hot_loop(300, 0);
    KEEP_FRAME();
}

NOINLINE void hot(void) {
    for (int i = 0; i < 400000; i++)
        tiny(250);
}

NOINLINE void few(void) {
    for (int i = 0; i < 1000; i++)
        small(0);
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"mixed", mixed},     {"slow_later", slow_later},
                     {"threads", threads}, {"forks", forks},
                     {"serves", serves},   {"few", few},
                     {"hot", hot},         {"fast_later", fast_later},
                     {"deep", deep},       {"few_threads", few_threads}};
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (count == 2 && strcmp(words[1], scenarios[i].name) == 0)
            scenarios[i].run();
    return 0;
}
