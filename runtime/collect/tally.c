#include "collect/tally.h"

#include "os/shield.h"
#include "os/usage.h"

#include <errno.h>
#include <sys/resource.h>

/* What a ring adds to this many events costs as much as one reading by system call. */
enum { EVENTS_PER_SYSTEM_CALL = 3 };

static bool counts_switches(const struct tally *tally) {
    return event_is_software(tally->plan.event, PERF_COUNT_SW_CONTEXT_SWITCHES);
}

/* A counter beside its ring would take a second of the CPU's four breakpoints. */
static bool counts_breakpoint(const struct tally *tally) {
    return tally->plan.event->parts[0].type == PERF_TYPE_BREAKPOINT;
}

static void close_ring(struct tally *tally) {
    perf_unmap(tally->ring, PERF_MAP_RING);
    tally->ring = NULL;
}

void tally_stop(struct tally *tally) {
    close_ring(tally);
    perf_unmap(tally->counter_page, PERF_MAP_PAGE);
    tally->counter_page = NULL;
    perf_handle_close(&tally->counter);
}

/* Adds a ring to the open counter, whose descriptor is then not needed. */
static bool add_ring(struct tally *tally) {
    tally->ring = event_ring_open(event_attributes(tally->plan.event, 0), TALLY_RING_LIMIT);
    struct perf_reading reading;
    if (!tally->ring || !perf_handle_read(&tally->counter, &reading)) {
        close_ring(tally);
        return false;
    }
    tally->ring_start = reading.value - tally->ring->data_head / RING_BYTES_PER_EVENT;
    perf_handle_close(&tally->counter);
    return true;
}

static bool open_counter(struct tally *tally) {
    if (!perf_handle_open(&tally->counter, event_attributes(tally->plan.event, 0), 0, -1))
        return false;
    /* The old one goes last: without any, the kernel would patch its own code twice over. */
    perf_page *old_page = tally->counter_page;
    tally->counter_page = perf_handle_map(&tally->counter, PERF_MAP_PAGE);
    perf_unmap(old_page, PERF_MAP_PAGE);
    return tally->counter_page != NULL;
}

static bool open_software_event(struct tally *tally, bool wants_ring) {
    perf_handle_close(&tally->counter);
    if (!open_counter(tally))
        return false;
    if ((wants_ring && add_ring(tally)) || perf_handle_keep(&tally->counter))
        return true;
    return !wants_ring && open_counter(tally) && add_ring(tally);
}

static bool open_events(struct tally *tally, bool wants_ring) {
    close_ring(tally);
    if (counts_breakpoint(tally))
        tally->ring = event_ring_open(event_attributes(tally->plan.event, 0), 0);
    else if (!counts_switches(tally))
        return open_software_event(tally, wants_ring);
    else if (wants_ring)
        tally->ring = switch_ring_open();
    return tally->ring || (!wants_ring && counts_switches(tally));
}

static void give_up_perf(struct tally *tally) {
    tally->shortfall = errno;
    tally->plan.perf_allowed = false;
    tally_stop(tally);
}

void tally_start(struct tally *tally, struct tally_plan plan) {
    *tally = (struct tally){.plan = plan};
    tally->bytes_per_event = counts_switches(tally) ? RING_BYTES_PER_SWITCH : RING_BYTES_PER_EVENT;
    if (plan.perf_allowed && !open_events(tally, true))
        give_up_perf(tally);
    tally_resume(tally);
}

bool tally_is_lost(const struct tally *tally) {
    return !tally->plan.perf_allowed && !tally->plan.usage_allowed;
}

/* The ring has stopped, or the program has closed the descriptor. */
__attribute__((cold)) static bool recover_count(struct tally *tally, uint64_t *count) {
    struct shield shield;
    shield_raise(&shield);
    bool recovered = perf_page_recover_count(tally->counter_page, count);
    if (recovered) {
        tally->must_reopen = true;
    } else {
        tally->plan.usage_allowed = false;
        give_up_perf(tally);
    }
    shield_lower(&shield);
    return recovered;
}

static bool read_kernel_count(struct tally *tally, uint64_t *count) {
    if (tally->ring) {
        tally->head = tally->ring->data_head;
        uint64_t events = tally->head >> __builtin_ctz(tally->bytes_per_event);
        *count = tally->ring_start + events;
        return !tally->counter_page || events < TALLY_RING_LIMIT || recover_count(tally, count);
    }
    if (tally_is_lost(tally))
        return false;
    if (!tally->counter_page) {
        *count = usage_read(tally->plan.event->parts[0].config[0], RUSAGE_THREAD);
        return true;
    }
    struct perf_reading reading;
    if (!perf_handle_read(&tally->counter, &reading))
        return recover_count(tally, count);
    *count = reading.value;
    return true;
}

void tally_update(struct tally *tally) {
    uint64_t count;
    if (read_kernel_count(tally, &count))
        tally->value = count + tally->offset;
}

void tally_resume(struct tally *tally) {
    uint64_t count;
    if (read_kernel_count(tally, &count))
        tally->offset = tally->value - count;
}

void tally_review(struct tally *tally, struct thread_pace pace) {
    uint64_t burden = tally_burden(tally, pace) - tally->review_burden;
    bool wants_ring = counts_breakpoint(tally) ||
                      burden < EVENTS_PER_SYSTEM_CALL * (pace.edges - tally->review_edges);
    if ((tally->must_reopen || wants_ring != (tally->ring != NULL)) &&
        !open_events(tally, wants_ring))
        give_up_perf(tally);
    tally->must_reopen = false;
    tally->review_burden += burden;
    tally->review_edges = pace.edges;
}
