/* Turns the raw stream of format/samples.h into locations and stacks. A sample is unwound as it
 * comes, in microseconds, and only distinct stacks are kept. Symbols wait for the end. */
#ifndef PERFREGION_REPORT_STACKS_UNWINDER_H
#define PERFREGION_REPORT_STACKS_UNWINDER_H

#include "format/samples.h"
#include "report/stacks/symbols.h"
#include "report/util/map.h"
#include "report/util/pool.h"
#include "report/util/progress.h"

struct unwinder;

/* What does not fit in the quota is counted as lost. NULL if there is no memory. */
struct unwinder *unwinder_create(struct quota *quota);
void unwinder_destroy(struct unwinder *unwinder);

/* Whole identities, by the status of a file, for the mappings that lack a build id. */
void unwinder_use_identities(struct unwinder *unwinder, const struct map *by_status);

/* Trusts nothing in the record but its header's sizes. */
void unwinder_take(struct unwinder *unwinder, const struct record_header *record);

/* Where the samples with this one's stack and label, but with these flags, are counted. That lasts
 * as long as the unwinder. */
uint64_t *unwinder_count_of(struct unwinder *unwinder, const struct raw_sample_record *sample,
                            uint32_t flags);

/* Gives the ids of the innermost locations of its stack, and returns how many. */
size_t unwinder_walk(struct unwinder *unwinder, const struct raw_sample_record *sample,
                     uint32_t *locations, size_t room);

/* The nonce of the latest process with this pid, or 0. */
uint64_t unwinder_process_of(const struct unwinder *unwinder, int32_t pid);

/* The system's binaries then get one frame with no name, since their debug files take so long to
 * unpack that a ring would fill. */
void unwinder_set_describer(struct unwinder *unwinder, frame_describer *describe);

/* The locations that have not been given yet, and then all stacks so far. */
void unwinder_emit_locations(struct unwinder *unwinder, struct record_sink sink,
                             struct progress *progress);
void unwinder_emit_stacks(struct unwinder *unwinder, struct record_sink sink);

/* For a new sink, which has none of the locations that were given so far. */
void unwinder_rewind(struct unwinder *unwinder);

/* Gives the sink the locations, the stacks and any losses. `progress` may be NULL. */
void unwinder_finish(struct unwinder *unwinder, struct record_sink sink, struct progress *progress);

#endif
