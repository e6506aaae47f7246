/* How code inside the program says that something went wrong. Safe in a signal handler, so long as
 * formats keep to strings and integers. errno is kept. */
#ifndef PERFREGION_BASE_WARN_H
#define PERFREGION_BASE_WARN_H

#include "perfregion/perfregion.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Notes which file stderr is. If the program later puts a file of its own there, it gets none of
 * our warnings. */
void warn_init(void);

/* One line on stderr, after "perfregion: ". Control characters in it are shown as `?`. */
__attribute__((format(printf, 1, 2), cold)) void warn_always(const char *format, ...);

/* Once per process for each place that uses it. */
#define WARN_ONCE(...)                                                                             \
    do {                                                                                           \
        static atomic_bool warned;                                                                 \
        if (!atomic_exchange(&warned, true))                                                       \
            warn_always(__VA_ARGS__);                                                              \
    } while (0)

/* Fills in `error` unless it is NULL, and returns false. */
__attribute__((format(printf, 4, 5), cold)) bool error_set(perfregion_error *error, int kind,
                                                           int os_errno, const char *format, ...);

/* strerror without the locale, which can call malloc. */
const char *errno_text(int cause);

#endif
