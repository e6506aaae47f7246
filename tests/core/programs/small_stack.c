/* Prints how many bytes of a fiber's stack the runtime used. The argument says in what situation.
 */
#include "scenario.h"

#include <ucontext.h>

enum { PAINT = 0x5a };

static ucontext_t scheduler, fiber;
static char stack[64 * 1024];

static void on_fiber(void) {
    perfregion_task *task = perfregion_task_create();
    perfregion_task_enter(task);
    for (int call = 0; call < 50000; call++) {
        PERFREGION_SCOPE("outer");
        perfregion_tag("a tag");
        perfregion_work("calls", 1);
        perfregion_end(perfregion_begin("inner"));
    }
    perfregion_task_leave(task);
    if (strcmp(*arguments, "warning") == 0)
        perfregion_task_leave(task);
    perfregion_task_destroy(task);
}

static void measures(void) {
    if (strcmp(*arguments, "first") != 0)
        CALL_REGION("on the thread's own stack", 1);
    memset(stack, PAINT, sizeof stack);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &scheduler;
    makecontext(&fiber, on_fiber, 0);
    swapcontext(&scheduler, &fiber);
    size_t untouched = 0;
    while (stack[untouched] == PAINT)
        untouched++;
    printf("%zu\n", sizeof stack - untouched);
}

SCENARIO_MAIN(SCENARIO(measures))
