/* The contract between instrumented code and libperfregion. Both plugins and PERFREGION_SCOPE emit
 * it; programs have no need to use it by hand. Object files depend on it, so it only ever grows.
 *
 * A region is compiled as
 *
 *     static struct perfregion_site site = {sizeof site, flags, 0, line, 0, name, function, file};
 *     uint64_t token = perfregion_active_v1 ? perfregion_enter_v1(&site, frame) : 0;
 *     try { body } finally { if (token) perfregion_exit_v1(token); }
 *
 * and a call of setjmp, sigsetjmp or __builtin_setjmp as
 *
 *     volatile uint64_t mark = perfregion_mark_v1 ? perfregion_mark_v1() : 0;
 *     result = setjmp(buffer);
 *     if (result && perfregion_land_v1) perfregion_land_v1(mark);
 *
 * where the last two hooks are weak references, so that a file with no region needs no runtime.
 * No hook throws or changes errno. */
#ifndef PERFREGION_SITE_H
#define PERFREGION_SITE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PERFREGION_API __attribute__((__visibility__("default")))

/* Binding a hook lazily would happen inside the first region, and be charged to it. */
#if defined(__clang__)
#define PERFREGION_HOOK_ __attribute__((__nothrow__))
#else
#define PERFREGION_HOOK_ __attribute__((__nothrow__, __noplt__))
#endif

/* The user chose the name: all sites that share it are one region. Without this flag, sites are one
 * region only if name, file and line all agree. */
#define PERFREGION_SITE_NAMED 1u

/* Must be writable. The runtime copies the strings and keeps no pointer to the site. */
struct perfregion_site {
    uint16_t size;         /* of this record, as its compiler knew it */
    uint16_t flags;        /* PERFREGION_SITE_* */
    uint32_t runtime_word; /* starts as 0; belongs to the runtime */
    uint32_t line;         /* of the pragma, or of the name in the function's definition */
    uint32_t reserved;     /* 0 */
    const char *name;
    const char *function; /* the default name of the enclosing function */
    const char *file;     /* as __FILE__ would give it */
};

/* Zero while nothing collects. It can change at any time: load it anew at each entry. */
extern PERFREGION_API int perfregion_active_v1;

/* `frame` is the caller's canonical frame address (__builtin_dwarf_cfa()), by which the runtime
 * notices regions that a longjmp left; NULL if unknown. A result of 0 must not be passed on. */
PERFREGION_API uint64_t perfregion_enter_v1(struct perfregion_site *site,
                                            void *frame) PERFREGION_HOOK_;
PERFREGION_API void perfregion_exit_v1(uint64_t token) PERFREGION_HOOK_;

/* perfregion_land_v1 closes, as abandoned, the regions entered since the mark was taken. */
PERFREGION_API uint64_t perfregion_mark_v1(void) PERFREGION_HOOK_;
PERFREGION_API void perfregion_land_v1(uint64_t mark) PERFREGION_HOOK_;

#ifdef __cplusplus
}
#endif

#endif
