#include "collectors/sampling/launcher/sleeper.h"

#include "base/descriptor.h"
#include "base/warn.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

static bool was_denied;

bool sleeper_was_denied(void) {
    return was_denied;
}

bool sleeper_peek(const struct recorded_thread *thread, uint64_t address, void *bytes,
                  size_t size) {
    return process_vm_readv(thread->tid, &(struct iovec){bytes, size}, 1,
                            &(struct iovec){(void *)(uintptr_t)address, size}, 1,
                            0) == (ssize_t)size;
}

bool sleeper_read_counts(const struct recorded_thread *thread, struct schedule_counts *counts) {
    return schedule_read(thread->pid, thread->tid, counts);
}

/* The file has "running", or ends with the stack pointer and the program counter. */
static bool is_asleep(const struct recorded_thread *thread, struct sleeper_call *call,
                      uint64_t *stack_pointer, uint64_t *pc) {
    char text[256];
    errno = 0;
    if (!read_task_file(thread->pid, thread->tid, "syscall", text, sizeof text)) {
        was_denied |= errno == EACCES || errno == EPERM;
        if (errno == EACCES || errno == EPERM)
            WARN_ONCE(
                "cannot sample the stacks of some sleeping threads (%s); that needs the right "
                "to trace the program",
                errno_text(errno));
        return false;
    }
    char *last = strrchr(text, ' ');
    const char *before = last ? memrchr(text, ' ', (size_t)(last - text)) : NULL;
    if (!before)
        return false;
    char *rest;
    *call = (struct sleeper_call){.number = strtol(text, &rest, 10)};
    for (size_t i = 0; rest < before && i < sizeof call->arguments / sizeof *call->arguments; i++)
        call->arguments[i] = strtoull(rest, &rest, 16);
    *stack_pointer = strtoull(before, NULL, 16);
    *pc = strtoull(last, NULL, 16);
    return *pc != 0;
}

/* A piece of memory is read whole or not at all, so each page is a piece. */
static uint32_t copy_stack(const struct recorded_thread *thread, uint64_t from, char *to) {
    enum { PIECE = 4096 };
    const uint64_t depth = thread->stack_top - from;
    const size_t size = depth < SAMPLE_MAX_STACK_BYTES ? depth : SAMPLE_MAX_STACK_BYTES;
    struct iovec pieces[SAMPLE_MAX_STACK_BYTES / PIECE + 1];
    size_t count = 0;
    for (uint64_t at = from; at < from + size; at += pieces[count++].iov_len) {
        const size_t in_page = PIECE - at % PIECE, left = from + size - at;
        pieces[count] = (struct iovec){(void *)(uintptr_t)at, in_page < left ? in_page : left};
    }
    const ssize_t copied =
        process_vm_readv(thread->tid, &(struct iovec){to, size}, 1, pieces, count, 0);
    return copied > 0 ? (uint32_t)copied & ~7u : 0;
}

bool sleeper_sample(const struct recorded_thread *thread, uint32_t node,
                    struct sleeper_sample *sample) {
    struct raw_sample_record *record = &sample->record;
    *record = (struct raw_sample_record){.label = thread->label, .pid = thread->pid};
    record->label.node = node;
    record->label.flags = SAMPLE_FEW_REGISTERS;
    uint64_t *stack_pointer = &record->registers[SAMPLE_STACK_POINTER];
    if (!is_asleep(thread, &sample->call, stack_pointer,
                   &record->registers[SAMPLE_PROGRAM_COUNTER]))
        return false;
    record->stack_size = copy_stack(thread, *stack_pointer, sample->stack);
    record->header = sample_record_header(RECORD_RAW_SAMPLE, sizeof *record, record->stack_size);
    record->time = clock_ns();
    return true;
}
