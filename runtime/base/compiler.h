/* Hints to the compiler. */
#ifndef PERFREGION_BASE_COMPILER_H
#define PERFREGION_BASE_COMPILER_H

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* For a variable on the hot path, which is then reached without the global offset table. */
#define HIDDEN __attribute__((visibility("hidden")))

/* Called with constant arguments, such a function leaves only the code that they choose. */
#define SPECIALISED static inline __attribute__((always_inline))

/* Never inlined, which also keeps a stack protector, and its use of TLS, out of the caller. */
#define COLD __attribute__((cold, noinline))

#endif
