/* One stay of a launcher at a running service, from attaching to detaching: at the processes that
 * the user names, and at their descendants, now and later. */
#ifndef PERFREGION_ATTACH_LAUNCHER_VISIT_H
#define PERFREGION_ATTACH_LAUNCHER_VISIT_H

#include "attach/launcher/guardian.h"
#include "attach/launcher/host.h"

/* How often to call visit_is_over. */
enum { VISIT_CHECK_MS = 20 };

struct visit {
    struct family family;
    struct host *hosts; /* one for each member */
    struct visit_offer offer;
    struct arrivals arrivals;
    struct guardian guardian;
    char command[4096];
    uint64_t ends_at_ns; /* or 0 */
    uint64_t next_check_ns;
    uint32_t invited, missed; /* processes so far: see struct host */
    uint32_t late;            /* those that ran for a moment before they were invited */
    bool is_open;
    bool has_failed; /* none could be measured */
};

/* Makes sure that some of the processes can be attached to, names the others, and keeps other
 * launchers off. Nothing is written to them yet. Call it with no other thread running. Says why and
 * returns false if there is none. */
bool visit_prepare(struct visit *visit, const char *pids, bool despite_seccomp);

/* Invites them to collect what our own PERFREGION_ variables say, for so long or, with 0,
 * until further notice. Says why and returns false on failure. */
bool visit_begin(struct visit *visit, uint64_t duration_ns);

/* When `offer.board.events` is readable. */
void visit_serve(struct visit *visit, connection_server *serve, void *context);

/* Has the sites that are switched off ask again. */
void visit_wake_sites(const struct visit *visit);

/* Invites new descendants. True if the time is up, or nothing is left to measure. */
bool visit_is_over(struct visit *visit);

/* After visit_prepare. Once it returns, they measure no new call, and what they have sent can still
 * be served. */
void visit_end(struct visit *visit);

/* Ends it too, if need be. */
void visit_close(struct visit *visit);

#endif
