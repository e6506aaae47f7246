#include "attach/launcher/visit.h"

#include "base/clock.h"
#include "base/warn.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A program that was started a moment ago may not have loaded its runtime yet. */
enum { FIRST_LOOKS = 25, LOOK_INTERVAL_US = 20 * 1000 };

/* Checks grow rarer rather than take more than this part of a CPU. */
enum { REST_PER_WORK = 100, LONGEST_REST_NS = 250 * 1000 * 1000 };

static struct host *find_host(const struct visit *visit, pid_t pid) {
    struct host *host = visit->hosts;
    while (host && host->pid != pid)
        host = host->next;
    return host;
}

static struct host *add_host(struct visit *visit, pid_t pid) {
    struct host **link = &visit->hosts;
    while (*link)
        link = &(*link)->next;
    if ((*link = malloc(sizeof **link)))
        **link = (struct host){.pid = pid, .lock = -1};
    guardian_add(&visit->guardian, pid);
    if (visit->offer.size)
        arrivals_expect(&visit->arrivals, pid);
    return *link;
}

static void follow_family(struct visit *visit) {
    family_update(&visit->family);
    for (size_t i = 0; i < visit->family.members.count; i++)
        if (!find_host(visit, visit->family.members.items[i]))
            add_host(visit, visit->family.members.items[i]);
}

static void forget_the_dead(struct visit *visit) {
    for (struct host **link = &visit->hosts; *link;) {
        struct host *host = *link;
        if (pid_list_has(&visit->family.members, host->pid)) {
            link = &host->next;
            continue;
        }
        *link = host->next;
        arrivals_forget(&visit->arrivals, host->pid);
        guardian_remove(&visit->guardian, host->pid);
        host_take_leave(host, &visit->offer);
        host_free(host);
    }
}

static size_t count_hosts(const struct visit *visit, enum host_state state) {
    size_t count = 0;
    for (const struct host *host = visit->hosts; host; host = host->next)
        count += host->state == state;
    return count;
}

/* A thread's id stands for its process, which may be named already. */
static void add_named_hosts(struct visit *visit, const char *pids) {
    for (char *end; *(pids += strcspn(pids, "0123456789")); pids = end) {
        struct target target;
        target_open(&target, (pid_t)strtol(pids, &end, 10), NULL);
        target_close(&target);
        struct host *host = find_host(visit, target.pid) ? NULL : add_host(visit, target.pid);
        if (host)
            host->is_named = true;
        pid_list_add(&visit->family.members, target.pid);
    }
}

static void look_for_runtimes(struct visit *visit) {
    for (int looks = 1;; looks++) {
        follow_family(visit);
        for (struct host *host = visit->hosts; host; host = host->next)
            if (host->state == HOST_UNREADY)
                host_look(host, &visit->offer);
        if (count_hosts(visit, HOST_READY) || !count_hosts(visit, HOST_UNREADY) ||
            looks == FIRST_LOOKS)
            return;
        usleep(LOOK_INTERVAL_US);
    }
}

static void tell_of_refusal(struct visit *visit, const struct host *host) {
    host_explain(host);
    visit->missed += host->is_missed;
}

/* One that has no runtime may be there only to start the others. */
static void tell_of_first_refusals(struct visit *visit) {
    const bool has_any = count_hosts(visit, HOST_READY) || count_hosts(visit, HOST_REFUSED);
    for (struct host *host = visit->hosts; host; host = host->next) {
        host->is_missed |= host->is_named && host->state == HOST_ENDED;
        if (host->state == HOST_REFUSED || host->is_missed ||
            (host->is_named && host->state == HOST_UNREADY && !has_any))
            tell_of_refusal(visit, host);
    }
}

/* A fork cannot be checked for a filter before its first region. So where the service has shown
 * that it uses them, each new process waits to be invited. */
static bool may_inherit(const struct visit *visit) {
    for (const struct host *host = visit->hosts; host; host = host->next)
        if (host->is_filtered && !visit->offer.despite_seccomp)
            return false;
    return true;
}

bool visit_prepare(struct visit *visit, const char *pids, bool despite_seccomp) {
    *visit = (struct visit){.offer.despite_seccomp = despite_seccomp, .is_open = true};
    bool has_begun = switchboard_open(&visit->offer.board);
    arrivals_open(&visit->arrivals, visit->offer.board.events);
    if (has_begun) {
        add_named_hosts(visit, pids);
        look_for_runtimes(visit);
        has_begun = guardian_post(&visit->guardian, visit->offer.board.secret, &visit->arrivals);
    }
    if (!has_begun)
        warn_always("cannot attach: %s", errno_text(errno));
    for (struct host *host = visit->hosts; has_begun && host; host = host->next) {
        guardian_add(&visit->guardian, host->pid);
        if (host->state == HOST_READY)
            host_listen(host, &visit->offer);
        if (host->state == HOST_READY && !*visit->command)
            target_command(&host->target, visit->command, sizeof visit->command);
    }
    tell_of_first_refusals(visit);
    visit->offer.is_inherited = may_inherit(visit);
    if (has_begun && count_hosts(visit, HOST_READY))
        return true;
    visit_close(visit);
    return false;
}

