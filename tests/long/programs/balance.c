/* Stands between a program and libperfregion, by the linker's --wrap. It checks every exit against
 * its entry, which the runtime would quietly repair, and prints its totals. */
#include <perfregion/site.h>

#include <stdio.h>
#include <stdlib.h>

__typeof__(perfregion_enter_v1) __real_perfregion_enter_v1;
__typeof__(perfregion_exit_v1) __real_perfregion_exit_v1;
__typeof__(perfregion_mark_v1) __real_perfregion_mark_v1;
__typeof__(perfregion_land_v1) __real_perfregion_land_v1;

enum { MAX_DEPTH = 4096 };

/* The program's tokens and marks are depths, and the runtime's are kept here. */
static __thread uint64_t depth, tokens[MAX_DEPTH], marks[MAX_DEPTH];
static unsigned long entries, exits, landings, unmatched;

uint64_t __wrap_perfregion_enter_v1(struct perfregion_site *site, void *frame) {
    if (++depth == MAX_DEPTH)
        abort();
    __atomic_add_fetch(&entries, 1, __ATOMIC_RELAXED);
    /* The runtime would take this function for the one that owns the frame. */
    (void)frame;
    tokens[depth] = __real_perfregion_enter_v1(site, NULL);
    return depth;
}

void __wrap_perfregion_exit_v1(uint64_t token) {
    __atomic_add_fetch(token == depth ? &exits : &unmatched, 1, __ATOMIC_RELAXED);
    depth = token - 1;
    __real_perfregion_exit_v1(tokens[token]);
}

/* No call becomes a jump, so each has its exit. */
int __wrap_perfregion_last_call_v1(void *frame, unsigned count, uint64_t innermost, ...) {
    (void)frame, (void)count, (void)innermost;
    return 0;
}

uint64_t __wrap_perfregion_mark_v1(void) {
    marks[depth] = __real_perfregion_mark_v1();
    return depth;
}

void __wrap_perfregion_land_v1(uint64_t mark) {
    __atomic_add_fetch(&landings, depth - mark, __ATOMIC_RELAXED);
    depth = mark;
    __real_perfregion_land_v1(marks[mark]);
}

__attribute__((destructor)) static void print_totals(void) {
    fprintf(stderr, "balance: %lu entries %lu exits %lu landings %lu unmatched\n", entries, exits,
            landings, unmatched);
}
