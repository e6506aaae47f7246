#include "core/process.h"

#include "base/memory.h"
#include "base/warn.h"
#include "core/copies.h"
#include "core/jumps.h"
#include "core/live_trace.h"
#include "core/profile.h"
#include "core/slow_path.h"
#include "gate/gate.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Set until the environment is read, so that a region in an earlier constructor asks. */
int perfregion_active_v1 = 1;

enum { GENERATION_WIPED = 0, GENERATION_RESETTING = 1, GENERATION_FIRST = 2 };

static _Atomic uint32_t idle_generation = GENERATION_FIRST;
static uint32_t last_generation = GENERATION_FIRST;
static pid_t generation_pid;
static struct process_record unsaved_record;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool initialised, called_too_early;

struct process process = {.generation = &idle_generation, .record = &unsaved_record};

void process_lock(void) {
    pthread_mutex_lock(&lock);
}

void process_unlock(void) {
    pthread_mutex_unlock(&lock);
}

/* The parent's other threads are gone, and may have been anywhere. */
static void start_afresh(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    unsaved_record = (struct process_record){0};
    process.record = &unsaved_record;
    threads_forget();
    if (process.modes & MODE_GATE)
        gate_after_fork();
    profile_forget();
    live_trace_forget();
    generation_pid = getpid();
    atomic_store(process.generation, ++last_generation);
}

/* After _Fork, the child can have several threads by the time one of them reaches a region. */
__attribute__((cold)) static void notice_fork(void) {
    struct slow_path slow;
    slow_path_begin(&slow, NULL);
    uint32_t wiped = GENERATION_WIPED;
    if (atomic_compare_exchange_strong(process.generation, &wiped, GENERATION_RESETTING))
        start_afresh();
    while (atomic_load(process.generation) == GENERATION_RESETTING)
        sched_yield();
    slow_path_end(&slow);
}

/* Kernels before 4.14 do not wipe the generation. A handler registered before ours can have entered
 * a region, and so have dealt with the fork already. */
static void after_fork_in_child(void) {
    if (generation_pid == getpid() && atomic_load(process.generation) != GENERATION_WIPED)
        return;
    atomic_store(process.generation, GENERATION_WIPED);
    notice_fork();
}

static bool is_active(void) {
    return process.generation != &idle_generation;
}

static bool activate(void) {
    _Atomic uint32_t *generation = memory_map(sizeof *generation);
    if (!generation || !threads_init() || pthread_atfork(NULL, NULL, after_fork_in_child) != 0) {
        memory_unmap((void *)generation, sizeof *generation);
        return false;
    }
    madvise((void *)generation, sizeof *generation, MADV_WIPEONFORK);
    atomic_store(generation, last_generation);
    generation_pid = getpid();
    process.generation = generation;
    clock_init();
    copies_lead();
    return true;
}

bool process_add_modes(unsigned modes) {
    if (!is_active() && !activate())
        return false;
    bool reads_clock = modes & (MODE_STATISTICS | MODE_LIVE_TRACE);
    process.modes |= modes | (reads_clock && !clock_uses_tsc ? MODE_KERNEL_CLOCK : 0);
    __atomic_store_n(&perfregion_active_v1, 1, __ATOMIC_RELEASE);
    return true;
}

void process_remove_modes(unsigned modes) {
    if (!(process.modes & ~modes & (MODE_STATISTICS | MODE_LIVE_TRACE)))
        modes |= MODE_KERNEL_CLOCK;
    process.modes &= ~modes;
    __atomic_store_n(&perfregion_active_v1, process.modes != 0, __ATOMIC_RELEASE);
}

/* Servers overwrite their environment to set their title. */
static bool copy_settings(struct settings *settings) {
    static struct slab memory;
    const char **texts[] = {&settings->events, &settings->only, &settings->skip};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        if (*texts[i] && !(*texts[i] = slab_copy_text(&memory, *texts[i], strlen(*texts[i]))))
            return false;
    return true;
}

static void read_environment(void) {
    warn_init();
    settings_read(&process.settings);
    unsigned modes = gate_init() ? MODE_GATE : 0;
    bool wanted = modes || process.settings.output;
    if (!copy_settings(&process.settings) || (wanted && !process_add_modes(modes))) {
        warn_always("no memory to start with, so nothing is measured");
        process.settings = (struct settings){0};
    } else if (process.settings.output) {
        process_add_modes(profile_init());
    }
    process_remove_modes(0);
    if (process.modes && called_too_early)
        warn_always("regions that ran before libc had started, as in .preinit_array or an ifunc "
                    "resolver, were not measured");
}

__attribute__((cold)) static void initialise(void) {
    struct slow_path slow;
    slow_path_begin(&slow, NULL);
    process_lock();
    if (!initialised && !copies_follow_leader())
        read_environment();
    initialised = true;
    process_unlock();
    slow_path_end(&slow);
}

bool process_prepare(void) {
    if (UNLIKELY(this_thread.on_slow_path))
        return false;
    if (LIKELY(initialised)) {
        if (UNLIKELY(atomic_load(process.generation) < GENERATION_FIRST))
            notice_fork();
        return true;
    }
    if (environ)
        initialise();
    else
        called_too_early = true;
    return initialised;
}

void process_count_loss(enum process_loss loss) {
    static const char *const warnings[LOSS_KINDS] = {
        [LOSS_TOO_DEEP] = "more than 2048 different regions are open on one thread; those deeper "
                          "are not measured",
        [LOSS_TOO_MANY_REGIONS] = "there are more than 65536 regions; later ones are not measured. "
                                  "Use fewer names, or --skip",
        [LOSS_TOO_MANY_NODES] = "regions nest in more than 262144 ways on one thread; later ways "
                                "are not measured. Leave regions out with --skip",
        [LOSS_NO_MEMORY] = "out of memory for measurements; some calls are not measured",
        [LOSS_IN_SIGNAL_HANDLER] = "a signal arrived at the edge of a region, so a region in its "
                                   "handler was not measured",
        [LOSS_BAD_TOKENS] = "a region that is not open on this thread was ended, which is ignored; "
                            "end each region once, on the thread and stack that began it",
        [LOSS_CUT_NAMES] = "a region's name is longer than 1024 bytes, and was cut",
        [LOSS_THREAD_ENDING] = "a region ran after its thread's last destructor, and was not "
                               "measured"};
    static atomic_bool warned[LOSS_KINDS];
    __atomic_fetch_add(&process.record->losses[loss], 1, __ATOMIC_RELAXED);
    /* This one is no fault of the program's, and a profile tells of it. */
    if (loss == LOSS_IN_SIGNAL_HANDLER && (process.modes & MODE_STATISTICS))
        return;
    if (!warned[loss] && !atomic_exchange(&warned[loss], true))
        warn_always("%s", warnings[loss]);
}

static void finish(void *unused) {
    (void)unused;
    if (!process_prepare())
        return;
    struct thread *thread = jumps_take_over();
    if (thread) {
        jumps_close_since(thread, 0);
        thread_release(thread);
    }
    if (process.modes & MODE_GATE)
        gate_at_exit();
    if (process.modes & MODE_STATISTICS)
        profile_finish();
}

__attribute__((constructor(101))) static void at_load(void) {
    if (!initialised)
        initialise();
    if (is_active())
        copies_stay_loaded();
}

extern int __cxa_atexit(void (*handler)(void *), void *argument, void *library);

/* A handler registered this late runs after the destructors of every library, and their regions. */
__attribute__((destructor(101))) static void at_unload(void) {
    if (is_active() && __cxa_atexit(finish, NULL, NULL) != 0)
        finish(NULL);
}
