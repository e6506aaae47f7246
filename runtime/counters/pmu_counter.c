#include "counters/pmu_counter.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/ioctl.h>

/* Parts are enabled and read one after the other, so their times disagree by up to this much. */
enum { PARTS_SKEW_NS = 100000 };

static void unmap_pages(struct pmu_counter *counter) {
    for (uint32_t i = 0; i < counter->part_count; i++) {
        perf_unmap(counter->pages[i], PERF_MAP_PAGE);
        counter->pages[i] = NULL;
    }
}

void pmu_counter_stop(struct pmu_counter *counter) {
    unmap_pages(counter);
    for (uint32_t i = 0; i < counter->part_count; i++)
        perf_handle_close(&counter->handles[i]);
}

static bool open_parts(struct pmu_counter *counter, const struct event *event) {
    for (uint32_t i = 0; i < counter->part_count; i++) {
        struct perf_event_attr attr = event_attributes(event, i);
        attr.disabled = 1;
        if (!perf_handle_open(&counter->handles[i], attr, 0, -1))
            return false;
    }
    for (uint32_t i = 0; i < counter->part_count; i++)
        if (!perf_handle_control(&counter->handles[i], PERF_EVENT_IOC_ENABLE, 0))
            return false;
    return true;
}

static void map_pages(struct pmu_counter *counter) {
    for (uint32_t i = 0; i < counter->part_count; i++) {
        counter->pages[i] = perf_handle_map(&counter->handles[i], PERF_MAP_PAGE);
        if (!counter->pages[i] || !counter->pages[i]->cap_user_rdpmc) {
            unmap_pages(counter);
            return;
        }
    }
}

/* With pages, descriptors are needed only while the event waits for a counter. */
static bool keep_descriptors(struct pmu_counter *counter) {
    for (uint32_t i = 0; i < counter->part_count; i++)
        if (!perf_handle_keep(&counter->handles[i]) && !counter->pages[0])
            return false;
    return true;
}

void pmu_counter_start(struct pmu_counter *counter, const struct event *event) {
    *counter = (struct pmu_counter){.part_count = event->part_count};
    bool opened = open_parts(counter, event);
    if (opened && event_is_hardware(event))
        map_pages(counter);
    if (!opened || !keep_descriptors(counter)) {
        counter->failure = errno;
        pmu_counter_stop(counter);
    }
}

enum page_state { PAGE_UNREADABLE, PAGE_WAITING, PAGE_COUNTING };

static enum page_state read_page(perf_page *page, struct perf_reading *reading) {
    uint32_t sequence, index;
    do {
        sequence = page->lock;
        atomic_signal_fence(memory_order_seq_cst); /* its only writer interrupts this thread */
        if (!page->cap_user_rdpmc)
            return PAGE_UNREADABLE;
        *reading = (struct perf_reading){page->offset, page->time_enabled, page->time_running};
        index = page->index;
        if (index) {
            unsigned spare_bits = (64 - page->pmc_width) % 64;
            reading->value += (int64_t)(perf_read_register(index - 1) << spare_bits) >> spare_bits;
        }
        atomic_signal_fence(memory_order_seq_cst);
    } while (page->lock != sequence);
    return index ? PAGE_COUNTING : PAGE_WAITING;
}

/* Only a part that is counting is sure to have its enabled time in its page. */
static bool sample_pages(const struct pmu_counter *counter, struct perf_reading *sum) {
    bool counting = false;
    *sum = (struct perf_reading){0};
    for (uint32_t i = 0; i < counter->part_count; i++) {
        struct perf_reading part;
        enum page_state state = read_page(counter->pages[i], &part);
        if (state == PAGE_UNREADABLE)
            return false;
        sum->value += part.value;
        sum->running_ns += part.running_ns;
        if (state == PAGE_COUNTING) {
            counting = true;
            sum->enabled_ns = part.enabled_ns;
        }
    }
    return counting;
}

static bool sample_descriptors(const struct pmu_counter *counter, struct perf_reading *sum) {
    *sum = (struct perf_reading){0};
    for (uint32_t i = 0; i < counter->part_count; i++) {
        struct perf_reading part;
        if (!perf_handle_read(&counter->handles[i], &part)) {
            errno = counter->handles[i].id ? errno : EMFILE;
            return false;
        }
        sum->value += part.value;
        sum->running_ns += part.running_ns;
        if (i == 0)
            sum->enabled_ns = part.enabled_ns;
    }
    return true;
}

void pmu_counter_sample(struct pmu_counter *counter) {
    if (counter->failure)
        return;
    struct pmu_sample *sample = &counter->sample;
    sample->times_are_current = !counter->pages[0] || !sample_pages(counter, &sample->sum);
    if (sample->times_are_current && !sample_descriptors(counter, &sample->sum))
        counter->failure = errno;
}

/* Enabled less running is exact even in a page, since it stands still while the event counts. On a
 * hybrid CPU, time on the other kind of core is in the other part's running time: it is no wait. */
static uint64_t take_new_wait(struct pmu_counter *counter) {
    const struct perf_reading *sum = &counter->sample.sum;
    int64_t wait = (int64_t)(sum->enabled_ns - sum->running_ns - counter->waited_ns);
    if (wait <= (counter->part_count > 1 ? PARTS_SKEW_NS : 0))
        return 0;
    counter->waited_ns += (uint64_t)wait;
    return (uint64_t)wait;
}

void pmu_counter_add_sample(struct pmu_counter *counter, uint64_t cpu_ns) {
    if (counter->failure)
        return;
    const struct pmu_sample *now = &counter->sample, *before = &counter->previous;
    uint64_t waited = take_new_wait(counter), passed = cpu_ns - counter->previous_cpu_ns;
    /* An event that never waited did run, even if too briefly for the clock. */
    uint64_t ran = passed > waited ? passed - waited : waited == 0;
    if (now->times_are_current && before->times_are_current)
        ran = now->sum.running_ns - before->sum.running_ns;
    counter->total.value = now->sum.value;
    counter->total.running_ns += ran;
    counter->total.enabled_ns += ran + waited;
    counter->previous = *now;
    counter->previous_cpu_ns = cpu_ns;
}
