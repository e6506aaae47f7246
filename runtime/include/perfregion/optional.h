/* perfregion.h for a project that must also build where perfregion is not installed. Copy this one
 * file into the project, under any name, and include it instead.
 *
 * Under the plugin, or after <perfregion/perfregion.h>, it is that header. Otherwise its macros and
 * functions compile to nothing, and no library is needed. perfregion is under the MIT licence. */

/* Under -E, Clang starts a plugin only to handle a pragma. Without the plugin this does nothing. */
#if defined(__clang__) && !defined(__PERFREGION__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunknown-pragmas"
#pragma perfregion_define_macros
#pragma clang diagnostic pop
#endif

#if !defined(PERFREGION_OFF) && (defined(__PERFREGION__) || defined(PERFREGION_PERFREGION_H))
#include <perfregion/perfregion.h>
#elif !defined(PERFREGION_OPTIONAL_H)
#define PERFREGION_OPTIONAL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef PERFREGION_PERFREGION_H
typedef uint64_t perfregion_token;
typedef struct perfregion_task perfregion_task;
#endif

#define PERFREGION_FUNCTION
#define PERFREGION_STATEMENT(name)
#define PERFREGION_SCOPE(name) (void)0

#ifdef __GNUC__
#define PERFREGION_STUB_ static __inline__ __attribute__((__always_inline__, __unused__))
#else
#define PERFREGION_STUB_ static inline
#endif

PERFREGION_STUB_ perfregion_token perfregion_begin(const char *name) {
    (void)name;
    return 0;
}
PERFREGION_STUB_ void perfregion_end(perfregion_token token) {
    (void)token;
}
PERFREGION_STUB_ void perfregion_pause(void) {}
PERFREGION_STUB_ void perfregion_resume(void) {}
PERFREGION_STUB_ void perfregion_name_thread(const char *name) {
    (void)name;
}
PERFREGION_STUB_ void perfregion_tag(const char *text) {
    (void)text;
}
PERFREGION_STUB_ void perfregion_work(const char *unit, uint64_t amount) {
    (void)unit, (void)amount;
}
PERFREGION_STUB_ perfregion_task *perfregion_task_create(void) {
    return (perfregion_task *)0;
}
PERFREGION_STUB_ void perfregion_task_enter(perfregion_task *task) {
    (void)task;
}
PERFREGION_STUB_ void perfregion_task_leave(perfregion_task *task) {
    (void)task;
}
PERFREGION_STUB_ void perfregion_task_destroy(perfregion_task *task) {
    (void)task;
}

#ifdef __cplusplus
}
#endif

#endif
