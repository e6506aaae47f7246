#include "base/own_code.h"

#include "base/memory.h"

#include <link.h>

/* From the linker. dl_iterate_phdr would take a lock, which an edge must not. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

void perfregion_prefault_own_code(void) {
    const char *base = (const char *)&own_header;
    const ElfW(Phdr) *segments = (const void *)(base + own_header.e_phoff);
    for (const ElfW(Phdr) *at = segments; at < segments + own_header.e_phnum; at++)
        if (at->p_type == PT_LOAD && (at->p_flags & (PF_R | PF_W)) == PF_R)
            memory_prefault_read_only(base + at->p_vaddr, at->p_memsz);
}
