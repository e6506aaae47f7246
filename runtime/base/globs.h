/* Comma-separated lists of shell patterns, as taken by functions=, --only, --region and the rest.
 */
#ifndef PERFREGION_BASE_GLOBS_H
#define PERFREGION_BASE_GLOBS_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether any pattern of the list matches all of `text`. Spaces around the commas are ignored.
 * Safe in a signal handler, and blind to the locale. */
bool globs_match(const char *globs, const char *text);

#ifdef __cplusplus
}
#endif

#endif
