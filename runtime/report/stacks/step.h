/* From a frame's registers to its caller's, by unwind rules that libdw has decoded. libdw's own
 * stepping is ten times slower, guesses where tables are missing, and does not tell a stack's true
 * end from the end of the copy. */
#ifndef PERFREGION_REPORT_STACKS_STEP_H
#define PERFREGION_REPORT_STACKS_STEP_H

#include "format/samples.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

struct architecture;

struct cursor {
    const struct architecture *architecture;
    const char *stack;
    uint64_t stack_start, stack_size;
    uint64_t pc;
    bool after_call; /* `pc` is a return address, so the call itself lies before it */
    uint64_t known;  /* bit N: register N holds its true value */
    uint64_t registers[SAMPLE_MAX_REGISTERS]; /* in DWARF's order */
};

enum step_result { STEP_TO_CALLER, STEP_OUTERMOST, STEP_FAILED };

/* False if the machine is not one we know, or the sample has no registers. */
bool cursor_start(struct cursor *cursor, uint32_t machine, const struct raw_sample_record *sample);

enum step_result cursor_step(struct cursor *cursor, Dwarf_Frame *rules);

/* From a stub of the PLT, for which most linkers write no rules. It has no frame of its own. */
enum step_result cursor_step_from_stub(struct cursor *cursor);

/* Whether it is of x86-64, and its frame pointer is unknown. */
bool cursor_lacks_frame_pointer(const struct cursor *cursor);

/* Steps to the caller as if the saved frame pointer were that many words up the stack, with the
 * return address after it. False past the end of the stack's copy. */
bool cursor_assume_frame(struct cursor *cursor, size_t word);

#endif
