#include "collect/gate.h"

#include "collect/gate_link.h"
#include "collect/gate_sharing.h"
#include "format/gate_lock.h"
#include "format/gate_messages.h"
#include "format/gate_troubles.h"
#include "os/environment.h"
#include "os/shield.h"
#include "os/warn.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static struct gate_link to_perf;
static uint32_t process_number;
static _Atomic gate_ticket process_ticket; /* for the hold that resume takes outside regions */
static pthread_key_t process_ticket_key;
static atomic_bool is_cut_off;

/* Valid while `process` is this process: a forked child inherits its parent's. */
static __thread __attribute__((tls_model("initial-exec"))) struct {
    gate_ticket ticket;
    uint32_t process;
} this_thread;

static void tell_troubles(void) {
    if (to_perf.kind != LINK_LAUNCHER)
        gate_tell_troubles(to_perf.memory, to_perf.route.control.wrong_ack);
}

GATE_RARE static gate_ticket claim_slot(void) {
    struct shield shield;
    shield_raise(&shield);
    if (to_perf.kind == LINK_LAUNCHER)
        gate_launcher_announce();
    gate_ticket ticket = gate_claim_slot(to_perf.memory, process_number);
    if (!ticket)
        to_perf.memory->troubles |= GATE_TROUBLE_NO_SLOT;
    tell_troubles();
    shield_lower(&shield);
    return ticket;
}

static bool has_ticket(void) {
    return this_thread.process == process_number && this_thread.ticket;
}

/* 0 if there is no slot for it. */
static gate_ticket thread_ticket(void) {
    if (this_thread.process != process_number) {
        this_thread.ticket = claim_slot();
        atomic_signal_fence(memory_order_seq_cst);
        this_thread.process = process_number;
    }
    return this_thread.ticket;
}

static enum gate_trouble trouble_of(enum perf_reply reply) {
    switch (reply) {
    case PERF_SILENT:
        return GATE_TROUBLE_SILENT;
    case PERF_DESCRIPTORS_LOST:
        return GATE_TROUBLE_CUT_OFF;
    case PERF_GONE:
        /* At FIFOs, perf may be yet to come. */
        return to_perf.kind != LINK_FIFOS || to_perf.memory->on_total_ns ? GATE_TROUBLE_GONE : 0;
    default:
        return 0;
    }
}

GATE_RARE static void recover_from(enum perf_reply reply, gate_ticket ticket) {
    struct shield shield;
    shield_raise(&shield);
    if (to_perf.kind == LINK_LAUNCHER && reply == PERF_DESCRIPTORS_LOST)
        reply = gate_launcher_retry(&to_perf, ticket);
    if (to_perf.kind == LINK_FIFOS && (reply == PERF_DESCRIPTORS_LOST || reply == PERF_GONE))
        reply = gate_fifos_retry(&to_perf, ticket);
    if (reply == PERF_DESCRIPTORS_LOST || (reply == PERF_GONE && to_perf.kind != LINK_FIFOS)) {
        is_cut_off = true;
        gate_drop_holds_of_process(to_perf.memory, process_number);
    }
    to_perf.memory->troubles |= trouble_of(reply);
    shield_lower(&shield);
}

/* Signals stay unblocked here, since blocking them would cost more than the switch. */
static void settle(void) {
    gate_ticket ticket = thread_ticket();
    if (!ticket)
        return;
    gate_lock(to_perf.memory, ticket);
    enum perf_reply reply = gate_settle_and_unlock(to_perf.memory, &to_perf.route, ticket);
    if (reply != PERF_DONE)
        recover_from(reply, ticket);
    if (to_perf.route.control.has_wrong_ack)
        to_perf.memory->troubles |= GATE_TROUBLE_WRONG_ACK;
    tell_troubles();
}

/* True if the hold is new. */
static bool hold(gate_ticket ticket) {
    if (!ticket || is_cut_off)
        return false;
    int program_errno = errno;
    bool is_new = gate_take_hold(to_perf.memory, ticket);
    if (to_perf.memory->state != GATE_ON)
        settle();
    errno = program_errno;
    return is_new;
}

