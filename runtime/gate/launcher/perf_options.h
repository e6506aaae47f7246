/* The command line of `perfregion stat` and `record`: our options, perf's, and PROGRAM. */
#ifndef PERFREGION_GATE_LAUNCHER_PERF_OPTIONS_H
#define PERFREGION_GATE_LAUNCHER_PERF_OPTIONS_H

#include <stdbool.h>

/* Lists of options are written " -e --event ", with a space at each end. */
struct perf_tool {
    const char *name, *help, *example;
    const char *const *defaults; /* passed before the user's options, which can override them */
    const char *with_value, *without_value;
    const char *with_attached_value; /* short options whose value, if any, is in the same word */
    const char *needing_handshake, *recording_stacks, *printing_intervals;
    bool tracks_mappings;      /* in an event of its own, which must stay on between regions */
    bool repeats_fatal_signal; /* of PROGRAM, on itself */
};

struct perf_options {
    const struct perf_tool *tool;
    char *only, *skip;
    bool handshake, records_stacks, only_user_stacks, prints_intervals, counts_one_task;
    char **for_perf; /* ends with NULL */
    char **program;  /* NULL after --help */
};

/* Says why and returns false on failure. Either way, free the options. */
bool perf_options_parse(struct perf_options *options, const struct perf_tool *tool, int argc,
                        char **argv);
void perf_options_free(struct perf_options *options);

#endif
