#include "collectors/sampling/launcher/wait_sampler.h"

#include "collectors/sampling/recorded_threads.h"

#include <stdlib.h>
#include <string.h>

/* With many threads, looks grow rarer rather than take more than this part of a CPU. */
enum { REST_PER_WORK = 4 };

/* Time that goes to one stack, whose count is NULL while none is known. */
struct stack_time {
    uint64_t *count;
    uint64_t ns; /* not yet made into samples */
};

/* What a thread has waited in one node. A wait whose stack was not seen gets that of another. */
struct node_waits {
    uint32_t node;
    struct stack_time preempted;      /* where it was last sampled on a CPU */
    struct stack_time blocked, woken; /* where it was last seen in a sleep that was easy to miss */
    uint64_t *any_blocked, *any_woken;
    uint64_t blocked_rest_ns, woken_rest_ns; /* of the sleeps that were seen */
    struct wait_entry *brief;                /* the last sleep to be seen that was easy to miss */
    uint64_t unseen_ns;                      /* of those before it */
};

struct wait {
    struct cpu_switch start;
    uint64_t ns;
    uint64_t *blocked, *woken; /* the counts of its stack, if that was seen */
    struct wait_entry *entry;  /* likewise, once it is over */
    struct call_tag holders_tag;
};

struct watched_thread {
    const struct recorded_thread *thread;
    const struct recorder *recorder;
    struct unwinder *unwinder;
    struct wait_ledger *ledger;
    struct pool pool;
    struct map waits_by_node;
    ARRAY(struct node_waits *) nodes;
    ARRAY(struct cpu_switch) switches; /* not yet paired */
    ARRAY(struct wait) sleeps;         /* over, but not yet shared out */
    struct wait current;               /* if `start` is no switch in */

    /* The stack of the current wait is believed once the switches show that it outlasted this. */
    struct sleeper_sample *glimpse;
    struct wait_sight sight; /* from that */
    struct holder_word holder;
    uint64_t seen_at, holder_seen_at;
    bool is_awaited; /* some other thread's sight lacks this one's stack */

    uint64_t queued_ns;     /* the scheduler's sum, when last read */
    int64_t unexplained_ns; /* the part of it that no wait has been given yet */
};

static uint64_t look_interval_ns;

static struct node_waits *waits_in(struct watched_thread *watched, uint32_t node) {
    struct node_waits *waits = node ? map_try_object(&watched->pool, &watched->waits_by_node, &node,
                                                     sizeof node, sizeof *waits)
                                    : NULL;
    if (waits && !waits->node && ARRAY_TRY_PUSH(&watched->pool, watched->nodes, waits, NULL))
        waits->node = node;
    return waits;
}

static void add_time(const struct watched_thread *watched, uint64_t *count, uint64_t *rest_ns,
                     uint64_t ns) {
    *rest_ns += ns;
    if (!count)
        return;
    *count += *rest_ns / watched->thread->label.period_ns;
    *rest_ns %= watched->thread->label.period_ns;
}

static void add_to(const struct watched_thread *watched, struct stack_time *time, uint64_t ns) {
    add_time(watched, time->count, &time->ns, ns);
}

/* A sleep that was too short to be seen is taken to be like the last such one that was. */
static void enter_sleep(struct watched_thread *watched, struct node_waits *waits,
                        const struct wait *sleep, uint64_t ns) {
    ledger_add_sleep(watched->ledger, sleep->entry, sleep->start.time, ns, &sleep->holders_tag);
    if (!sleep->entry)
        waits->unseen_ns += ns;
    else if (sleep->ns <= 2 * look_interval_ns)
        waits->brief = sleep->entry;
    if (waits->brief) {
        waits->brief->ns += waits->unseen_ns;
        waits->unseen_ns = 0;
    }
}