/* Returns their size, or 0 if there is no room. */
static size_t gather_variables(char variables[static MAILBOX_VARIABLES_SIZE]) {
    size_t size = 0;
    for (char **entry = environ; *entry; entry++) {
        if (strncmp(*entry, "PERFREGION_", strlen("PERFREGION_")) != 0)
            continue;
        if (size + strlen(*entry) + 2 > MAILBOX_VARIABLES_SIZE)
            return 0;
        size = stpcpy(variables + size, *entry) + 1 - variables;
    }
    variables[size] = '\0';
    return size + 1;
}

bool visit_begin(struct visit *visit, uint64_t duration_ns) {
    if (!(visit->offer.size = gather_variables(visit->offer.variables)))
        warn_always("cannot attach: the options are longer than 32 KiB");
    pid_t first = 0;
    for (struct host *host = visit->hosts; visit->offer.size && host; host = host->next) {
        arrivals_expect(&visit->arrivals, host->pid);
        if (host->state != HOST_READY)
            continue;
        host_invite(host, &visit->offer);
        if (host->state != HOST_INVITED)
            tell_of_refusal(visit, host);
        else if (!visit->invited++)
            first = host->pid;
    }
    visit->has_failed = !first;
    visit->ends_at_ns = duration_ns ? clock_ns() + duration_ns : 0;
    const char *hint = duration_ns ? "" : "; Ctrl-C detaches";
    if (visit->invited > 1)
        warn_always("attached to process %d and %u more%s", first, visit->invited - 1, hint);
    else if (first)
        warn_always("attached to process %d%s", first, hint);
    return first;
}

void visit_wake_sites(const struct visit *visit) {
    for (const struct host *host = visit->hosts; host; host = host->next)
        if (host->state == HOST_INVITED)
            target_wake_sites(&host->target);
}

static void attend_to(struct visit *visit, struct host *host) {
    const enum host_state before = host->state;
    if (host->state == HOST_INVITED)
        host_check(host, &visit->offer);
    if (before == HOST_INVITED && host->state == HOST_REFUSED)
        visit->invited--;
    if (host->state == HOST_UNREADY && clock_ns() >= host->next_look_ns)
        host_look(host, &visit->offer);
    if (host->state == HOST_READY) {
        visit->late += host_invite(host, &visit->offer);
        visit->invited += host->state == HOST_INVITED;
    }
    if (host->state == HOST_REFUSED && before != HOST_REFUSED)
        tell_of_refusal(visit, host);
}

static void attend_to_arrivals(struct visit *visit) {
    pid_t pid;
    for (int connection; (connection = arrivals_next(&visit->arrivals, &pid)) >= 0;
         close(connection)) {
        if (!find_host(visit, pid))
            follow_family(visit);
        struct host *host = find_host(visit, pid);
        if (host) {
            host_note_exec(host);
            attend_to(visit, host);
        }
    }
}

void visit_serve(struct visit *visit, connection_server *serve, void *context) {
    attend_to_arrivals(visit);
    switchboard_serve(&visit->offer.board, &visit->family, serve, context);
}

/* A new program with no runtime does not keep us, once it has had a second to load one. */
static bool may_yet_be_measured(const struct host *host) {
    enum { LOOKS_AT_NEWCOMER = 8 };
    return host->state == HOST_INVITED ||
           (host->state == HOST_UNREADY &&
            ((host->is_named && !host->was_invited) || host->looks < LOOKS_AT_NEWCOMER));
}

bool visit_is_over(struct visit *visit) {
    const uint64_t now = clock_ns(), cpu_ns = clock_thread_cpu_ns();
    if (visit->has_failed || (visit->ends_at_ns && now >= visit->ends_at_ns))
        return true;
    if (now < visit->next_check_ns)
        return false;
    follow_family(visit);
    forget_the_dead(visit);
    bool has_hope = false;
    for (struct host *host = visit->hosts; host; host = host->next) {
        attend_to(visit, host);
        has_hope |= may_yet_be_measured(host);
    }
    const uint64_t rest_ns = REST_PER_WORK * (clock_thread_cpu_ns() - cpu_ns);
    visit->next_check_ns = now + (rest_ns < LONGEST_REST_NS ? rest_ns : LONGEST_REST_NS);
    visit->has_failed = !visit->invited;
    return !has_hope || visit->has_failed;
}

void visit_end(struct visit *visit) {
    for (const struct host *host = visit->hosts; visit->offer.size && host; host = host->next)
        arrivals_forget(&visit->arrivals, host->pid);
    arrivals_close(&visit->arrivals);
    if (!visit->guardian.pid)
        return;
    switchboard_stop_listening(&visit->offer.board, &visit->family);
    for (struct host *host = visit->hosts; host; host = host->next)
        host_take_leave(host, &visit->offer);
    if (visit->offer.size)
        send_family_away(&visit->family, visit->offer.board.secret);
    guardian_relieve(&visit->guardian);
}

void visit_close(struct visit *visit) {
    if (!visit->is_open)
        return;
    visit_end(visit);
    switchboard_close(&visit->offer.board);
    for (struct host *host; (host = visit->hosts); host_free(host))
        visit->hosts = host->next;
    family_clear(&visit->family);
    visit->is_open = false;
}
