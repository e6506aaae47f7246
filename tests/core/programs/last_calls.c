/* Programs that rely on their last calls being jumps. Each prints the stack that it took. */
#include "scenario.h"

#include <setjmp.h>
#include <stdint.h>
#include <time.h>
#include <ucontext.h>

#define REGION __attribute__((perf_region))

static uintptr_t start, deepest;
static long rounds;

static NOINLINE void note_depth(void) {
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    deepest = here < deepest ? here : deepest;
}

static void *measure_stack(void *body) {
    start = deepest = (uintptr_t)__builtin_frame_address(0);
    (*(void (**)(void))body)();
    outside();
    printf("%ld\n", (long)(start - deepest));
    return NULL;
}

static void on_small_stack(void (*body)(void), size_t kilobytes) {
    pthread_attr_t attributes;
    pthread_t thread;
    rounds = atol(*arguments);
    CHECK(pthread_attr_init(&attributes) == 0 &&
          pthread_attr_setstacksize(&attributes, kilobytes * 1024) == 0 &&
          pthread_create(&thread, &attributes, measure_stack, &body) == 0);
    join_thread(thread);
}

static int odd(long n);

REGION static int even(long n) {
    note_depth();
    if (n)
        return odd(n - 1);
    inside();
    return 1;
}

REGION static int odd(long n) {
    return n ? even(n - 1) : 0;
}

static void count_down(void) {
    CHECK(even(2 * rounds) == 1);
}

static void mutual(void) {
    on_small_stack(count_down, 32);
}

static jmp_buf landing;
static int pong(long n);

REGION static int ping(long n) {
    if (!n)
        longjmp(landing, 1);
    return pong(n - 1);
}

REGION static int pong(long n) {
    return n ? ping(n - 1) : 0;
}

static void left_by_longjmp(void) {
    if (!setjmp(landing))
        ping(2 * atol(*arguments));
}

/* For a launcher to attach to: one count for each line. */
static void serves(void) {
    for (int c; (c = getchar()) != EOF;)
        if (c == '\n') {
            rounds = 1000000;
            count_down();
            printf("%d\n", getpid());
            fflush(stdout);
        }
    _exit(0);
}

REGION static long nested(long n) {
    note_depth();
    if (!n)
        return 7;
#pragma perf region "statement"
    return nested(n - 1);
}

static void count_nested(void) {
    CHECK(nested(rounds) == 7);
}

static void two_regions(void) {
    on_small_stack(count_nested, 32);
}

/* The handlers of an interpreter. */
static void (*volatile handlers[4])(long);
static void (*volatile after_each)(void) = note_depth;
static uint64_t slept_ns;

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static NOINLINE void sleep_a_while(void) {
    const uint64_t from = now_ns();
    usleep(20000);
    slept_ns += now_ns() - from;
}

/* Not a region: its time is that of the handler that jumps to it. */
static NOINLINE void finish_store(long left) {
    if (left == 3)
        sleep_a_while();
    handlers[left == 1 ? 3 : 0](left - 1);
}

REGION static void load(long left) {
    volatile char registers[600];
    registers[left % 600] = 1;
    after_each();
    handlers[registers[left % 600]](left);
}

REGION static void add(long left) {
    handlers[2](left);
}

REGION static void store(long left) {
    finish_store(left);
}

REGION static void halt(long left) {
    (void)left;
    inside();
}

static void interpret(void) {
    handlers[0] = load;
    handlers[1] = add;
    handlers[2] = store;
    handlers[3] = halt;
    handlers[0](rounds);
}

static void interpreter(void) {
    on_small_stack(interpret, 32);
    printf("%ld\n", (long)slept_ns);
}

static ucontext_t scheduler, fiber;

static void yield(void) {
    note_depth();
    swapcontext(&fiber, &scheduler);
}

static void interpret_in_fiber(void) {
    static void (*body)(void) = interpret;
    measure_stack(&body);
    rounds = 0;
}

static void yielding_interpreter(void) {
    static char stack[32 * 1024];
    rounds = atol(*arguments);
    after_each = yield;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &scheduler;
    makecontext(&fiber, interpret_in_fiber, 0);
    perfregion_task *task = perfregion_task_create();
    while (rounds) {
        perfregion_task_enter(task);
        swapcontext(&scheduler, &fiber);
        perfregion_task_leave(task);
    }
    perfregion_task_destroy(task);
}

/* Only every other call is a jump, so no kept call is followed by another. */
static void (*volatile descend_again)(long);

REGION static void descend(long n) {
    note_depth();
    if (n)
        descend_again(n - 1);
    note_depth();
}

REGION static void relay(long n) {
    volatile char room[1000];
    room[n % 1000] = 0;
    descend(n + room[n % 1000]);
}

static void descend_far(void) {
    descend_again = relay;
    descend(rounds);
}

static void alternating(void) {
    on_small_stack(descend_far, 512);
}

SCENARIO_MAIN(SCENARIO(mutual), SCENARIO(serves), SCENARIO(two_regions), SCENARIO(interpreter),
              SCENARIO(yielding_interpreter), SCENARIO(alternating), SCENARIO(left_by_longjmp))
