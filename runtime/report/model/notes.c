/* Puts into words all that is missing from a profile or doubtful in it. However large the profile,
 * there is at most one note of each kind, or one for each event. */
#include "report/model/notes.h"

#include "base/probe_advice.h"
#include "base/spelling.h"
#include "report/model/emptiness.h"
#include "report/model/event_notes.h"
#include "report/model/other_threads.h"
#include "report/util/units.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

static void add_sampling_note(void *writer, bool warning, const char *kind, const char *text) {
    note_add(writer, warning ? WARNING : NOTE, kind, "%s", text);
}

static const char *was(uint64_t count) {
    return count == 1 ? "was" : "were";
}

static void note_emptiness(struct note_writer *writer) {
    const struct profile *profile = writer->profile;
    const struct breakdown *whole = writer->whole;
    bool measured = false;
    for (size_t i = 0; i < profile->threads.count; i++)
        measured |= profile->threads.items[i]->nodes.count != 0;
    uint64_t samples = 0;
    for (size_t i = 0; i < whole->regions.count; i++)
        samples |= whole->regions.items[i]->samples;

    if (!measured)
        note_add(writer, WARNING, "empty", "%s", explain_emptiness(profile).text);
    else if (!whole->regions.count)
        note_add(writer, WARNING, "empty", "No region matches --region '%.200s'.",
                 profile->region_globs);
    else if (profile->sampling.threads > profile->sampling.unsampled_threads && !samples &&
             !profile->live.is_written)
        note_add(writer, WARNING, "no-samples",
                 "No samples were taken in a region%s: run for longer, or raise --sample=HZ.",
                 profile->region_globs ? " that matches --region" : "");
}

static void note_unmatched_filters(struct note_writer *writer) {
    const struct profile *profile = writer->profile;
    for (size_t i = 0; i < profile->patterns.count; i++) {
        const struct filter_pattern *pattern = profile->patterns.items[i];
        if (pattern->matched)
            continue;
        struct spelling spelling = {.word = pattern->text};
        for (size_t k = 0; k < profile->regions.count; k++)
            spelling_consider(&spelling, profile->regions.items[k]->name);
        const bool is_probe = strcmp(pattern->option, "--probe") == 0;
        const char *advice = !is_probe || !profile->regions.count  ? ""
                             : profile->flags & PROCESS_HAS_PROBES ? " " INLINED_ADVICE "NAME."
                                                                   : " In fact " NO_PROBES_ADVICE
                                                                     ".";
        note_add(writer, WARNING, "unmatched-pattern",
                 "'%.200s' in %s matches no region that ran%s%s%s.%s", pattern->text,
                 pattern->option, *spelling.nearest ? "; the nearest name is '" : "",
                 spelling.nearest, *spelling.nearest ? "'" : "", advice);
    }
}

static void note_liveness(struct note_writer *writer) {
    const struct profile *profile = writer->profile;
    if (!profile->live.is_written)
        return;
    const char *lagging = profile->flags & (PROCESS_TRACED | PROCESS_SAMPLED)
                              ? " Traces lack their newest calls, and samples come at the end."
                              : "";
    if (profile->live.age_ns)
        note_add(writer, CAUTION, "live",
                 "The program is still running. These figures are %s old.%s",
                 units_time((double)profile->live.age_ns).text, lagging);
    else
        note_add(writer, CAUTION, "live",
                 "The program is still running. These are its figures so far.%s", lagging);
}

static void note_files(struct note_writer *writer) {
    const struct profile *profile = writer->profile;
    const struct damage *damage = &profile->damage;
    if (damage->files)
        note_add(writer, WARNING, "damaged",
                 "%zu file%s could not be read in full (%s: %s%s). Only what is whole is reported.",
                 damage->files, plural(damage->files), damage->first_file, damage->first_cause,
                 damage->files > 1 ? "; and more" : "");
    size_t unfinished = 0, running = 0, untimed = 0;
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = profile->processes.items[i];
        unfinished += !process->ended;
        running += process->ended && process->how_ended == END_STILL_RUNNING;
        untimed += process->clock.ns_per_tick == 0 && process->threads.count &&
                   !(process->flags & PROCESS_SIMULATED);
    }
    running -= running < profile->live.processes ? running : profile->live.processes;
    if (unfinished)
        note_add(
            writer, WARNING, "incomplete",
            "The data of %zu process%s is incomplete: killed, left by _exit or exec, or cut short. "
            "Calls may be missing.",
            unfinished, unfinished == 1 ? "" : "es");
    if (running)
        note_add(writer, WARNING, "still-running",
                 "%zu process%s still running when measuring ended. Later calls are missing.",
                 running, running == 1 ? " was" : "es were");
    if (untimed)
        note_add(
            writer, WARNING, "no-clock",
            "The clock's rate is lost for %zu process%s: the calls are counted, but not timed.",
            untimed, untimed == 1 ? "" : "es");
}

