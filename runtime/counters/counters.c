#include "counters/counters.h"

#include "base/memory.h"
#include "base/signal_guard.h"
#include "base/warn.h"
#include "counters/plan.h"
#include "events/perf_refusal.h"

#include <errno.h>

#define GETRUSAGE_CAVEAT "getrusage, which is slower and takes prefaulted pages for faults"

/* 20 to 100 us, whatever a tick is: far longer than a system call takes. */
enum { PREEMPTED_TICKS = 100000 };

static perf_page *switch_ring(const struct thread_counters *counters) {
    return counters->softs[counter_plan.switch_counter].ring;
}

static struct thread_pace pace_of(const struct thread_counters *counters) {
    int switches = counter_plan.switch_counter;
    return (struct thread_pace){counters->edges,
                                switches == NO_SLOT ? 0 : counters->softs[switches].value};
}

static inline bool time_is_stale(const struct thread_counters *counters, uint64_t ticks) {
    return counter_plan.needs_time &&
           cpu_time_is_stale(&counters->time, switch_ring(counters), ticks);
}

/* A thread that may open perf events and still gets EPERM has run out of locked memory. */
static void explain_shortfall(int cause, perfregion_error *why) {
    if (cause == EBADF)
        error_set(why, PERFREGION_ERROR_OTHER, cause, "the program closed the descriptor");
    else if (cause == EPERM && !perf_is_filtered(cause))
        perf_explain_mmap(cause, why);
    else
        perf_explain_open(cause, PERF_ACCESS_USER, why);
}

__attribute__((cold)) static void report_shortfall(struct thread_counters *counters,
                                                   const struct counter_source *source, int cause,
                                                   bool lost) {
    perfregion_error why;
    explain_shortfall(cause, &why);
    if (!lost) {
        WARN_ONCE("some threads are counted with " GETRUSAGE_CAVEAT ": %s", why.message);
        return;
    }
    counters->record->missing_errno = cause;
    counters->record->missing_events |= source->event_bits;
    WARN_ONCE("cannot count %s on some threads: %s", source->how.event->name, why.message);
}

static bool is_unreported(const struct thread_counters *counters,
                          const struct counter_source *source) {
    return !(counters->record->missing_events & source->event_bits);
}

/* Reviews the software counters and reports what failed. The faults and switches that this causes
 * are in no count. */
__attribute__((cold)) static void maintain(struct thread_counters *counters) {
    struct signal_guard guard;
    signal_guard_begin(&guard);
    for (uint32_t i = 0; i < counter_plan.soft_count; i++) {
        struct soft_counter *soft = &counters->softs[i];
        if (soft_counter_review_is_due(soft, pace_of(counters)))
            soft_counter_review(soft, pace_of(counters));
        if (soft->shortfall)
            report_shortfall(counters, &counter_plan.softs[i], soft->shortfall,
                             soft_counter_is_lost(soft));
        soft->shortfall = 0;
    }
    for (uint32_t i = 0; i < counter_plan.pmu_count; i++)
        if (counters->pmus[i].failure && is_unreported(counters, &counter_plan.pmus[i]))
            report_shortfall(counters, &counter_plan.pmus[i], counters->pmus[i].failure, true);
    counters->time.trusted_ticks = 0;
    counters->time.answer_waits = false;
    counters->needs_maintenance = false;
    for (uint32_t i = 0; i < counter_plan.soft_count; i++)
        soft_counter_resume(&counters->softs[i]);
    signal_guard_end(&guard);
}

static inline void read_soft_counters(struct thread_counters *counters, uint64_t *slots) {
    for (uint32_t i = 0; i < counter_plan.soft_count; i++) {
        struct soft_counter *soft = &counters->softs[i];
        soft_counter_read(soft);
        if (counter_plan.softs[i].slot != NO_SLOT)
            slots[counter_plan.softs[i].slot] = soft->value;
        if (soft->shortfall || soft_counter_review_is_due(soft, pace_of(counters)))
            counters->needs_maintenance = true;
    }
}

static inline void sample_pmus(struct thread_counters *counters) {
    for (uint32_t i = 0; i < counter_plan.pmu_count; i++) {
        pmu_counter_sample(&counters->pmus[i]);
        if (counters->pmus[i].failure && is_unreported(counters, &counter_plan.pmus[i]))
            counters->needs_maintenance = true;
    }
}

