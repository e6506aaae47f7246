/* The macros of perfregion.h that depend on whether the compiler has loaded the plugin. */
#ifndef PERFREGION_PLUGIN_H
#define PERFREGION_PLUGIN_H

#if defined(__PERFREGION__) && !defined(PERFREGION_OFF)
#define PERFREGION_PRAGMA_(text) _Pragma(#text)
#define PERFREGION_FUNCTION __attribute__((perf_region))
#define PERFREGION_STATEMENT(name) PERFREGION_PRAGMA_(perf region name)
#else
#define PERFREGION_FUNCTION
#define PERFREGION_STATEMENT(name)
#endif

#endif