static void note_losses(struct note_writer *writer) {
    static const char *const causes[LOSS_KINDS] = {
        [LOSS_TOO_DEEP] = "regions were nested too deeply",
        [LOSS_TOO_MANY_REGIONS] = "a process had too many different regions",
        [LOSS_TOO_MANY_NODES] = "a thread had too many different paths of regions",
        [LOSS_NO_MEMORY] = "there was no memory for them",
        [LOSS_IN_SIGNAL_HANDLER] = "a signal handler interrupted perfregion itself",
        [LOSS_THREAD_ENDING] = "the thread was already ending"};
    const struct losses *losses = &writer->losses;
    for (unsigned kind = 0; kind < LOSS_KINDS; kind++) {
        uint64_t count = losses->by_kind[kind];
        if (count && loss_is_of_calls(kind))
            note_add(writer, WARNING, "lost-calls", "%s call%s %s not measured: %s.",
                     units_exact(count).text, plural(count), was(count), causes[kind]);
    }
    uint64_t count = losses->by_kind[LOSS_BAD_TOKENS];
    if (count)
        note_add(writer, WARNING, "unmatched-ends",
                 "%s region end%s matched no region open on the same thread, and %s ignored.",
                 units_exact(count).text, plural(count), was(count));
    count = losses->by_kind[LOSS_CUT_NAMES];
    if (count)
        note_add(writer, WARNING, "cut-names", "%s name%s %s cut to %s bytes.",
                 units_exact(count).text, plural(count), was(count),
                 units_exact(FORMAT_MAX_NAME).text);
    if (losses->trace_events)
        note_add(writer, WARNING, "lost-trace-events", "%s trace event%s %s lost.",
                 units_exact(losses->trace_events).text, plural(losses->trace_events),
                 was(losses->trace_events));
    if (losses->processes)
        note_add(writer, WARNING, "lost-processes",
                 "The measurements of %s process%s could not be kept whole.",
                 units_exact(losses->processes).text, losses->processes == 1 ? "" : "es");
}

static void note_runs(struct note_writer *writer) {
    const struct profile *profile = writer->profile;
    size_t separate = 0, failures = 0, nameless = 0, unlaunched = 0;
    int status = 0;
    for (size_t i = 0; i < profile->runs.count; i++) {
        const struct profile_run *run = profile->runs.items[i];
        separate += run->repeat == 0 && run->id[0];
        nameless += !run->id[0];
        unlaunched += run->id[0] && !run->launches.count;
        for (size_t k = 0; k < run->launches.count; k++)
            if (run->launches.items[k].wait_status && !failures++)
                status = run->launches.items[k].wait_status;
    }
    char others[64] = "";
    if (failures > 1)
        snprintf(others, sizeof others, " (%zu launches failed in all)", failures);
    if (failures && WIFSIGNALED(status))
        note_add(writer, WARNING, "program-failed", "The program was killed by signal %d%s.",
                 WTERMSIG(status), others);
    else if (failures)
        note_add(writer, CAUTION, "program-failed", "The program exited with status %d%s.",
                 WEXITSTATUS(status), others);
    if (separate > 1)
        note_add(writer, NOTE, "several-runs", "This directory holds %zu runs%s; they are summed.",
                 profile->runs.count - nameless,
                 unlaunched ? ", or programs that were started separately" : "");
    const struct ranks *ranks = writer->ranks;
    if (ranks->count < ranks->expected)
        note_add(writer, WARNING, "missing-ranks",
                 "Only %zu of the job's %zu ranks are in this profile.", ranks->count,
                 ranks->expected);
    if (profile->flags & PROCESS_PAUSE_CALLED)
        note_add(
            writer, NOTE, "pause-ignored",
            "Some calls of perfregion_pause() or perfregion_resume() changed nothing here. Outside "
            "a region, they act on perf only.");
    if (profile->flags & PROCESS_SIMULATED)
        note_add(writer, NOTE, "simulated",
                 "The program ran under Valgrind, so there are no times.");
}

