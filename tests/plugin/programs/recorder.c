/* Runs every case twice, each time in a process of its own: collecting, then idle. Prints a line of
 * tab-separated fields per run: name, active, expected trace, trace, the trace's steps alone. */
#include "recorder.h"

#include <perfregion/site.h>

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_CASES = 1024, MAX_DEPTH = 256, MAX_TEXT = 1 << 16, SECONDS_PER_CASE = 60 };

static struct test_case {
    const char *name, *expected;
    void (*run)(void);
} cases[MAX_CASES];
static int case_count;

static char trace[MAX_TEXT], steps[MAX_TEXT];
static int entry_count, open_count;
static __thread bool is_main_thread;
static __thread int depth;
static __thread struct open_region {
    uint64_t token;
    const struct perfregion_site *site;
    const void *frame;
} stack[MAX_DEPTH];

int perfregion_active_v1;

static bool counting;
static volatile sig_atomic_t instructions;

/* With the trap flag set, the processor raises SIGTRAP after each instruction. */
static void set_stepping(bool on) {
#ifdef __x86_64__
    const unsigned long long trap_flag = 0x100, flags = __builtin_ia32_readeflags_u64();
    __builtin_ia32_writeeflags_u64(on ? flags | trap_flag : flags & ~trap_flag);
#else
    (void)on;
#endif
}

static void count_one(int signal_number) {
    (void)signal_number;
    instructions++;
}

void count_instructions(void) {
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = count_one}, NULL);
    counting = true;
    set_stepping(true);
}

static void append(char *text, const char *word, const char *suffix) {
    size_t used = strlen(text);
    snprintf(text + used, MAX_TEXT - used, "%s%s%s", used ? " " : "", word, suffix);
}

static void record(const char *word, const char *suffix, bool is_step) {
    if (!is_main_thread)
        return;
    set_stepping(false);
    if (instructions >= LONG_RUN)
        append(trace, "work", "");
    instructions = 0;
    append(trace, word, suffix);
    if (is_step)
        append(steps, word, suffix);
    set_stepping(counting);
}

static void complain(const char *complaint, const char *detail) {
    record(complaint, detail, false);
}

static void close_innermost(const char *word) {
    record(word, "", false);
    depth--;
    __atomic_sub_fetch(&open_count, 1, __ATOMIC_RELAXED);
}

uint64_t perfregion_enter_v1(struct perfregion_site *site, void *frame) {
    if (depth == MAX_DEPTH)
        abort();
    record(site->name, "{", false);
    if (site->size != sizeof *site || site->reserved || site->runtime_word > 1)
        complain("DAMAGED-SITE", "");
    __atomic_store_n(&site->runtime_word, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&open_count, 1, __ATOMIC_RELAXED);
    /* Nothing in the low half, so that a token cut to 32 bits shows. */
    uint64_t token = (uint64_t)__atomic_add_fetch(&entry_count, 1, __ATOMIC_RELAXED) << 32;
    stack[depth++] = (struct open_region){token, site, frame};
    return token;
}

void perfregion_exit_v1(uint64_t token) {
    if (depth > 0 && stack[depth - 1].token == token)
        close_innermost("}");
    else
        complain("UNMATCHED-EXIT", "");
}

uint64_t perfregion_mark_v1(void) {
    return (uint64_t)__atomic_load_n(&entry_count, __ATOMIC_RELAXED) << 32;
}

void perfregion_land_v1(uint64_t mark) {
    while (depth > 0 && stack[depth - 1].token > mark)
        close_innermost("}!");
}

void check_site(int named, const char *function, const char *file, int line) {
    if (depth == 0)
        return;
    const struct perfregion_site *site = stack[depth - 1].site;
    char found[32];
    snprintf(found, sizeof found, "%+d", (int)site->line - line);
    if (site->flags != (named ? PERFREGION_SITE_NAMED : 0))
        complain("WRONG-FLAGS", "");
    if (strcmp(site->function, function) != 0)
        complain("WRONG-FUNCTION:", site->function);
    if (strcmp(site->file, file) != 0)
        complain("WRONG-FILE:", site->file);
    if ((int)site->line != line)
        complain("WRONG-LINE:", found);
}

void check_frame(const void *frame) {
    if (depth > 0 && stack[depth - 1].frame != frame)
        complain("WRONG-FRAME", "");
}

void step(const char *word) {
    record(word, "", true);
}

void step_number(long number) {
    char word[32];
    snprintf(word, sizeof word, "%ld", number);
    step(word);
}

int opaque(int value) {
    return value;
}

int step_and_return(const char *word, int value) {
    step(word);
    return value;
}

int choose(int limit) {
    static uint32_t state;
    state = state * 1664525 + 1013904223;
    return (int)(state >> 16) % limit;
}

int entries(void) {
    return entry_count;
}

void set_active(int active) {
    perfregion_active_v1 = active;
}

/* Not a step: an idle program is free to move it. */
int const_work(int input) {
    record("work", "", false);
    return input + 1;
}

int pure_work(const int *input) {
    return const_work(*input);
}

double const_real_work(double input) {
    record("work", "", false);
    return input + 1;
}

void add_case(const char *name, const char *expected, void (*run)(void)) {
    if (case_count == MAX_CASES)
        abort();
    cases[case_count++] = (struct test_case){name, expected, run};
}

static void print_run(const struct test_case *test, int active) {
    printf("%s\t%d\t%s\t%s\t%s\n", test->name, active, test->expected, trace, steps);
    fflush(stdout);
}

static void run_in_child(const struct test_case *test, int active) {
    if (fork() == 0) {
        alarm(SECONDS_PER_CASE);
        is_main_thread = true;
        set_active(active);
        test->run();
        counting = false;
        set_stepping(false);
        if (open_count)
            complain("LEFT-OPEN", "");
        print_run(test, active);
        _exit(0);
    }
    int status = -1;
    wait(&status);
    if (status != 0)
        printf("%s\t%d\t%s\tDIED:%d\tDIED\n", test->name, active, test->expected, status);
    fflush(stdout);
}

int main(void) {
    for (int i = 0; i < case_count; i++) {
        run_in_child(&cases[i], 1);
        run_in_child(&cases[i], 0);
    }
    return 0;
}
