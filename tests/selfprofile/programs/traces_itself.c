/* The in-process trace. */
#include "scenario.h"

#include <stdatomic.h>
#include <sys/resource.h>

static void write_trace(const char *path) {
    perfregion_error error;
    errno = EDOM;
    if (perfregion_trace_write(path, &error) != 0)
        check_failed(error.message, __LINE__);
    CHECK(errno == EDOM);
}

/* The calls pass through a file in memory, to which the limit applies too. */
static void fail_to_write_to_memory(void) {
    struct rlimit before;
    perfregion_error error;
    CHECK(getrlimit(RLIMIT_FSIZE, &before) == 0);
    for (rlim_t bytes = 64; bytes <= 512; bytes += 32) {
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, before.rlim_max}) == 0);
        CHECK(perfregion_trace_write("limited.json", &error) != 0 && error.os_errno == EFBIG);
    }
    CHECK(setrlimit(RLIMIT_FSIZE, &before) == 0);
}

static void starts_and_stops(void) {
    perfregion_error error;
    CHECK(perfregion_trace_write("early.json", &error) != 0 && strstr(error.message, "_start"));
    perfregion_name_thread("named early");
    {
        PERFREGION_SCOPE("open at start");
        CHECK(perfregion_trace_start(NULL, NULL) == 0);
    }
    CHECK(perfregion_trace_start(NULL, &error) == PERFREGION_ERROR_BUSY);
    {
        PERFREGION_SCOPE("spans a write");
        CALL_REGION("first", 2);
        write_trace("1.json");
    }
    perfregion_trace_stop();
    CALL_REGION("stopped", 1);
    write_trace("2.json");
    write_trace("3.json");
    CHECK(perfregion_trace_start(&(perfregion_trace_options){0}, NULL) == 0);
    CALL_REGION("kept", 3);
    fail_to_write_to_memory();
    CHECK(perfregion_trace_write("missing/4.json", &error) != 0 && error.os_errno == ENOENT);
    CHECK(perfregion_trace_write("/dev/full", &error) != 0 && error.os_errno == ENOSPC);
    fail_to_write_to_memory(); /* which now holds the calls of the failed writes */
    CALL_REGION("kept", 1);
    write_trace("4.json");
}

static atomic_int running;

static void *work(void *unused) {
    perfregion_name_thread("twin");
    CALL_REGION("work", 20000);
    running--;
    return unused;
}

static void writes_while_threads_run(void) {
    pthread_t threads[4];
    CHECK(perfregion_trace_start(NULL, NULL) == 0);
    running = 4;
    for (int i = 0; i < 4; i++)
        threads[i] = start_thread(work, NULL);
    for (int writes = 0; running; writes++) {
        char path[32];
        snprintf(path, sizeof path, "%d.json", writes);
        write_trace(path);
    }
    for (int i = 0; i < 4; i++)
        join_thread(threads[i]);
    write_trace("last.json");
}

static void overflows(void) {
    perfregion_trace_options options = {.size = sizeof options, .buffer_bytes = 64 * 1024};
    CHECK(perfregion_trace_start(&options, NULL) == 0);
    CALL_REGION("flood", 10000);
    write_trace("1.json");
    CALL_REGION("trickle", 1000);
    write_trace("2.json");
}

SCENARIO_MAIN(SCENARIO(starts_and_stops), SCENARIO(writes_while_threads_run), SCENARIO(overflows))
