/* Repeats a stretch of code, with a signal at the next instruction of the runtime in each round.
 * The arguments name the stretch, and what the handler does. */
#include "interrupter.h"

#include <setjmp.h>

#define SITE(name)                                                                                 \
    { sizeof(struct perfregion_site), PERFREGION_SITE_NAMED, 0, __LINE__, 0, name, name, __FILE__ }

enum { WARMING_UP = -2, LISTING = -1 };

static volatile struct { long rounds, signals, measured_in_handlers; } * tally;

static long step;
static sigjmp_buf landing;
static struct perfregion_site victim = SITE("victim");

/* The hooks by hand, since the token tells whether the call is measured. */
static NOINLINE bool call_region(struct perfregion_site *site) {
    uint64_t token = perfregion_enter_v1(site, __builtin_dwarf_cfa());
    if (token) {
        inside();
        perfregion_exit_v1(token);
    }
    return token;
}

static void handle_signal(void) {
    static struct perfregion_site site = SITE("handler");
    tally->signals++;
    if (strcmp(arguments[1], "jumps") == 0)
        siglongjmp(landing, 1);
    tally->measured_in_handlers += call_region(&site);
}

static void begin_stretch(void) {
    if (step == LISTING)
        start_listing_steps();
    else if (step != WARMING_UP)
        interrupt_at_step(step, handle_signal);
}

static void first_call(void) {
    struct perfregion_site new_site = SITE("victim");
    begin_stretch();
    call_region(&new_site);
}

static void by_name(void) {
    begin_stretch();
    perfregion_token token = perfregion_begin("victim");
    inside();
    perfregion_end(token);
}

static void later_call(void) {
    call_region(&victim);
    begin_stretch();
    call_region(&victim);
}

static NOINLINE void nested_call(void) {
    PERFREGION_SCOPE("around");
    later_call();
    stop_interrupting();
}

static void task_turns(void) {
    perfregion_task *task = perfregion_task_create();
    perfregion_task_enter(task);
    perfregion_token token = perfregion_begin("victim");
    perfregion_task_leave(task);
    begin_stretch();
    perfregion_task_enter(task);
    inside();
    perfregion_task_leave(task);
    stop_interrupting();
    perfregion_task_enter(task);
    perfregion_end(token);
    perfregion_task_leave(task);
    perfregion_task_destroy(task);
}

static void resumes(void) {
    begin_stretch();
    perfregion_resume();
    inside();
    perfregion_pause();
}

static void *one_round(void *unused) {
    static const struct scenario stretches[] = {SCENARIO(first_call), SCENARIO(by_name),
                                                SCENARIO(later_call), SCENARIO(nested_call),
                                                SCENARIO(resumes),    SCENARIO(task_turns)};
    const struct scenario *stretch = stretches;
    while (strcmp(stretch->name, arguments[0]) != 0)
        stretch++;
    if (!sigsetjmp(landing, 1))
        stretch->run();
    stop_interrupting();
    CALL_REGION("after", 1);
    outside();
    return unused;
}

static void run_rounds(void (*run_round)(void)) {
    tally = shared_memory(sizeof *tally);
    prepare_to_interrupt();
    for (step = WARMING_UP; step < steps->count; step++, tally->rounds++)
        run_round();
    printf("%ld %ld %ld\n", tally->rounds, tally->signals, tally->measured_in_handlers);
}

static void round_in_thread(void) {
    join_thread(start_thread(one_round, NULL));
}

static void round_in_child(void) {
    pid_t child = fork();
    if (child == 0) {
        one_round(NULL);
        exit(0);
    }
    wait_for(child);
}

static void in_threads(void) {
    run_rounds(round_in_thread);
}

static void in_children(void) {
    CALL_REGION("parent", 1);
    run_rounds(round_in_child);
}

SCENARIO_MAIN(SCENARIO(in_threads), SCENARIO(in_children))
