/* Two fibers that take turns on one thread, each with a task of its own.
 *
 *     cc -O2 -fplugin=perfregion.so fibers.c -lperfregion -o fibers
 *     perfregion run ./fibers */
#include <perfregion/perfregion.h>

#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 4096 };

static ucontext_t scheduler;
static struct fiber {
    ucontext_t context;
    perfregion_task *task;
    bool done;
    char stack[64 * 1024];
} fibers[2], *running;

/* Touches fresh pages, and lets the other fiber run after each hundred. */
static void touch(size_t pages) {
    char *memory = mmap(NULL, pages * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * PAGE, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < pages; page++) {
        memory[page * PAGE] = 1;
        if (page % 100 == 99)
            swapcontext(&running->context, &scheduler);
    }
    running->done = true;
}

static void serve_small(void) {
    PERFREGION_SCOPE("small request");
    touch(200);
}

static void serve_large(void) {
    PERFREGION_SCOPE("large request");
    touch(600);
}

static void spawn(struct fiber *fiber, void (*body)(void)) {
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = sizeof fiber->stack};
    fiber->context.uc_link = &scheduler;
    makecontext(&fiber->context, body, 0);
    fiber->task = perfregion_task_create();
}

static void resume(struct fiber *fiber) {
    if (fiber->done)
        return;
    running = fiber;
    perfregion_task_enter(fiber->task);
    swapcontext(&scheduler, &fiber->context);
    perfregion_task_leave(fiber->task);
    if (fiber->done)
        perfregion_task_destroy(fiber->task);
}

int main(void) {
    spawn(&fibers[0], serve_small);
    spawn(&fibers[1], serve_large);
    while (!fibers[0].done || !fibers[1].done) {
        resume(&fibers[0]);
        resume(&fibers[1]);
    }
}
