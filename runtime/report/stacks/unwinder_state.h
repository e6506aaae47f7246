/* What unwinder.c gathers and unwinder_finish.c writes out. */
#ifndef PERFREGION_REPORT_STACKS_UNWINDER_STATE_H
#define PERFREGION_REPORT_STACKS_UNWINDER_STATE_H

#include "report/stacks/source.h"
#include "report/stacks/symbols.h"

#include <stdalign.h>

enum {
    LONGEST_TEXT = 4096,
    LARGEST_RECORD = sizeof(struct location_record) + (3 * SAMPLE_MAX_INLINED + 3) * LONGEST_TEXT
};

/* Shared by all the processes that map it, and opened when a stack first leads into it. */
struct mapped_file {
    const char *path;
    struct file_identity identity;
    struct binary binary;
    struct symbol_index symbols;
    struct mapping_record seen_at; /* the last process that mapped it, and where */
    bool opened, indexed;
    bool lacks_memory; /* for its symbols, whose index is then not whole */
};

struct code_address {
    struct location_record record; /* but for its header and frames */
    struct mapped_file *file;      /* NULL if the address is in no file */
    Dwarf_Frame *rules;
    const char *exported_as; /* see unwinder_names.h; NULL until asked */
};

/* Only as much of it as there are locations is the key in `stacks`. */
struct stack_key {
    struct sample_label label;
    uint32_t locations[SAMPLE_MAX_DEPTH];
};

struct unwinder {
    struct pool pool;
    struct map spaces_by_pid, files_by_identity, addresses_by_file, data_names;
    struct map identities_by_status; /* borrowed */
    struct map stacks;               /* the values are counts */
    ARRAY(struct mapped_file *) opened_files;
    ARRAY(struct code_address *) addresses; /* by id */
    frame_describer *describe;              /* or NULL */
    struct source_files sources;
    size_t emitted_addresses;
    uint64_t drained_time;
    uint64_t losses[SAMPLE_LOSS_KINDS];
    alignas(uint64_t) char record[LARGEST_RECORD]; /* so that it can finish at the quota's limit */
};

/* For a quota_try. */
void unwinder_open_file(struct unwinder *unwinder, struct mapped_file *file);

#endif