/* Fills the slots that depend on the time of the edge. */
static inline void finish_reading(struct thread_counters *counters, uint64_t ticks,
                                  uint64_t *slots) {
    uint64_t cpu_ns = counter_plan.needs_time ? cpu_time_at(&counters->time, ticks) : 0;
    if (counter_plan.time_slot != NO_SLOT)
        slots[counter_plan.time_slot] = cpu_ns;
    for (uint32_t i = 0; i < counter_plan.pmu_count; i++) {
        struct pmu_counter *counter = &counters->pmus[i];
        pmu_counter_add_sample(counter, cpu_ns);
        uint64_t *own = slots + counter_plan.pmus[i].slot;
        own[0] = counter->total.value;
        if (counter_plan.pmus[i].timed) {
            own[1] = counter->total.enabled_ns;
            own[2] = counter->total.running_ns;
        }
    }
}

static inline void prepare_shortcut(struct thread_counters *counters, const uint64_t *slots) {
    const struct soft_counter *softs = counters->softs;
    if (counter_plan.has_three_slots && softs[0].ring && softs[1].ring &&
        softs[counter_plan.switch_counter].head == counters->time.switch_head)
        counters->shortcut = (struct counters_shortcut){counters->time.trusted_ticks,
                                                        {softs[0].ring, softs[1].ring},
                                                        {softs[0].head, softs[1].head},
                                                        {slots[1], slots[2]}};
}

/* The dearer a reading is and the less it minds the others, the further it is from the region. */
uint64_t counters_read_all_at_entry(struct thread_counters *counters, uint64_t ticks,
                                    uint64_t *slots) {
    int program_errno = errno;
    counters->shortcut.ticks = 0;
    do {
        if (counters->needs_maintenance)
            maintain(counters);
        if (time_is_stale(counters, ticks))
            cpu_time_ask(&counters->time, switch_ring(counters));
        read_soft_counters(counters, slots);
        sample_pmus(counters);
        ticks = clock_ticks();
    } while (counters->needs_maintenance || time_is_stale(counters, ticks));
    finish_reading(counters, ticks, slots);
    prepare_shortcut(counters, slots);
    errno = program_errno;
    return ticks;
}

/* Asking for its CPU time makes the kernel notice that a thread's turn is over. The wait for the
 * next turn belongs to the code that used this one up, so the edge moves behind it. */
uint64_t counters_read_all_at_exit(struct thread_counters *counters, uint64_t ticks,
                                   uint64_t *slots) {
    int program_errno = errno;
    counters->shortcut.ticks = 0;
    sample_pmus(counters);
    read_soft_counters(counters, slots);
    if (time_is_stale(counters, ticks)) {
        uint64_t before = clock_ticks();
        cpu_time_ask(&counters->time, switch_ring(counters));
        uint64_t after = clock_ticks();
        if (after - before > PREEMPTED_TICKS) {
            ticks = after;
            read_soft_counters(counters, slots);
            cpu_time_ask(&counters->time, switch_ring(counters));
        }
    }
    finish_reading(counters, ticks, slots);
    if (counters->needs_maintenance)
        maintain(counters);
    prepare_shortcut(counters, slots);
    errno = program_errno;
    return ticks;
}

void counters_start_thread(struct thread_counters *counters, struct thread_record *record) {
    memory_prefault(counters, sizeof *counters);
    counters->record = record;
    if (counter_plan.denial.kind)
        WARN_ONCE("counting with " GETRUSAGE_CAVEAT ": %s", counter_plan.denial.message);
    if (counter_plan.needs_time)
        cpu_time_start(&counters->time);
    for (uint32_t i = 0; i < counter_plan.soft_count; i++)
        soft_counter_start(&counters->softs[i], counter_plan.softs[i].how);
    for (uint32_t i = 0; i < counter_plan.pmu_count; i++)
        pmu_counter_start(&counters->pmus[i], counter_plan.pmus[i].how.event);
    /* A rehearsal, so that no region pays for paging in this code. */
    uint64_t slots[FORMAT_MAX_SLOTS] = {0};
    counters->needs_maintenance = true;
    counters_read_all_at_exit(counters, counters_read_all_at_entry(counters, 0, slots), slots);
}

void counters_stop_thread(struct thread_counters *counters) {
    counters->shortcut.ticks = 0;
    for (uint32_t i = 0; i < counter_plan.soft_count; i++)
        soft_counter_stop(&counters->softs[i]);
    for (uint32_t i = 0; i < counter_plan.pmu_count; i++)
        pmu_counter_stop(&counters->pmus[i]);
}

/* The child has the descriptors but not the mappings, whose addresses may be in use again. */
void counters_forget_thread(struct thread_counters *counters) {
    counters->shortcut.ticks = 0;
    for (uint32_t i = 0; i < counter_plan.soft_count; i++)
        perf_handle_close(&counters->softs[i].counter);
    for (uint32_t i = 0; i < counter_plan.pmu_count; i++)
        for (uint32_t part = 0; part < EVENT_MAX_PARTS; part++)
            perf_handle_close(&counters->pmus[i].handles[part]);
}
