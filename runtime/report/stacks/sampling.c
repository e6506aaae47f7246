#include "report/stacks/sampling.h"

#include "report/read/reader.h"
#include "report/util/units.h"

#include <math.h>
#include <stdio.h>

enum { NOTE_SIZE = 512 };

void sampling_add_losses(struct sampling *sampling, const struct record_header *record) {
    const struct sample_loss_record *loss = RECORD_AS(struct sample_loss_record, record);
    if (record->type == RECORD_SAMPLE_LOSS && loss && loss->kind < SAMPLE_LOSS_KINDS)
        sampling->losses[loss->kind] = add_capped(sampling->losses[loss->kind], loss->count);
}

/* By more than a tenth, and by more than chance. */
static bool falls_short(const struct sampling *sampling) {
    double missing = sampling->cpu_ns - sampling->sampled_ns;
    return sampling->period_ns && missing > sampling->cpu_ns / 10 &&
           missing > 4 * sqrt(sampling->cpu_ns * sampling->period_ns);
}

static void explain_losses(const uint64_t *losses, note_taker *take, void *context) {
    char text[NOTE_SIZE];
    uint64_t lost = losses[SAMPLE_LOSS_SAMPLES];
    snprintf(text, sizeof text, "%s sample%s lost; a lower frequency loses fewer.",
             units_exact(lost).text, lost == 1 ? " was" : "s were");
    if (lost)
        take(context, true, "lost-samples", text);
    if (losses[SAMPLE_LOSS_THROTTLES])
        take(context, true, "throttled",
             "The kernel paused sampling; keep the frequency below "
             "kernel.perf_event_max_sample_rate.");
    if (losses[SAMPLE_LOSS_MAPPINGS])
        take(context, true, "lost-mappings",
             "Some loads of libraries may have been missed, so their frames may be misnamed.");
}

void sampling_explain(const struct sampling *sampling, note_taker *take, void *context) {
    char text[NOTE_SIZE];
    if (sampling->unsampled_threads) {
        snprintf(text, sizeof text, "Samples are missing for %zu of %zu thread%s: %.300s.",
                 sampling->unsampled_threads, sampling->threads, plural(sampling->threads),
                 sampling->refusal ? sampling->refusal : "no record says why");
        take(context, true, "unsampled-threads", text);
    }
    explain_losses(sampling->losses, take, context);
    if (falls_short(sampling)) {
        snprintf(text, sizeof text, "Samples cover only %s of the CPU time measured%s.",
                 units_percent(sampling->sampled_ns / sampling->cpu_ns).text,
                 sampling->user_only ? "; none are taken in the kernel" : "");
        take(context, true, "sample-shortfall", text);
    }
    if (sampling->user_only)
        take(context, false, "user-samples",
             "Samples leave out time in the kernel; that needs root or "
             "kernel.perf_event_paranoid=1.");
    if (sampling->periods_differ)
        take(context, true, "mixed-frequencies",
             "These runs were sampled at different frequencies, so their counts do not compare.");
}
