/* A program that has a launcher attach to it. Usage: visited THREADS CALLS [LAUNCHER...]
 * Prints the nanoseconds from starting the launcher until every thread has had a call measured, and
 * then the least that an empty region costs in a batch of CALLS. */
#include <perfregion/perfregion.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BATCHES = 15, MOST_WORDS = 32 };

static pthread_barrier_t all_there;

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *serve_until_measured(void *unused) {
    pthread_barrier_wait(&all_there);
    perfregion_token token;
    while (!(token = perfregion_begin("request")))
        usleep(1000);
    perfregion_end(token);
    pthread_barrier_wait(&all_there);
    return unused;
}

static pid_t start_launcher(char **words) {
    char pid[16], *command[MOST_WORDS] = {0}, **next = command;
    snprintf(pid, sizeof pid, "--pid=%d", getpid());
    while (*words && next < command + MOST_WORDS - 2)
        *next++ = *words++;
    *next = pid;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pid_t launcher = fork();
    if (launcher == 0) {
        execvp(command[0], command);
        _exit(127);
    }
    return launcher;
}

__attribute__((perf_region, noinline, aligned(64))) void region(void) {
    __asm__ volatile("");
}

static double time_region(long calls) {
    double least = 1e18;
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = now_ns();
        for (long call = 0; call < calls; call++)
            region();
        double each = (now_ns() - start) / (double)calls;
        least = each < least ? each : least;
    }
    return least;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    const int threads = atoi(argv[1]);
    pthread_barrier_init(&all_there, NULL, threads + 1);
    for (int i = 0; i < threads; i++)
        pthread_create(&(pthread_t){0}, NULL, serve_until_measured, NULL);
    pthread_barrier_wait(&all_there);
    const double start = now_ns();
    const pid_t launcher = argv[3] ? start_launcher(argv + 3) : 0;
    pthread_barrier_wait(&all_there);
    printf("attach %f\n", now_ns() - start);
    printf("region %f\n", time_region(atol(argv[2])));
    if (launcher > 0) {
        kill(launcher, SIGINT);
        waitpid(launcher, NULL, 0);
    }
    return 0;
}