static void note_abandoned(struct note_writer *writer) {
    const row_list *rows = &writer->whole->regions;
    uint64_t abandoned = 0, open = 0;
    for (size_t i = 0; i < rows->count; i++) {
        abandoned = add_capped(abandoned, rows->items[i]->abandoned);
        open += rows->items[i]->open_calls;
    }
    if (abandoned)
        note_add(writer, CAUTION, "abandoned",
                 "%s call%s %s abandoned: left by longjmp, exit or a crash, or open when measuring "
                 "ended.",
                 units_exact(abandoned).text, plural(abandoned), was(abandoned));
    if (open)
        note_add(writer, CAUTION, "open-calls",
                 "%s call%s %s still open at the end%s. Time is counted up to there, if that is "
                 "known%s.",
                 units_exact(open).text, plural(open), was(open),
                 writer->profile->live.processes ? " of these figures" : "",
                 writer->profile->events.count ? "; counters are missing" : "");
}

/* The first few regions that a note is about. */
struct region_names {
    size_t count;
    char text[NOTE_SIZE / 2];
};

static void name_region(struct region_names *names, const struct profile_region *region) {
    enum { MOST_NAMED = 6 };
    char *end = names->text + strlen(names->text);
    const size_t room = sizeof names->text - (size_t)(end - names->text);
    if (names->count < MOST_NAMED)
        snprintf(end, room, "%s'%.70s'", names->count ? ", " : "", region->name);
    else if (names->count == MOST_NAMED)
        snprintf(end, room, " and others");
    names->count++;
}

/* A row that is too short has its own sign, which does not tell the reader to go by Net. */
static void note_rough_net_times(struct note_writer *writer) {
    const row_list *tree = &writer->whole->tree, *rows = &writer->whole->regions;
    const double overhead_ns = profile_overhead_ns(writer->profile);
    uint64_t whole_ns = 0;
    for (size_t i = 0; i < tree->count; i++)
        whole_ns = add_capped(whole_ns, tree->items[i]->parent ? 0 : tree->items[i]->net_ns);
    struct region_names names = {0};
    for (size_t i = 0; i < rows->count; i++) {
        const struct row *row = rows->items[i];
        const uint64_t cost_ns = row->total_ns - row->net_ns;
        if (cost_ns > row->net_ns && cost_ns > whole_ns / TOO_SHORT_FACTOR &&
            !row_is_too_short(row, overhead_ns))
            name_region(&names, row->region);
    }
    if (names.count)
        note_add(
            writer, CAUTION, "rough-net",
            "Measuring took most of the time in %s. Its cost is an estimate, so net time there may "
            "be far too high or too low. Leave out the short regions inside with 'run --skip'.",
            names.text);
}

static void note_overlaps(struct note_writer *writer) {
    struct region_names names = {0};
    for (size_t i = 0; i < writer->profile->regions.count; i++)
        if (writer->profile->regions.items[i]->overlaps)
            name_region(&names, writer->profile->regions.items[i]);
    if (names.count)
        note_add(writer, WARNING, "overlapping",
                 "Calls of %s did not end in the order they began. Those that were cut short are "
                 "in no time or count. Give each request or fiber a task of its own "
                 "(perfregion_task_create), and compile coroutines with the plugin.",
                 names.text);
}

static void note_what_was_left_out(struct note_writer *writer) {
    uint64_t above_ns = 0, last_ns = 0;
    for (size_t i = 0; i < writer->profile->processes.count; i++) {
        const struct profile_process *process = writer->profile->processes.items[i];
        above_ns = process->trace_above_ns ? process->trace_above_ns : above_ns;
        last_ns = process->trace_last_ns ? process->trace_last_ns : last_ns;
    }
    if (above_ns)
        note_add(writer, NOTE, "trace-above",
                 "The trace has only the calls that took %s or more, with those inside them.",
                 units_time((double)above_ns).text);
    if (last_ns)
        note_add(writer, NOTE, "trace-last", "The trace has only its last %s.",
                 units_time((double)last_ns).text);
}

