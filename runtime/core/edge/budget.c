#include "core/edge/budget.h"

#include "base/clock.h"
#include "base/signal_guard.h"
#include "core/edge/slow_path.h"
#include "core/tree/regions.h"
#include "storage/launcher_link.h"
#include "storage/storage.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

/* Costs and credit, in calls. */
enum {
    NEW_PATH_COST = 64,
    LONG_GAP = 32768,    /* between two judgements: a millisecond or two */
    MOST_CREDIT = 16384, /* so a short program, or a burst, is timed in full */
    /* A region is spared if it takes less than this part of the budget, but for a growing debt. */
    SPARED_PART = 16,
    MOST_DEBT = 16 * MOST_CREDIT
};

static bool spares_annotations;
static atomic_bool has_switched_off;

void budget_start(const struct settings *settings) {
    spares_annotations = !settings->budget_ppm;
    has_switched_off = false;
    process.budget_ppm = !settings_have_budget(settings) ? 0
                         : spares_annotations            ? PROBE_BUDGET_PPM
                                                         : settings->budget_ppm;
}

void budget_retry(void) {
    process_lock();
    if (process.budget_ppm)
        site_switch_wake_all();
    site_switch_update_flag();
    process_unlock();
}

void budget_forget(void) {
    has_switched_off = false;
    budget_retry();
}

/* With every site off, no code of ours would run to wake them. One that attached has a way already.
 */
static void let_launcher_wake_sites(void) {
    if (!storage_place().shared || launcher_has_attached())
        return;
    const int file = flag_make_file("perfregion-flag", 0);
    if (file < 0) {
        signal_guard_absorb(errno);
        return;
    }
    if (flag_share(file))
        launcher_give_flag(storage_place().process_nonce, file);
    close(file);
}

/* False if the profile has no room to say so. */
static bool note_switching_off(struct thread *thread, uint32_t region) {
    if (regions_was_switched_off(region))
        return true;
    struct slow_path slow;
    slow_path_begin(&slow, thread);
    const bool noted = regions_note_switched_off(region);
    if (noted && !atomic_exchange(&has_switched_off, true)) {
        __atomic_fetch_or(&process.record->flags, PROCESS_SAMPLED, __ATOMIC_RELAXED);
        let_launcher_wake_sites();
    }
    slow_path_end_claimed(&slow);
    return noted;
}

/* 0 until it has been measured. */
static uint64_t ticks_of_a_call(void) {
    const uint64_t calls = __atomic_load_n(&process.record->overhead_calls, __ATOMIC_RELAXED);
    return calls ? __atomic_load_n(&process.record->overhead_ticks, __ATOMIC_RELAXED) / calls : 0;
}

static void open_account(struct thread *thread, uint64_t now, uint64_t cost) {
    struct thread_statistics *statistics = &thread->statistics;
    struct slow_path slow;
    slow_path_begin(&slow, thread);
    if ((statistics->budget = slab_take(&statistics->memory, sizeof *statistics->budget))) {
        statistics->budget->credit = (int64_t)(MOST_CREDIT * cost);
        statistics->budget->judged_at = now;
    }
    slow_path_end_claimed(&slow);
}

/* On a busy machine, the time without a CPU would pay for every call of the next turn. */
static bool was_only_preempted(struct thread_budget *budget) {
    const int program_errno = errno;
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    errno = program_errno;
    const bool was = usage.ru_nivcsw != budget->preemptions && usage.ru_nvcsw == budget->sleeps;
    budget->preemptions = usage.ru_nivcsw;
    budget->sleeps = usage.ru_nvcsw;
    return was;
}

/* Returns the debt, in multiples of the most credit. It reads the clock, since a thread whose sites
 * are all off has no edges. */
static uint64_t settle_account(struct thread_statistics *statistics, uint64_t cost, uint32_t ppm) {
    struct thread_budget *budget = statistics->budget;
    const uint64_t now = clock_ticks();
    const int64_t most = (int64_t)(MOST_CREDIT * cost), least = -(int64_t)(MOST_DEBT * cost);
    const uint64_t spent =
        budget->calls + (uint64_t)(statistics->node_count - budget->paid_nodes) * NEW_PATH_COST;
    const uint64_t gap = ticks_between(budget->judged_at, now);
    const uint64_t earned =
        gap > LONG_GAP * cost && was_only_preempted(budget) ? 0 : gap / 1000 * ppm / 1000;
    const int64_t credit = budget->credit + (int64_t)earned - (int64_t)(spent * cost);
    budget->credit = credit > most ? most : credit < least ? least : credit;
    budget->judged_at = now;
    budget->calls = 0;
    budget->paid_nodes = statistics->node_count;
    return budget->credit < 0 ? (uint64_t)(-budget->credit / most) : 0;
}

bool budget_judge(struct thread *thread, struct perfregion_site *site, uint32_t region) {
    const uint64_t cost = ticks_of_a_call(), now = thread->statistics.thread->last_edge;
    const uint32_t ppm = process.budget_ppm;
    const int generation = site_switch_generation();
    struct thread_budget *budget = thread->statistics.budget;
    if (this_thread.on_slow_path || !cost || !ppm || !now)
        return true;
    if (!budget) {
        open_account(thread, now, cost);
        return true;
    }
    struct region_pace *pace = &budget->paces[region % BUDGET_PACES];
    const uint64_t calls = pace->calls - 1,
                   ticks = (uint64_t)((uint32_t)(now / PACE_TICKS) - pace->since) * PACE_TICKS;
    *pace = (struct region_pace){(uint32_t)(now / PACE_TICKS), 1};
    const bool is_retry = site->off && regions_was_switched_off(region);
    if ((!calls && !is_retry) || generation == FLAG_ASK ||
        (spares_annotations && !(site->flags & PERFREGION_SITE_PROBE)))
        return true;
    budget->calls -= !calls; /* a try that is refused costs next to nothing */
    const uint64_t debts = settle_account(&thread->statistics, cost, ppm);
    const uint64_t affordable_ticks = cost * NO_BUDGET_PPM / ppm;
    const bool stays_on = calls ? (budget->credit >= 0 && !is_retry) ||
                                      ticks / calls >= SPARED_PART * affordable_ticks * (1 + debts)
                                : !debts;
    if (stays_on || !note_switching_off(thread, region))
        return true;
    pace->calls = 0;
    site_switch_off(site, generation);
    return false;
}
