/* What the core asks of a collector. A collector NAME is a folder whose collector.h defines
 *
 *     const struct collector NAME_collector      its slow work
 *     bool NAME_edge(state, edge, phase)         its part of an edge, inline
 *
 * and it has one row in core/tree/collectors.h, which also names the type of its state in each
 * thread. That state starts zeroed. */
#ifndef PERFREGION_COLLECTORS_CONTRACT_H
#define PERFREGION_COLLECTORS_CONTRACT_H

#include "base/clock.h"
#include "base/compiler.h"
#include "base/settings.h"
#include "format/records.h"
#include "storage/arena.h"

/* An entry has the phases BEFORE_ENTRY, AT_ENTRY and MOVED; an exit has AT_EXIT, MOVED, SPAN and
 * AFTER_EXIT. Resuming and suspending a task have the same, and so has the runtime's slow work. */
enum edge_phase {
    EDGE_BEFORE_ENTRY, /* nothing measures yet */
    EDGE_AT_ENTRY,     /* the last moment before the region: fill in `slots` */
    EDGE_AT_EXIT,      /* the first moment after it: likewise */
    EDGE_MOVED,        /* from `ticks` on, the thread works for `node` */
    EDGE_SPAN,         /* `span` is over, and counted `slots` */
    EDGE_AFTER_EXIT    /* nothing measures any more */
};

#define NO_CALL_ENDS UINT64_MAX

/* As a node: the thread is paused or in the runtime's slow work, which counts for nothing. */
enum { NODE_OF_NOTHING = FORMAT_MAX_NODES + 1 };

/* Where a reading stands among the thread's calls. */
struct edge_context {
    uint64_t began; /* the ticks at which the call or turn that ends here began, or NO_CALL_ENDS */
    bool is_nested; /* in a call that is open both before and after */
    bool ends_gap;  /* the time since the last reading counts for no call */
};

/* NAME_edge may be interrupted by a signal handler, keeps errno and takes no lock. It returns false
 * if it has no room for a span, which `keep_span` then gets. */
struct edge {
    bool is_call;           /* and not a task that resumes or is suspended */
    bool outermost;         /* for this collector, the thread is in no other region */
    bool uses_kernel_clock; /* and not the CPU's ticks */
    bool has_ticks;         /* a collector that reads the clock saves the core a reading */
    uint64_t ticks;
    struct edge_context context; /* at EDGE_AT_ENTRY and EDGE_AT_EXIT */
    uint32_t node;               /* 0 for none */
    uint32_t slot_count;
    uint64_t *slots;
    struct trace_event span;
    const char *tag; /* of the span, or NULL */
};

SPECIALISED uint64_t edge_clock(const struct edge *edge) {
    return edge->uses_kernel_clock ? clock_ns() : arch_ticks();
}

/* For a collector that keeps an account for each node. The core gives the number of the one that
 * the calling thread works for just now, or 0, and has `open` make it and those around it. */
typedef uint32_t account_opener(uint32_t parent, const struct node_record *node);
extern HIDDEN uint32_t (*running_account)(account_opener *open);

/* Any of these may be NULL. All but `recover`, `pause`, `retag`, `has_room` and `lose_span` run
 * with signals blocked and no lock held, perhaps in a signal handler or inside the program's
 * malloc. */
struct collector {
    /* Whether the settings ask for it. It can be started again after `stop`. */
    bool (*start)(const struct settings *settings);
    /* At the first region of each process, forked ones too: the storage is open. */
    bool (*join_profile)(struct process_record *record);
    /* At exit, while other threads may still be in regions; or just before `stop`. */
    void (*finish)(void);
    /* No thread uses it any more. */
    void (*stop)(void);
    /* In a new child, after `forget_thread`: lets go without disturbing the parent. */
    void (*forget)(void);
    /* A site was reached for the first time, and perhaps left out by --only or --skip. */
    void (*note_site)(bool is_probe, bool is_skipped);
    /* A pattern of those options or of --probe was tried on a region. Under the lock. */
    void (*note_pattern)(size_t index, bool matched);

    /* On the thread itself. */
    void (*start_thread)(void *state, struct thread_record *record);
    /* On any thread, while the owner keeps off its state. */
    void (*stop_thread)(void *state);
    /* In a new child, for each of the parent's threads. */
    void (*forget_thread)(void *state);
    /* A signal handler jumped out of an edge, which left the thread in no region of this one's. */
    void (*recover)(void *state);
    /* perfregion_pause or _resume. `state` is NULL outside any region. */
    void (*pause)(void *state, bool is_paused);
    /* The thread's innermost tagged call is another, or has a new tag. NULL for none. */
    void (*retag)(void *state, const char *tag);
    /* The cost of a region is about to be measured, so spans go to `scratch`; NULL afterwards. */
    void (*rehearse)(void *state, struct chunk *scratch);

    /* False if `keep_span` is no use just now. */
    bool (*has_room)(const void *state);
    bool (*keep_span)(void *state, const struct edge *edge);
    /* `state` is NULL if the thread has none. */
    void (*lose_span)(void *state);
};

#endif
