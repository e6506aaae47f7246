/* Uses every public function and macro. It is only compiled, as C99 and as C++11. */
#include <perfregion/counter.h>
#include <perfregion/perfregion.h>
#include <perfregion/profile.h>

PERFREGION_FUNCTION static void regions(void) {
    PERFREGION_SCOPE("first");
    PERFREGION_SCOPE("second");
    perfregion_name_thread("main");
    PERFREGION_STATEMENT("statement")
    perfregion_end(perfregion_begin("by call"));
    perfregion_tag("request 1");
    perfregion_work("bytes", 1);
    perfregion_pause();
    perfregion_resume();
}

static void tasks(void) {
    perfregion_task *task = perfregion_task_create();
    perfregion_task_enter(task);
    perfregion_task_leave(task);
    perfregion_task_destroy(task);
}

static void counters(perfregion_error *error) {
    perfregion_reading reading;
    uint64_t previous;
    perfregion_counter *counter = perfregion_counter_open("page-faults", NULL, error);
    perfregion_counter_start(counter, error);
    perfregion_counter_stop(counter, error);
    {
        PERFREGION_COUNTING(counter);
        regions();
    }
    perfregion_counter_read(counter, &reading, error);
    perfregion_member member;
    perfregion_counter_read_group(counter, &member, 1, error);
    perfregion_counter_set(counter, reading.value, &previous, error);
    perfregion_counter_close(counter);
}

static int profiles(perfregion_error *error) {
    perfregion_trace_start(NULL, error);
    perfregion_trace_stop();
    perfregion_trace_write("trace.json", error);
    return perfregion_profiler_stop(perfregion_profiler_start(NULL, error), "profile", error);
}

int main(void) {
    perfregion_error error;
    tasks();
    counters(&error);
    return profiles(&error);
}
