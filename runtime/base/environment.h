/* Reading settings from the environment. Safe in a signal handler. */
#ifndef PERFREGION_BASE_ENVIRONMENT_H
#define PERFREGION_BASE_ENVIRONMENT_H

#include <stdbool.h>
#include <stdint.h>

/* NULL if the variable is unset or empty, and always in a setuid program. */
const char *environment_text(const char *name);

/* Until it is called with NULL, these stand for the environment: NAME=VALUE, each with a NUL, and
 * then one more NUL. */
void environment_replace(const char *variables);
bool environment_is_replaced(void);

/* Accepts decimal digits up to INT_MAX and nothing else. `text` may be NULL. */
bool parse_count(const char *text, int *count);

/* Reads digits with at most one point, whatever the locale, and moves `*rest` past them. */
bool parse_decimal(const char **rest, double *number);

/* Accepts a decimal number and a unit (ns, us, ms, s, m or h), as in "200us" or "1.5s", whatever
 * the locale. `text` may be NULL. */
bool parse_time(const char *text, uint64_t *ns);

#endif
