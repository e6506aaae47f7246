#include "gate/collector.h"

static bool start(const struct settings *settings) {
    (void)settings;
    return gate_init();
}

static void recover(void *state) {
    gate_recover(state);
}

const struct collector gate_collector = {.start = start,
                                         .finish = gate_at_exit,
                                         .forget = gate_after_fork,
                                         .note_skipped_site = gate_note_skipped_site,
                                         .recover = recover};
