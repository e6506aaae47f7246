/* Requests with tags and work, one of which is slow. */
#include "../../counters/programs/workloads.h"

#include <signal.h>
#include <stdatomic.h>

enum { THREADS = 4, REQUESTS = 100000, PLANTED = 61803 };

static atomic_int next_request;

static NOINLINE void handle(int number) {
    PERFREGION_SCOPE("request");
    char tag[64];
    snprintf(tag, sizeof tag, "GET /item/%d", number);
    perfregion_tag("replaced");
    perfregion_tag(tag);
    perfregion_work("bytes", 1000);
    CALL_REGION("parse", 2);
    PERFREGION_SCOPE("query");
    perfregion_work("rows", 3);
    if (number == PLANTED) {
        perfregion_tag("a tag that is longer than one event of the trace has room for");
        CALL_REGION("retry", 3);
        fault(77);
        usleep(600000);
    }
}

static void *serve(void *unused) {
    warm_up();
    usleep(1); /* pages its code in */
    PERFREGION_SCOPE("serve");
    for (int turn = 0; turn < REQUESTS / THREADS; turn++)
        handle(next_request++);
    return unused;
}

static void one_is_slow(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(serve, NULL);
    for (int i = 0; i < THREADS; i++)
        join_thread(threads[i]);
}

/* Call number N touches the Nth argument's number of pages. */
static void touches(void) {
    warm_up();
    for (char **pages = arguments; *pages; pages++) {
        const size_t count = (size_t)atoi(*pages);
        PERFREGION_SCOPE("touch");
        perfregion_tag(*pages);
        perfregion_work("pages", count);
        fault(count);
    }
}

static void odd_text(void) {
    static char huge[1 << 20];
    for (size_t i = 0; i + 2 < sizeof huge; i++)
        huge[i] = "\xc3\xa9"[i % 2];
    const char *texts[] = {arguments[0], huge, NULL};
    perfregion_tag("in no region");
    perfregion_work("in no region", 1);
    for (int i = 0; i < 3; i++) {
        PERFREGION_SCOPE("odd");
        errno = EDOM;
        perfregion_tag(texts[i]);
        perfregion_work(texts[i], 5);
        CHECK(errno == EDOM);
    }
}

static void many_units(void) {
    PERFREGION_SCOPE("units");
    long before = peak_kilobytes();
    for (int i = 0; i < 1000000; i++) {
        char unit[32];
        snprintf(unit, sizeof unit, "unit %d", i);
        perfregion_work(unit, 1);
    }
    CHECK(peak_kilobytes() - before < 512);
}

static perfregion_token travelling;

static void *finish_call(void *task) {
    perfregion_task_enter(task);
    perfregion_work("rows", 2);
    perfregion_end(travelling);
    perfregion_task_leave(task);
    return NULL;
}

static void tag_travels(void) {
    perfregion_task *task = perfregion_task_create();
    perfregion_task_enter(task);
    travelling = perfregion_begin("moves");
    perfregion_tag("luggage");
    perfregion_work("rows", 1);
    perfregion_task_leave(task);
    join_thread(start_thread(finish_call, task));
}

static long kilobytes_on_disk(void) {
    long kilobytes = -1;
    FILE *du = popen("du -sk --apparent-size perfregion.data 2>/dev/null", "r");
    CHECK(du && fscanf(du, "%ld", &kilobytes) == 1);
    pclose(du);
    return kilobytes;
}

/* Makes 5,000 calls in each of so many rounds of 10 ms or more, and says at every tenth of them how
 * much is on disk and in memory. */
static void keeps_going(void) {
    const int rounds = atoi(*arguments);
    for (int round = 1; round <= rounds; round++) {
        CALL_REGION("tick", 5000);
        usleep(10000);
        if (round % (rounds / 10) == 0)
            printf("%ld %ld\n", kilobytes_on_disk(), peak_kilobytes());
    }
    CALL_REGION("last", 1);
}

static void wait_for_idle_launcher(void) {
    char path[32], state = 'R';
    snprintf(path, sizeof path, "/proc/%d/stat", (int)getppid());
    while (state != 'S') {
        usleep(1000);
        FILE *file = fopen(path, "r");
        CHECK(file && fscanf(file, "%*d %*s %c", &state) == 1 && fclose(file) == 0);
    }
}

/* Holds the launcher up for 6 MB of calls, and says how much memory it shares with it then, and
 * the least that it does afterwards. */
static void outruns_launcher(void) {
    CALL_REGION("tick", 1);
    CHECK(kill(getppid(), SIGSTOP) == 0);
    CALL_REGION("tick", 249999);
    const long backed_up = status_kilobytes("RssShmem:");
    CHECK(kill(getppid(), SIGCONT) == 0);
    long least = backed_up;
    int rounds = 0;
    for (; rounds < 1000 && least > backed_up * 2 / 3; rounds++) {
        wait_for_idle_launcher();
        CALL_REGION("tick", 20000);
        const long now = status_kilobytes("RssShmem:");
        least = now < least ? now : least;
    }
    printf("%ld %ld %d\n", backed_up, least, 250000 + rounds * 20000);
}

SCENARIO_MAIN(SCENARIO(one_is_slow), SCENARIO(touches), SCENARIO(odd_text), SCENARIO(many_units),
              SCENARIO(tag_travels), SCENARIO(keeps_going), SCENARIO(outruns_launcher))
