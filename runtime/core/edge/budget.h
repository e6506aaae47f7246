/* --budget: switches off the sites that are too short and frequent to time.
 *
 * Each thread earns credit with time, and spends it on calls and on new paths. It judges a region
 * after every few calls: one whose calls came close together is switched off if the credit is
 * spent. In each new generation such a region gets another try, of fewer calls, unless the thread
 * is deep in debt. */
#ifndef PERFREGION_CORE_EDGE_BUDGET_H
#define PERFREGION_CORE_EDGE_BUDGET_H

#include "base/settings.h"
#include "core/tree/site_switch.h"
#include "core/tree/thread.h"

enum { BUDGET_PACES = 4096, PACE_TICKS = 256, CALLS_IN_A_ROUND = 64, CALLS_IN_A_RETRY = 8 };

/* Of the regions whose ids agree modulo BUDGET_PACES. */
struct region_pace {
    uint32_t since; /* when this round began, in steps of PACE_TICKS */
    uint32_t calls;
};

struct thread_budget {
    int64_t credit; /* in ticks, as of the last judgement */
    uint64_t judged_at;
    uint64_t calls; /* since then */
    uint32_t paid_nodes;
    long sleeps, preemptions; /* the thread's, after the last long gap */
    struct region_pace paces[BUDGET_PACES];
};

/* Before the statistics are added to the process's collectors. */
void budget_start(const struct settings *settings);

/* In a new child, whose profile does not know what its parent switched off. */
void budget_forget(void);

/* When a launcher has made the sites ask. Needs signals blocked. */
void budget_retry(void);

COLD bool budget_judge(struct thread *thread, struct perfregion_site *site, uint32_t region);

/* At an entry of a known region. False if the site is off. */
static inline bool budget_admits(struct perfregion_site *site, uint32_t region) {
    const int off = __atomic_load_n(&site->off, __ATOMIC_RELAXED);
    if (UNLIKELY(off == site_switch_generation()))
        return false;
    if (!thread_exists() || thread_busy(this_thread.thread))
        return true;
    struct thread *thread = this_thread.thread;
    thread_claim(thread);
    bool is_on = true;
    if (LIKELY(thread_collectors(thread) & COLLECT_STATISTICS)) {
        struct thread_budget *budget = thread->statistics.budget;
        if (LIKELY(budget))
            budget->calls++;
        if (UNLIKELY(!budget || budget->paces[region % BUDGET_PACES].calls++ %
                                        (off ? CALLS_IN_A_RETRY : CALLS_IN_A_ROUND) ==
                                    0))
            is_on = budget_judge(thread, site, region);
    }
    thread_release(thread);
    return is_on;
}

#endif
