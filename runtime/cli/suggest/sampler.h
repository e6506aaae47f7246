/* Samples the CPU time of the programs that this process starts, or of a running one, with all
 * their threads and children, and unwinds the stacks as they come. The programs need no runtime. */
#ifndef PERFREGION_CLI_SUGGEST_SAMPLER_H
#define PERFREGION_CLI_SUGGEST_SAMPLER_H

#include "collectors/sampling/recorder.h"
#include "report/stacks/stacks.h"

/* Starts zeroed. Call recorder_drain on its recorder while the programs run. */
struct child_sampler {
    struct quota quota;
    struct recorder *recorder;
    struct unwinder *unwinder;
    struct sampling sampling;
    struct mapping_buffers snapshot;
    struct pool pool;
    ARRAY(struct perf_handle) timers;
    uint64_t exec_ns;                               /* when the first program began, or 0 */
    pid_t latest_tid;                               /* that was sampled */
    uint64_t latest_addresses[16], sample_count;    /* of sampled instructions, in no order */
    uint64_t disturbed_from_ns, disturbed_until_ns; /* samples between these are dropped */
};

/* Before the fork, unless `pid` is a running process. Call child_sampler_free afterwards, on
 * failure too. */
bool child_sampler_start(struct child_sampler *sampler, pid_t pid, perfregion_error *error);

void child_sampler_stop(struct child_sampler *sampler);

/* Those so far, with their frames described as regions. They last as long as the sampler at most.
 */
void child_sampler_take(struct child_sampler *sampler, struct stacks *stacks);

void child_sampler_free(struct child_sampler *sampler);

#endif
