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
    bool trace_is_good = read_trace(&settings->trace);
    return read_sample_hz(&settings->sample_hz) && trace_is_good;
}
