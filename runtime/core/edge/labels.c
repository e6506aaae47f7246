#include "core/edge/labels.h"

#include "base/utf8.h"
#include "base/warn.h"
#include "core/edge/blocks.h"
#include "core/edge/frames.h"
#include "core/edge/jumps.h"
#include "core/edge/slow_path.h"
#include "format/writer.h"
#include "storage/storage.h"

#include <string.h>

_Static_assert((int)FORMAT_TAG_SIZE <= (int)SMALLEST_BLOCK, "a tag is one smallest block");

struct work {
    struct work *next; /* of the same node */
    struct work_record *record;
};

/* NULL if the thread has no state, or if the caller interrupted a hook. */
static struct thread *claim_in_region(void *stack) {
    struct thread *thread = thread_exists() ? jumps_claim((uintptr_t)stack) : NULL;
    if (thread && UNLIKELY(jumps_may_have_left(thread->stack.top, (uintptr_t)stack)))
        jumps_close_below(thread, (uintptr_t)stack);
    return thread;
}

void labels_tag(const char *text, void *stack) {
    struct thread *thread = claim_in_region(stack);
    if (!thread)
        return;
    struct frame *frame = thread->stack.top;
    const unsigned set = frame->collectors & thread_collectors(thread);
    if (frame->token && (set & COLLECT_TIMED)) {
        char *tag = frame->collectors & FRAME_TAGGED ? frame->tag : blocks_take(thread, 0);
        if (tag) {
            const size_t length = utf8_kept_length(text, FORMAT_TAG_SIZE - 1);
            memcpy(tag, text, length);
            tag[length] = '\0';
            frame->tag = tag;
            atomic_signal_fence(memory_order_seq_cst);
            frame->collectors |= FRAME_TAGGED;
            frames_announce_tag(thread);
        } else {
            WARN_ONCE("out of memory for tags; some calls lack theirs");
        }
    }
    thread_release(thread);
}

static bool is_unit(const char *kept, const char *unit, size_t length) {
    return strncmp(kept, unit, length) == 0 && !kept[length];
}

/* The process's units only ever grow, so a thread needs no lock to see that there is no room. */
static char units[FORMAT_MAX_UNITS][FORMAT_UNIT_SIZE];
static _Atomic uint32_t unit_count;

static uint32_t find_unit(const char *unit, size_t length) {
    uint32_t index = 0;
    for (const uint32_t count = unit_count; index < count; index++)
        if (is_unit(units[index], unit, length))
            break;
    return index;
}

static uint32_t add_unit(const char *unit, size_t length) {
    process_lock();
    const uint32_t index = find_unit(unit, length);
    if (index == unit_count && index < FORMAT_MAX_UNITS) {
        memcpy(units[index], unit, length);
        unit_count++;
    }
    process_unlock();
    return index;
}

COLD static struct work *add_work(struct thread *thread, struct node *node, const char *unit,
                                  size_t length) {
    if (find_unit(unit, length) == FORMAT_MAX_UNITS)
        return NULL;
    struct slow_path slow;
    slow_path_begin(&slow, thread);
    const uint32_t index = add_unit(unit, length);
    struct work *work =
        index < FORMAT_MAX_UNITS ? slab_take(&thread->statistics.memory, sizeof *work) : NULL;
    struct work_record *record =
        work ? storage_reserve(&thread->records, record_header(RECORD_WORK, sizeof *record, 0))
             : NULL;
    if (record) {
        *record =
            (struct work_record){record->header, node->record->thread, node->id, .unit = index};
        memcpy(record->name, unit, length);
        chunk_commit(thread->records);
        *work = (struct work){node->work, record};
        node->work = work;
    }
    slow_path_end_claimed(&slow);
    return record ? work : NULL;
}

static void count_work(struct thread *thread, struct node *node, const char *unit,
                       uint64_t amount) {
    const size_t length = utf8_kept_length(unit, FORMAT_UNIT_SIZE - 1);
    struct work *work = node->work;
    while (work && !is_unit(work->record->name, unit, length))
        work = work->next;
    if (work || (work = add_work(thread, node, unit, length))) {
        if (__builtin_add_overflow(work->record->amount, amount, &work->record->amount))
            work->record->amount = UINT64_MAX;
        return;
    }
    __atomic_fetch_add(&process.record->lost_work, 1, __ATOMIC_RELAXED);
    WARN_ONCE("perfregion_work has room for %d different units, and no more; use perfregion_tag "
              "for what differs from call to call",
              FORMAT_MAX_UNITS);
}

void labels_work(const char *unit, uint64_t amount, void *stack) {
    struct thread *thread = claim_in_region(stack);
    if (!thread) {
        if (thread_exists()) /* in a signal handler that interrupted a hook */
            __atomic_fetch_add(&process.record->lost_work, 1, __ATOMIC_RELAXED);
        return;
    }
    const struct frame *frame = thread->stack.top;
    if (frame->collectors & thread_collectors(thread) & COLLECT_STATISTICS) {
        struct node *node = frame->token ? frame->node : frame->path->main;
        if (node->parent)
            count_work(thread, node, unit, amount);
    }
    thread_release(thread);
}
