#include "collectors/sampling/launcher/wait_sight.h"

#include "attach/launcher/target.h"
#include "collectors/sampling/launcher/descriptor_names.h"
#include "collectors/sampling/recorded_threads.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

/* In glibc, on the machines of 64 bits. A waiter for an rwlock sleeps on its third or fourth word.
 */
enum { MUTEX_OWNER = 8, MUTEX_CONTENDED = 2, RWLOCK_FUTEXES = 8, RWLOCK_WRITER = 24 };

static const struct {
    long number;
    enum wait_kind kind;
    bool has_descriptor;
} calls[] = {
    {SYS_read, WAIT_IO, true},          {SYS_write, WAIT_IO, true},
    {SYS_readv, WAIT_IO, true},         {SYS_writev, WAIT_IO, true},
    {SYS_pread64, WAIT_IO, true},       {SYS_pwrite64, WAIT_IO, true},
    {SYS_preadv, WAIT_IO, true},        {SYS_pwritev, WAIT_IO, true},
    {SYS_recvfrom, WAIT_IO, true},      {SYS_recvmsg, WAIT_IO, true},
    {SYS_recvmmsg, WAIT_IO, true},      {SYS_sendto, WAIT_IO, true},
    {SYS_sendmsg, WAIT_IO, true},       {SYS_sendmmsg, WAIT_IO, true},
    {SYS_sendfile, WAIT_IO, true},      {SYS_accept, WAIT_IO, true},
    {SYS_accept4, WAIT_IO, true},       {SYS_connect, WAIT_IO, true},
    {SYS_fsync, WAIT_IO, true},         {SYS_fdatasync, WAIT_IO, true},
    {SYS_ftruncate, WAIT_IO, true},     {SYS_fallocate, WAIT_IO, true},
    {SYS_ioctl, WAIT_IO, true},         {SYS_getdents64, WAIT_IO, true},
    {SYS_flock, WAIT_LOCK, true},       {SYS_fcntl, WAIT_LOCK, true},
    {SYS_openat, WAIT_IO, false},       {SYS_ppoll, WAIT_IO, false},
    {SYS_pselect6, WAIT_IO, false},     {SYS_epoll_pwait, WAIT_IO, false},
    {SYS_nanosleep, WAIT_SLEEP, false}, {SYS_clock_nanosleep, WAIT_SLEEP, false},
    {SYS_wait4, WAIT_JOIN, false},      {SYS_waitid, WAIT_JOIN, false},
#ifdef SYS_poll
    {SYS_poll, WAIT_IO, false},         {SYS_select, WAIT_IO, false},
    {SYS_epoll_wait, WAIT_IO, false},   {SYS_pause, WAIT_SLEEP, false},
#endif
};

/* Our number for a live thread of the waiter's process, or 0. */
static pid_t live_thread(const struct recorded_thread *waiter, int32_t tid) {
    struct target target;
    target_open_directory(&target, waiter->pid);
    const pid_t ours = tid > 0 ? target_thread(&target, tid) : 0;
    target_close(&target);
    return ours;
}

static struct holder_word read_holder(const struct recorded_thread *waiter, uint64_t address) {
    struct holder_word word = {address, 0};
    return sleeper_peek(waiter, address, &word.tid, sizeof word.tid) ? word
                                                                     : (struct holder_word){0};
}

bool holder_still_holds(const struct recorded_thread *waiter, struct holder_word word) {
    return word.address && read_holder(waiter, word.address).tid == word.tid;
}

static struct call_tag copy_tag(const struct edge_log *log) {
    struct call_tag tag = {""};
    for (size_t i = 0; i + 1 < sizeof tag.text && (tag.text[i] = log->tag[i]);)
        i++;
    return tag;
}

struct call_tag holder_read_tag(const struct recorder *recorder,
                                const struct recorded_thread *waiter, pid_t holder,
                                struct holder_word word) {
    const struct recorded_thread *thread = holder ? recorder_find_thread(recorder, holder) : NULL;
    const struct call_tag none = {""}, tag = thread ? copy_tag(thread->log) : none;
    return *tag.text && holder_still_holds(waiter, word) &&
                   strcmp(tag.text, copy_tag(thread->log).text) == 0
               ? tag
               : none;
}

static bool is_inside(const struct wait_sight *sight, struct unwinder *unwinder, const char *part) {
    return unwinder_is_inside(unwinder, sight->locations, sight->record.depth, part);
}

/* libc has no name for the functions in which a robust mutex and a timeout wait, nor for that in
 * which a condition takes its mutex back. */