static void note_estimates(struct note_writer *writer) {
    size_t estimated = 0, off = 0, unknown = 0, inlined = 0;
    for (size_t i = 0; i < writer->whole->regions.count; i++) {
        const struct row *row = writer->whole->regions.items[i];
        estimated += row->estimated && !row->switched_off;
        off += row->switched_off;
        unknown += row->switched_off && !row->has_sampled_time;
        inlined += row->region->partly_inlined;
    }
    if (off)
        note_add(writer, NOTE, "switched-off",
                 "%s region%s too short and frequent to time %s switched off: times come from "
                 "samples%s. '--budget 100' times every call.",
                 units_exact(off).text, plural(off), was(off),
                 unknown ? ", and one that has none is in its caller's Self" : "");
    if (inlined)
        note_add(writer, NOTE, "partly-inlined",
                 "%s probed function%s may also be inlined. Such calls count for their callers.",
                 units_exact(inlined).text, plural(inlined));
    if (estimated)
        note_add(writer, NOTE, "estimated",
                 "With --budget, the figures of %s region%s are estimates where they are marked ~.",
                 units_exact(estimated).text, plural(estimated));
}

static void note_other_threads(struct note_writer *writer) {
    const char *text = other_threads_explain(writer->profile, writer->whole);
    if (*text)
        note_add(writer, NOTE, "other-threads", "%s", text);
}

static void note_misuse(struct note_writer *writer) {
    uint64_t count = 0, lost_work = 0;
    for (size_t i = 0; i < writer->profile->processes.count; i++) {
        count = add_capped(count, writer->profile->processes.items[i]->task_misuses);
        lost_work = add_capped(lost_work, writer->profile->processes.items[i]->lost_work);
    }
    if (lost_work)
        note_add(
            writer, WARNING, "lost-work",
            "The work of %s call%s of perfregion_work is missing. There is room for %d different "
            "units.",
            units_exact(lost_work).text, plural(lost_work), FORMAT_MAX_UNITS);
    if (count)
        note_add(writer, WARNING, "misused-tasks",
                 "A task was entered on two threads at once, left out of turn or destroyed while "
                 "entered, %s time%s. Its work may count for the wrong region.",
                 units_exact(count).text, plural(count));
}

static void note_attaching(struct note_writer *writer) {
    uint64_t missed = 0, late = 0;
    for (size_t i = 0; i < writer->profile->runs.count; i++)
        for (size_t k = 0; k < writer->profile->runs.items[i]->launches.count; k++) {
            missed += writer->profile->runs.items[i]->launches.items[k].missed_processes;
            late += writer->profile->runs.items[i]->launches.items[k].late_processes;
        }
    if (missed)
        note_add(writer, WARNING, "not-attached",
                 "%s process%s could not be attached to, and %s not in this profile.",
                 units_exact(missed).text, missed == 1 ? "" : "es", missed == 1 ? "is" : "are");
    if (late)
        note_add(
            writer, CAUTION, "attached-late",
            "%s new process%s ran for a moment before %s attached to, as after an exec; calls in "
            "that moment are not counted.",
            units_exact(late).text, late == 1 ? "" : "es", late == 1 ? "it was" : "they were");
}

static void note_waits(struct note_writer *writer) {
    const struct sampling *sampling = &writer->profile->sampling;
    if (sampling->stuck_threads)
        note_add(writer, NOTE, "stuck",
                 "%s thread%s slept from attaching to detaching; 'perfregion report --waits' shows "
                 "where.",
                 units_exact(sampling->stuck_threads).text, plural(sampling->stuck_threads));
    if (sampling->was_denied_looks)
        note_add(writer, WARNING, "waits-denied",
                 "What some threads waited for is unknown: looking needs the right to trace the "
                 "program.");
}

void notes_build(note_list *notes, const struct profile *profile, struct breakdown *whole,
                 const struct ranks *ranks) {
    struct note_writer writer = {notes, profile, whole, ranks, profile_losses(profile)};
    note_liveness(&writer);
    note_emptiness(&writer);
    note_unmatched_filters(&writer);
    note_files(&writer);
    note_losses(&writer);
    note_attaching(&writer);
    note_waits(&writer);
    if (profile->flags & PROCESS_SAMPLED)
        sampling_explain(&profile->sampling, add_sampling_note, &writer);
    note_runs(&writer);
    note_abandoned(&writer);
    note_overlaps(&writer);
    note_rough_net_times(&writer);
    note_misuse(&writer);
    note_other_threads(&writer);
    note_what_was_left_out(&writer);
    note_estimates(&writer);
    note_events(&writer);
}