static void release(gate_ticket ticket) {
    if (!ticket || !gate_drop_hold(to_perf.memory, ticket))
        return;
    int program_errno = errno;
    if (to_perf.memory->state != GATE_OFF && !gate_is_held(to_perf.memory))
        settle();
    errno = program_errno;
}

/* Runs when the thread that claimed the process's slot ends before the process does. */
static void outlive_thread(void *unused) {
    (void)unused;
    if (process_ticket)
        gate_slot_of(to_perf.memory, process_ticket)->owning_pid = getpid();
}

static gate_ticket claim_process_ticket(void) {
    gate_ticket none = 0;
    if (!process_ticket && atomic_compare_exchange_strong(&process_ticket, &none, claim_slot()))
        pthread_setspecific(process_ticket_key, &process_ticket);
    return process_ticket;
}

static bool attach(void) {
    const char *launcher = environment_text(GATE_LAUNCHER_VARIABLE);
    const char *fifos = environment_text(GATE_FIFO_VARIABLE);
    ino_t pipe_inode = 0;
    if (fifos)
        return gate_fifos_attach(&to_perf, fifos);
    if (launcher && gate_launcher_attach(&to_perf, launcher, &pipe_inode))
        return true;
    return (launcher || secure_getenv(GATE_COMMANDS_VARIABLE)) &&
           gate_descriptors_attach(&to_perf, pipe_inode);
}

GATE_RARE bool gate_init(void) {
    struct shield shield;
    shield_raise(&shield);
    bool attached = attach();
    if (attached) {
        process_number = ++to_perf.memory->processes;
        attached = pthread_key_create(&process_ticket_key, outlive_thread) == 0;
        if (!attached)
            warn_always("perf is not switched, since the program has used up its pthread keys");
    }
    shield_lower(&shield);
    return attached;
}

void gate_enter(struct thread_gate *gate) {
    gate->ticket = thread_ticket();
    if (gate->ticket)
        gate_count_region(to_perf.memory, gate->ticket);
    hold(gate->ticket);
}

void gate_leave(struct thread_gate *gate) {
    release(gate->ticket);
}

void gate_pause(struct thread_gate *gate) {
    release(gate ? gate->ticket : process_ticket);
}

void gate_resume(struct thread_gate *gate) {
    if (gate)
        hold(gate->ticket);
    else if (thread_ticket() && hold(claim_process_ticket()))
        gate_count_region(to_perf.memory, this_thread.ticket);
}

static bool has_lock(void) {
    return has_ticket() && gate_lock_owner(to_perf.memory) == this_thread.ticket;
}

GATE_RARE void gate_recover(struct thread_gate *gate) {
    if (!has_ticket())
        return;
    int program_errno = errno;
    gate->ticket = this_thread.ticket;
    gate_drop_hold(to_perf.memory, gate->ticket);
    if (has_lock() || to_perf.memory->state != GATE_OFF)
        settle();
    errno = program_errno;
}

void gate_note_skipped_site(void) {
    to_perf.memory->skipped_a_site = true;
}

GATE_RARE void gate_after_fork(void) {
    int program_errno = errno;
    process_number = ++to_perf.memory->processes;
    process_ticket = 0;
    if (to_perf.kind == LINK_LAUNCHER)
        gate_launcher_forget();
    else
        gate_advertise(&to_perf.route.control.commands);
    errno = program_errno;
}

GATE_RARE void gate_at_exit(void) {
    struct shield shield;
    shield_raise(&shield);
    if (gate_drop_holds_of_process(to_perf.memory, process_number) || has_lock())
        settle();
    if (to_perf.kind == LINK_FIFOS && gate_fifos_went_unheard(&to_perf)) {
        to_perf.memory->troubles |= GATE_TROUBLE_NO_LISTENER;
        tell_troubles();
    }
    shield_lower(&shield);
}