static void share_out_sleep(struct watched_thread *watched, const struct wait *sleep,
                            uint64_t queued_ns) {
    struct node_waits *waits = waits_in(watched, sleep->start.node);
    if (!waits)
        return;
    enter_sleep(watched, waits, sleep, sleep->ns - queued_ns);
    if (sleep->blocked) {
        waits->any_blocked = sleep->blocked;
        waits->any_woken = sleep->woken;
    }
    if (sleep->blocked && sleep->ns > 2 * look_interval_ns) {
        add_time(watched, sleep->blocked, &waits->blocked_rest_ns, sleep->ns - queued_ns);
        add_time(watched, sleep->woken, &waits->woken_rest_ns, queued_ns);
        return;
    }
    if (sleep->blocked) {
        waits->blocked.count = sleep->blocked;
        waits->woken.count = sleep->woken;
    }
    add_to(watched, &waits->blocked, sleep->ns - queued_ns);
    add_to(watched, &waits->woken, queued_ns);
}

static int compare_lengths(const void *left, const void *right) {
    const struct wait *a = left, *b = right;
    return (a->ns > b->ns) - (a->ns < b->ns);
}

/* A sleep ends with a wait for a CPU, which only the scheduler's sum tells of. What preemptions
 * leave of that sum goes to the sleeps in equal parts, as far as each is long enough. */
static void share_out_sleeps(struct watched_thread *watched) {
    struct schedule_counts counts;
    if (!watched->sleeps.count)
        return;
    if (sleeper_read_counts(watched->thread, &counts) && counts.queued_ns >= watched->queued_ns) {
        watched->unexplained_ns += (int64_t)(counts.queued_ns - watched->queued_ns);
        watched->queued_ns = counts.queued_ns;
    }
    struct wait *sleeps = watched->sleeps.items;
    qsort(sleeps, watched->sleeps.count, sizeof *sleeps, compare_lengths);
    for (size_t i = 0; i < watched->sleeps.count; i++) {
        const uint64_t part_ns = watched->unexplained_ns > 0 ? (uint64_t)watched->unexplained_ns /
                                                                   (watched->sleeps.count - i)
                                                             : 0;
        const uint64_t queued_ns = part_ns < sleeps[i].ns ? part_ns : sleeps[i].ns;
        watched->unexplained_ns -= (int64_t)queued_ns;
        share_out_sleep(watched, &sleeps[i], queued_ns);
    }
    watched->sleeps.count = 0;
}

static void judge_glimpse(struct watched_thread *watched, uint64_t slept_until) {
    if (!watched->glimpse)
        return;
    const struct raw_sample_record *sample = &watched->glimpse->record;
    if (sample->time < slept_until) {
        watched->current.blocked =
            unwinder_count_of(watched->unwinder, sample, SAMPLE_FEW_REGISTERS | SAMPLE_BLOCKED);
        watched->current.woken =
            unwinder_count_of(watched->unwinder, sample, SAMPLE_FEW_REGISTERS | SAMPLE_RUNQUEUE);
    }
    free(watched->glimpse);
    watched->glimpse = NULL;
}

/* What was seen of the holder after the wait was over is no evidence. */
static struct wait_entry *settle_sight(struct watched_thread *watched, uint64_t time,
                                       bool is_unended) {
    struct wait_sight *sight = &watched->sight;
    if (watched->holder_seen_at >= time) {
        sight->record.holder_depth = 0;
        sight->record.holder_thread = sight->record.holder_node = 0;
        memset(sight->holder_locations, 0, sizeof sight->holder_locations);
    }
    if (watched->seen_at >= time) {
        sight->record.holder_tid = 0;
        watched->current.holders_tag = (struct call_tag){""};
    }
    if (is_unended) {
        sight->record.flags = WAIT_UNENDED;
        sight->record.pid = watched->thread->pid;
        sight->record.tid = watched->thread->tid;
    }
    return ledger_entry(watched->ledger, sight);
}

static void end_wait(struct watched_thread *watched, uint64_t time, bool is_unended) {
    struct wait *wait = &watched->current;
    judge_glimpse(watched, time);
    wait->entry = wait->blocked ? settle_sight(watched, time, is_unended) : NULL;
    wait->ns = time > wait->start.time ? time - wait->start.time : 0;
    if (wait->start.kind == WENT_TO_SLEEP) {
        (void)ARRAY_TRY_PUSH(&watched->pool, watched->sleeps, *wait, NULL);
    } else if (wait->start.kind == PREEMPTED) {
        struct node_waits *waits = waits_in(watched, wait->start.node);
        watched->unexplained_ns -= (int64_t)wait->ns;
        if (waits)
            add_to(watched, &waits->preempted, wait->ns);
    }
}

