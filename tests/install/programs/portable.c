/* What a service does, with nothing that only glibc has. */
#include "../../counters/programs/workloads.h"

#include <setjmp.h>
#include <signal.h>

static jmp_buf landing;

static void *worker(void *unused) {
    CALL_REGION("thread", 10);
    return unused;
}

static void handler(int number) {
    (void)number;
    CALL_REGION("handler", 1);
}

__attribute__((perf_region)) static void jumps(void) {
    longjmp(landing, 1);
}

__attribute__((perf_region)) static void works(void) {
    fault(100);
    burn((uint64_t)30 * MS);
}

static void serves(void) {
    warm_up();
    join_thread(start_thread(worker, NULL));
    pid_t child = fork();
    if (child == 0) {
        CALL_REGION("child", 5);
        _exit(0);
    }
    wait_for(child);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    raise(SIGUSR1);
    if (!setjmp(landing))
        jumps();
    outside();
    works();
}

SCENARIO_MAIN(SCENARIO(serves))
