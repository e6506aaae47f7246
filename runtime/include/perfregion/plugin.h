/* The macros of perfregion.h that depend on whether the compiler has loaded the plugin. */
#ifndef PERFREGION_PLUGIN_H
#define PERFREGION_PLUGIN_H

/* Under -E, Clang starts a plugin only to handle a pragma. Without the plugin this does nothing. */
#if defined(__clang__) && !defined(__PERFREGION__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunknown-pragmas"
#pragma perfregion_define_macros
#pragma clang diagnostic pop
#endif

#if defined(__PERFREGION__) && !defined(PERFREGION_OFF)
#define PERFREGION_PRAGMA_(text) _Pragma(#text)
#define PERFREGION_FUNCTION __attribute__((perf_region))
#define PERFREGION_STATEMENT(name) PERFREGION_PRAGMA_(perf region name)
#else
#define PERFREGION_FUNCTION
#define PERFREGION_STATEMENT(name)
#endif

#endif
