/* Which sampled frames are functions that `functions=` could mark, and under what name. */
#ifndef PERFREGION_CLI_SUGGEST_MARKABLE_H
#define PERFREGION_CLI_SUGGEST_MARKABLE_H

#include "report/stacks/stacks.h"

struct definition {
    const char *file; /* empty if unknown */
    uint32_t line;
    uint64_t entry; /* as in a symbol_frame */
    /* Where the entry is only the start of some inlined code, and so may be the top of a loop: the
     * instructions on either side of that code. Otherwise 0. */
    uint64_t before, after;
};

/* Gives the frame its region's name, or an empty one. Its symbol gives way to its definition. */
frame_describer describe_as_region;

struct definition definition_of(const struct function_frame *frame);

#endif
