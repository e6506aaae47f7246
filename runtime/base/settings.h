/* The options of `perfregion run`, as environment variables. */
#ifndef PERFREGION_BASE_SETTINGS_H
#define PERFREGION_BASE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#define OUTPUT_VARIABLE "PERFREGION_OUTPUT"
#define EVENTS_VARIABLE "PERFREGION_EVENTS"
#define TRACE_VARIABLE "PERFREGION_TRACE"
#define TRACE_ABOVE_VARIABLE "PERFREGION_TRACE_ABOVE"
#define TRACE_LAST_VARIABLE "PERFREGION_TRACE_LAST"
#define BUDGET_VARIABLE "PERFREGION_BUDGET"
#define SAMPLE_VARIABLE "PERFREGION_SAMPLE"
#define ONLY_VARIABLE "PERFREGION_ONLY"
#define SKIP_VARIABLE "PERFREGION_SKIP"

/* The default is prime, so that it keeps in step with no periodic work. */
enum { DEFAULT_SAMPLE_HZ = 997, MAX_SAMPLE_HZ = 100000 };

/* Each text is NULL if not given. */
struct settings {
    const char *output, *events, *only, *skip;
    bool trace;
    uint64_t trace_above_ns, trace_last_ns; /* 0 if not given; either implies `trace` */
    uint32_t budget_ppm;                    /* parts per million of the run; 0 to time every call */
    int sample_hz;                          /* 0 for no sampling */
};

/* The texts point into the environment. A bad value gets a warning, counts as not given, and makes
 * the result false. */
bool settings_read(struct settings *settings);

/* Whether this variable is set to 1, or to a word that means the same. */
bool settings_switch(const char *variable);

bool parse_sample_hz(const char *text, int *hz);

/* A percentage above 0 and up to 100, such as "5" or "0.5%". */
bool parse_budget(const char *text, uint32_t *ppm);

/* A trace and samples need every edge. */
static inline bool settings_allow_budget(const struct settings *settings) {
    return !settings->trace && !settings->sample_hz;
}

#endif
