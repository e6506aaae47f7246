/* Reading settings from the environment. Safe in a signal handler. */
#ifndef PERFREGION_BASE_ENVIRONMENT_H
#define PERFREGION_BASE_ENVIRONMENT_H

#include <stdbool.h>

/* NULL if the variable is unset or empty, and always in a setuid program. */
const char *environment_text(const char *name);

/* Accepts decimal digits up to INT_MAX and nothing else. `text` may be NULL. */
bool parse_count(const char *text, int *count);

#endif
