/* For programs that are run under every kind of measurement: see scenarios.py. */
#ifndef PERFREGION_TESTS_SCENARIO_H
#define PERFREGION_TESTS_SCENARIO_H

#include <perfregion/perfregion.h>
#include <perfregion/profile.h>

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __LINE__))

__attribute__((noreturn)) static void check_failed(const char *condition, int line) {
    fprintf(stderr, "line %d: %s failed\n", line, condition);
    _exit(99);
}

/* perf has a breakpoint on each: it must count every call of the first, and none of the second. */
NOINLINE __attribute__((used)) static void inside(void) {
    __asm__ volatile("nop");
}
NOINLINE __attribute__((used)) static void outside(void) {
    __asm__ volatile("nop; nop");
}

/* Calls of an empty region, which must leave errno alone. */
#define CALL_REGION(name, times)                                                                   \
    for (long call = 0; call < (times); call++) {                                                  \
        errno = EDOM;                                                                              \
        {                                                                                          \
            PERFREGION_SCOPE(name);                                                                \
            inside();                                                                              \
        }                                                                                          \
        CHECK(errno == EDOM);                                                                      \
    }

static inline void wait_for(pid_t child) {
    int status;
    while (waitpid(child, &status, 0) != child)
        CHECK(errno == EINTR);
    CHECK(status == 0);
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static inline void *join_thread(pthread_t thread) {
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

/* `field` is as in "VmRSS:". */
static inline long status_kilobytes(const char *field) {
    char line[256];
    long kilobytes = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0)
            kilobytes = atol(line + strlen(field));
    CHECK(kilobytes > 0 && fclose(status) == 0);
    return kilobytes;
}

/* Not getrusage, whose peak includes that of the program before exec. */
static inline long peak_kilobytes(void) {
    return status_kilobytes("VmHWM:");
}

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(function)                                                                         \
    { #function, function }

/* What follows the scenario's name on the command line. */
static char **arguments;

#define SCENARIO_MAIN(...)                                                                         \
    int main(int argc, char **argv) {                                                              \
        static const struct scenario scenarios[] = {__VA_ARGS__, {NULL, NULL}};                    \
        const struct scenario *scenario = scenarios;                                               \
        while (argc > 1 && scenario->name && strcmp(scenario->name, argv[1]) != 0)                 \
            scenario++;                                                                            \
        CHECK(argc > 1 && scenario->name);                                                         \
        arguments = argv + 2;                                                                      \
        scenario->run();                                                                           \
        puts("done");                                                                              \
        return 0;                                                                                  \
    }

#ifdef SCENARIO_TRACES_ITSELF
__attribute__((constructor(102))) static void start_trace(void) {
    CHECK(perfregion_trace_start(NULL, NULL) == 0);
}

__attribute__((destructor(102))) static void write_trace(void) {
    char path[4096];
    snprintf(path, sizeof path, "%s/trace-%d.json", getenv("HOME"), (int)getpid());
    CHECK(perfregion_trace_write(path, NULL) == 0);
}
#endif

#endif
