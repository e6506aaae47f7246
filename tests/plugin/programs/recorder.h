/* A stand-in for libperfregion that writes down what instrumented code does, and runs test cases.
 *
 *     CASE(name, "a f{ b } c") { step("a"); f(); step("c"); }
 *
 * In a trace, `f{` enters the region f, `}` leaves it, `}!` closes it where a longjmp lands, and
 * any other word is a step. `(` suspends a coroutine that has a region open, and `)` resumes it.
 * ` | ` separates traces of which either will do. */
#ifndef PERFREGION_TESTS_RECORDER_H
#define PERFREGION_TESTS_RECORDER_H

#ifdef __cplusplus
extern "C" {
#endif

void add_case(const char *name, const char *expected, void (*run)(void));

#define CASE(name, expected)                                                                       \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        add_case(#name, expected, name);                                                           \
    }                                                                                              \
    static void name(void)

void step(const char *word);
void step_number(long number);

/* Returns its argument, which the optimiser cannot know. */
int opaque(int value);
int step_and_return(const char *word, int value);

/* A pseudo-random number below `limit`. The model of random programs repeats the sequence. */
int choose(int limit);

/* Entries on all threads so far. Only the main thread's are in the trace. */
int entries(void);
void set_active(int active);

/* Each adds a complaint to the trace unless it holds for the innermost open region. */
void check_site(int named, const char *function, const char *file, int line);
void check_frame(const void *frame);

/* There Clang's builtin gives the frame pointer, so the unwinder is asked instead. */
#if defined(__clang__) && defined(__aarch64__)
void *frame_of_caller(void);
#define __builtin_dwarf_cfa frame_of_caller
#endif

/* On any thread: complains, unless idle, if work done here would not count for this path, such as
 * "outer/inner". The path of a task starts with its origin; "" is no region. */
void check_path(const char *expected);

/* Tasks of the kind PERFREGION_TASK_WAIT so far, on all threads. */
int waits(void);

/* They claim to have no effect, so the optimiser may move them, but each makes the step `work`. */
int const_work(int input) __attribute__((const, nothrow));
int pure_work(const int *input) __attribute__((pure, nothrow));
double const_real_work(double input) __attribute__((const, nothrow));

/* From now on, a long run of instructions between two events makes the step `work` too. */
void count_instructions(void);
enum { LONG_RUN = 150 };

#ifdef __cplusplus
}
#endif

#endif
