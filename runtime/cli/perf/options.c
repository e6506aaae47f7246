#include "cli/perf/options.h"

#include "cli/options/parse.h"
#include "cli/options/values.h"

#define FIELD(name) offsetof(struct perf_options, name)

const struct option_row perf_option_rows[] = {
    {"only", 0, &globs_value, FIELD(only),
     .help = "measure only regions whose names match these comma-separated patterns"},
    {"skip", 0, &globs_value, FIELD(skip), .help = "leave out regions whose names match"},
    {"handshake", 0, NULL, FIELD(handshake),
     .help = "switch perf by its enable/ack/disable protocol, not by the faster ioctl"},
    {0},
};

bool perf_options_parse(struct perf_options *options, const struct command *command, int argc,
                        char **argv) {
    options->program = options_parse(command, options, argc, argv);
    return options->program &&
           (*options->program ||
            usage_error(command,
                        "it needs a program, as in 'perfregion %s ./app'; to attach to a running "
                        "one, start that with PERFREGION_CONTROL=fifo:CTL,ACK and run perf by hand",
                        command->name));
}