static int compare_times(const void *left, const void *right) {
    const struct cpu_switch *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

/* Later switches may have others before them that are still in another CPU's ring. A wait whose end
 * was lost is dropped. */
static void pair_switches(struct watched_thread *watched, uint64_t until) {
    struct cpu_switch *switches = watched->switches.items;
    size_t kept = 0;
    if (watched->switches.count)
        qsort(switches, watched->switches.count, sizeof *switches, compare_times);
    for (size_t i = 0; i < watched->switches.count; i++) {
        if (switches[i].time >= until) {
            switches[kept++] = switches[i];
            continue;
        }
        if (switches[i].kind == SWITCHED_IN)
            end_wait(watched, switches[i].time, false);
        judge_glimpse(watched, 0);
        watched->current = (struct wait){.start = switches[i]};
    }
    watched->switches.count = kept;
}

static bool lacks_holders_stack(const struct watched_thread *watched) {
    return (watched->glimpse || watched->current.blocked) && watched->holder.address &&
           !watched->sight.record.holder_depth;
}

/* One that is on a CPU shows its stack in its next sample. */
static void await_holder(const struct watched_thread *watched) {
    const struct recorded_thread *holder =
        recorder_find_thread(watched->recorder, watched->sight.record.holder_tid);
    if (holder && holder->watched)
        ((struct watched_thread *)holder->watched)->is_awaited = true;
}

static void take_holders_sample(struct watched_thread *holder,
                                const struct raw_sample_record *sample) {
    holder->is_awaited = false;
    for (const struct recorded_thread *thread = holder->recorder->threads; thread;
         thread = thread->next) {
        struct watched_thread *watched = thread->watched;
        if (!watched || !lacks_holders_stack(watched) ||
            watched->sight.record.holder_tid != holder->thread->tid ||
            sample->time < watched->seen_at || !holder_still_holds(thread, watched->holder))
            continue;
        struct wait_record *record = &watched->sight.record;
        record->holder_depth = (uint16_t)unwinder_walk(
            watched->unwinder, sample, watched->sight.holder_locations, WAIT_MAX_DEPTH);
        record->holder_thread = sample->label.thread;
        record->holder_node = sample->label.node;
        watched->holder_seen_at = sample->time;
    }
}

static void look_again_at_holder(struct watched_thread *watched) {
    enum { LONGEST_SEARCH_NS = 100 * 1000 * 1000 };
    if (!lacks_holders_stack(watched) || clock_ns() - watched->seen_at > LONGEST_SEARCH_NS)
        return;
    wait_sight_look_at_holder(&watched->sight, watched->unwinder, watched->recorder,
                              watched->thread, watched->holder);
    if (watched->sight.record.holder_depth)
        watched->holder_seen_at = clock_ns();
    else
        await_holder(watched);
}

static void look_at(struct watched_thread *watched, uint64_t drained_ns) {
    pair_switches(watched, drained_ns);
    share_out_sleeps(watched);
    judge_glimpse(watched, drained_ns);
    const struct wait *wait = &watched->current;
    look_again_at_holder(watched);
    if (wait->start.kind != WENT_TO_SLEEP || !wait->start.node || wait->blocked)
        return;
    struct sleeper_sample *glimpse = malloc(sizeof *glimpse);
    if (!glimpse || !sleeper_sample(watched->thread, wait->start.node, glimpse)) {
        free(glimpse);
        return;
    }
    watched->glimpse = glimpse;
    watched->holder = wait_sight_take(&watched->sight, watched->unwinder, watched->recorder,
                                      watched->thread, glimpse);
    watched->current.holders_tag = holder_read_tag(
        watched->recorder, watched->thread, watched->sight.record.holder_tid, watched->holder);
    watched->seen_at = watched->holder_seen_at = clock_ns();
    if (lacks_holders_stack(watched))
        await_holder(watched);
}

uint64_t wait_sampler_look(const struct recorder *recorder) {
    const uint64_t start_ns = clock_thread_cpu_ns();
    uint64_t interval_ns = UINT64_MAX;
    for (const struct recorded_thread *thread = recorder->threads; thread; thread = thread->next) {
        if (!thread->watched)
            continue;
        look_at(thread->watched, recorder->drained_ns);
        interval_ns = thread->label.period_ns < interval_ns ? thread->label.period_ns : interval_ns;
    }
    if (interval_ns == UINT64_MAX)
        return interval_ns;
    const uint64_t rest_ns = REST_PER_WORK * (clock_thread_cpu_ns() - start_ns);
    look_interval_ns = rest_ns > interval_ns ? rest_ns : interval_ns;
    return rest_ns > interval_ns ? rest_ns : pace_draw_period((uint32_t)interval_ns);
}

void wait_sampler_add(struct recorded_thread *thread, const struct recorder *recorder,
                      struct unwinder *unwinder, struct wait_ledger *ledger) {
    struct watched_thread *watched = calloc(1, sizeof *watched);
    struct schedule_counts counts = {0};
    sleeper_read_counts(thread, &counts);
    if (watched)
        *watched = (struct watched_thread){
            thread,
            recorder,
            unwinder,
            ledger,
            .pool.quota = ledger->pool.quota,
            .current.start = {clock_ns(), WENT_TO_SLEEP, 0}, /* waiting for our answer */
            .queued_ns = counts.queued_ns};
    thread->watched = watched;
}

static void note_sample(struct recorded_thread *thread, const struct raw_sample_record *sample) {
    struct watched_thread *watched = thread->watched;
    struct node_waits *waits = watched ? waits_in(watched, sample->label.node) : NULL;
    if (watched && watched->is_awaited)
        take_holders_sample(watched, sample);
    if (waits)
        waits->preempted.count = unwinder_count_of(watched->unwinder, sample, SAMPLE_RUNQUEUE);
}

static void note_switch(struct recorded_thread *thread, struct cpu_switch event) {
    struct watched_thread *watched = thread->watched;
    if (watched)
        (void)ARRAY_TRY_PUSH(&watched->pool, watched->switches, event, NULL);
}

/* What is left goes to `other`, or with none to the region alone. */
static void close_stack_time(const struct watched_thread *watched, uint32_t node,
                             struct stack_time time, uint64_t *other, enum sample_flag kind) {
    const struct recorded_thread *thread = watched->thread;
    struct raw_sample_record no_stack = {
        sample_record_header(RECORD_RAW_SAMPLE, sizeof no_stack, 0), .label = thread->label};
    no_stack.label.node = node;
    if (!time.count)
        time.count = other ? other : unwinder_count_of(watched->unwinder, &no_stack, kind);
    add_to(watched, &time, pace_random(thread->label.period_ns));
}

static void finish_thread(struct recorded_thread *thread) {
    struct watched_thread *watched = thread->watched;
    if (!watched)
        return;
    pair_switches(watched, UINT64_MAX);
    end_wait(watched, thread->ended_at ? thread->ended_at : clock_ns(), true);
    share_out_sleeps(watched);
    for (size_t i = 0; i < watched->nodes.count; i++) {
        struct node_waits *waits = watched->nodes.items[i];
        struct sample_label label = thread->label;
        label.node = waits->node;
        struct wait_entry *unseen =
            waits->unseen_ns ? ledger_unseen_entry(watched->ledger, label) : NULL;
        if (unseen)
            unseen->ns += waits->unseen_ns;
        waits->blocked.ns += waits->blocked_rest_ns;
        waits->woken.ns += waits->woken_rest_ns;
        close_stack_time(watched, waits->node, waits->preempted, NULL, SAMPLE_RUNQUEUE);
        close_stack_time(watched, waits->node, waits->blocked, waits->any_blocked, SAMPLE_BLOCKED);
        close_stack_time(watched, waits->node, waits->woken, waits->any_woken, SAMPLE_RUNQUEUE);
    }
    pool_clear(&watched->pool);
    free(watched);
    thread->watched = NULL;
}

const struct thread_watcher wait_watcher = {note_sample, note_switch, finish_thread};
