#include "base/settings.h"

#include "base/environment.h"
#include "base/globs.h"
#include "base/warn.h"

static bool means_on(const char *text) {
    return globs_match("1, yes, on, true", text);
}

static bool means_off(const char *text) {
    return !text || globs_match("0, no, off, false", text);
}

bool settings_switch(const char *variable) {
    const char *text = environment_text(variable);
    if (!means_off(text) && !means_on(text))
        warn_always("%s is '%s', which counts as 0; set it to 1 or 0", variable, text);
    return text && means_on(text);
}

/* From 2 up: in the environment, 1 means "on". */
bool parse_sample_hz(const char *text, int *hz) {
    int count;
    if (!parse_count(text, &count) || count < 2 || count > MAX_SAMPLE_HZ)
        return false;
    *hz = count;
    return true;
}

bool parse_budget(const char *text, uint32_t *ppm) {
    double percent;
    if (!parse_decimal(&text, &percent) || text[*text == '%'] || percent < 1e-4 || percent > 100)
        return false;
    *ppm = (uint32_t)(percent * 1e4 + 0.5);
    return true;
}

static bool read_budget(uint32_t *ppm) {
    const char *text = environment_text(BUDGET_VARIABLE);
    if (means_off(text) || parse_budget(text, ppm))
        return true;
    warn_always(BUDGET_VARIABLE
                " is '%s', so every call is timed; set it to a percentage, such as 5",
                text);
    return false;
}

static bool read_time(const char *variable, uint64_t *ns) {
    const char *text = environment_text(variable);
    if (means_off(text) || parse_time(text, ns))
        return true;
    warn_always("%s is '%s', so it is ignored; set it to a time, such as 5ms or 1.5s", variable,
                text);
    return false;
}

static bool read_trace(bool *trace) {
    const char *text = environment_text(TRACE_VARIABLE);
    if (means_off(text) || (*trace = means_on(text)))
        return true;
    warn_always(TRACE_VARIABLE " is '%s', so nothing is traced; set it to 1 or 0", text);
    return false;
}

static bool read_sample_hz(int *hz) {
    const char *text = environment_text(SAMPLE_VARIABLE);
    if (means_off(text))
        return true;
    if (means_on(text))
        *hz = DEFAULT_SAMPLE_HZ;
    else if (!parse_sample_hz(text, hz))
        warn_always(SAMPLE_VARIABLE " is '%s', so nothing is sampled; set it to 1 for the default "
                                    "rate, or to a rate of at most %d Hz",
                    text, MAX_SAMPLE_HZ);
    return *hz != 0;
}

bool settings_read(struct settings *settings) {
    *settings = (struct settings){.output = environment_text(OUTPUT_VARIABLE),
                                  .events = environment_text(EVENTS_VARIABLE),
                                  .only = environment_text(ONLY_VARIABLE),
                                  .skip = environment_text(SKIP_VARIABLE)};
    bool good = read_trace(&settings->trace);
    good &= read_time(TRACE_ABOVE_VARIABLE, &settings->trace_above_ns);
    good &= read_time(TRACE_LAST_VARIABLE, &settings->trace_last_ns);
    good &= read_budget(&settings->budget_ppm);
    settings->trace |= settings->trace_above_ns || settings->trace_last_ns;
    return read_sample_hz(&settings->sample_hz) && good;
}
