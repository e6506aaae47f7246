/* The sums of all waits, and the longest sleeps one by one, in bounded memory. */
#ifndef PERFREGION_COLLECTORS_SAMPLING_LAUNCHER_WAIT_LEDGER_H
#define PERFREGION_COLLECTORS_SAMPLING_LAUNCHER_WAIT_LEDGER_H

#include "collectors/sampling/launcher/wait_sight.h"
#include "report/util/array.h"
#include "report/util/map.h"

struct wait_entry {
    struct wait_sight sight;
    uint32_t id;
    uint64_t ns, longest_ns, longest_at;
};

struct kept_sleep {
    struct sleep_record record;
    char *holders_tag; /* from malloc, or NULL */
};

/* Starts as {.pool = {.quota = ...}}, and ends with ledger_clear. */
struct wait_ledger {
    struct pool pool;
    struct map by_sight;
    ARRAY(struct wait_entry *) entries;
    ARRAY(struct kept_sleep) sleeps;
    uint64_t shortest_kept_ns;
};

/* Once there are very many, it tells less of each new one. NULL if there is no memory. */
struct wait_entry *ledger_entry(struct wait_ledger *ledger, const struct wait_sight *sight);

/* For a sleep of which nothing was seen. */
struct wait_entry *ledger_unseen_entry(struct wait_ledger *ledger, struct sample_label label);

/* `entry` may be NULL. */
void ledger_add_sleep(struct wait_ledger *ledger, struct wait_entry *entry, uint64_t start,
                      uint64_t ns, const struct call_tag *holders_tag);

void ledger_clear(struct wait_ledger *ledger);

/* After the unwinder's locations. */
void ledger_emit(struct wait_ledger *ledger, struct unwinder *unwinder, struct record_sink sink);

#endif