static bool is_of_mutex(const struct wait_sight *sight, struct unwinder *unwinder,
                        const struct recorded_thread *thread, const struct sleeper_call *call) {
    const int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
    const uint32_t value = (uint32_t)call->arguments[2];
    if (is_inside(sight, unwinder, " syscall"))
        return false;
    if (operation == FUTEX_LOCK_PI || is_inside(sight, unwinder, "pthread_mutex_"))
        return true;
    if (value == MUTEX_CONTENDED)
        return operation == FUTEX_WAIT ? is_inside(sight, unwinder, "pthread_cond_")
                                       : !is_inside(sight, unwinder, "pthread_");
    return value & FUTEX_WAITERS && read_holder(thread, call->arguments[0] + MUTEX_OWNER).tid ==
                                        (int32_t)(value & FUTEX_TID_MASK);
}

/* Only the stack tells what a futex is part of. */
static struct holder_word judge_futex(struct wait_sight *sight, struct unwinder *unwinder,
                                      const struct recorded_thread *thread,
                                      const struct sleeper_call *call) {
    uint64_t address = call->arguments[0];
    struct holder_word word = {0};
    if (is_inside(sight, unwinder, "pthread_rwlock_")) {
        sight->record.kind = WAIT_LOCK;
        address = (address & ~UINT64_C(7)) - RWLOCK_FUTEXES;
        word = read_holder(thread, address + RWLOCK_WRITER);
    } else if (is_of_mutex(sight, unwinder, thread, call)) {
        sight->record.kind = WAIT_LOCK;
        word = read_holder(thread, address + MUTEX_OWNER);
    } else if (is_inside(sight, unwinder, "pthread_cond_") ||
               is_inside(sight, unwinder, "pthread_barrier_") ||
               is_inside(sight, unwinder, "sem_")) {
        sight->record.kind = WAIT_CONDITION;
    } else if (!(call->arguments[1] & FUTEX_PRIVATE_FLAG) &&
               !is_inside(sight, unwinder, " syscall") &&
               live_thread(thread, (int32_t)call->arguments[2])) {
        sight->record.kind = WAIT_JOIN;
        return read_holder(thread, address);
    }
    sight->object = unwinder_find_data(unwinder, thread->pid, address);
    return word;
}

void wait_sight_look_at_holder(struct wait_sight *sight, struct unwinder *unwinder,
                               const struct recorder *recorder,
                               const struct recorded_thread *waiter, struct holder_word word) {
    static struct sleeper_sample sample;
    const struct recorded_thread unrecorded = {
        .pid = waiter->pid, .tid = sight->record.holder_tid, .stack_top = UINT64_MAX};
    const struct recorded_thread *recorded = recorder_find_thread(recorder, unrecorded.tid),
                                 *holder = recorded ? recorded : &unrecorded;
    struct schedule_counts before, after;
    const uint32_t node = recorded ? recorded->log->node : 0;
    const bool slept = sleeper_read_counts(holder, &before) &&
                       sleeper_sample(holder, node, &sample) &&
                       sleeper_read_counts(holder, &after) && after.turns == before.turns;
    if (!holder_still_holds(waiter, word))
        return;
    sight->record.holder_thread = holder->label.thread;
    sight->record.holder_node = node;
    if (slept)
        sight->record.holder_depth = (uint16_t)unwinder_walk(
            unwinder, &sample.record, sight->holder_locations, WAIT_MAX_DEPTH);
}

struct holder_word wait_sight_take(struct wait_sight *sight, struct unwinder *unwinder,
                                   const struct recorder *recorder,
                                   const struct recorded_thread *thread,
                                   const struct sleeper_sample *sample) {
    memset(sight, 0, sizeof *sight);
    sight->record.label = sample->record.label;
    sight->record.label.flags = 0;
    sight->record.depth =
        (uint16_t)unwinder_walk(unwinder, &sample->record, sight->locations, WAIT_MAX_DEPTH);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (calls[i].number != sample->call.number)
            continue;
        char name[sizeof sight->on] = "";
        sight->record.kind = calls[i].kind;
        if (calls[i].has_descriptor)
            descriptor_name(thread->pid, (int)sample->call.arguments[0], name, sizeof name);
        memcpy(sight->on, name, strlen(name));
    }
    if (sample->call.number != SYS_futex)
        return (struct holder_word){0};
    const struct holder_word word = judge_futex(sight, unwinder, thread, &sample->call);
    if (!(sight->record.holder_tid = live_thread(thread, word.tid)))
        return (struct holder_word){0};
    wait_sight_look_at_holder(sight, unwinder, recorder, thread, word);
    return word;
}
