#include "core/copies.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

__attribute__((used)) struct copy this_copy = {.active = &perfregion_active_v1};

/* Its contents are the distance to this_copy, which needs no relocation at load. */
__asm__(".pushsection .note.perfregion, \"a\", %note\n"
        ".balign 4\n"
        ".long 11, 4, 1\n"
        ".asciz \"perfregion\"\n"
        ".balign 4\n"
        ".long this_copy - .\n"
        ".popsection");

struct note {
    ElfW(Nhdr) header;
    char name[12];
    int32_t distance;
};

typedef void copy_visitor(struct copy *copy, const char *file);

static size_t aligned(size_t size, size_t alignment) {
    return (size + alignment - 1) & ~(alignment - 1);
}

static struct copy *find_in_notes(const char *at, size_t size, size_t alignment) {
    for (const char *end = at + size; end - at >= (ptrdiff_t)sizeof(struct note);) {
        const struct note *note = (const struct note *)at;
        const ElfW(Nhdr) *header = &note->header;
        if (header->n_type == 1 && header->n_namesz == sizeof "perfregion" &&
            memcmp(note->name, "perfregion", sizeof "perfregion") == 0)
            return (struct copy *)((uintptr_t)&note->distance +
                                   (uintptr_t)(intptr_t)note->distance);
        at += aligned(sizeof *header + header->n_namesz, alignment) +
              aligned(header->n_descsz, alignment);
    }
    return NULL;
}

static int visit_module(struct dl_phdr_info *module, size_t size, void *visitor) {
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        struct copy *copy = NULL;
        if (segment->p_type == PT_NOTE)
            copy = find_in_notes((const char *)(module->dlpi_addr + segment->p_vaddr),
                                 segment->p_memsz, segment->p_align == 8 ? 8 : 4);
        if (copy)
            (*(copy_visitor **)visitor)(copy, module->dlpi_name);
    }
    return 0;
}

static void visit_copies(copy_visitor *visitor) {
    dl_iterate_phdr(visit_module, &visitor);
}

static void make_follow(struct copy *copy, const struct entry_points *leader) {
    copy->leader = leader;
    __atomic_store_n(copy->active, 1, __ATOMIC_RELEASE);
}

static const char *own_file;

static void follow_if_it_leads(struct copy *copy, const char *file) {
    if (copy == &this_copy)
        own_file = file;
    else if (copy->own)
        make_follow(&this_copy, copy->own);
}

bool copies_follow_leader(void) {
    this_copy.started = true;
    visit_copies(follow_if_it_leads);
    return this_copy.leader;
}

/* A copy that has yet to start finds its leader then; until it is relocated, it must be left alone.
 */
static void recruit(struct copy *copy, const char *file) {
    (void)file;
    if (copy != &this_copy && copy->started)
        make_follow(copy, &own_entry_points);
}

void copies_lead(void) {
    this_copy.own = &own_entry_points;
    visit_copies(recruit);
}

void copies_stay_loaded(void) {
    /* The program itself cannot be unloaded, and the shared library is linked so that it is not. */
    if (!own_file || !*own_file || strstr(own_file, "libperfregion.so"))
        return;
    /* Naming dlopen would make the linker warn about every static program. */
    void *(*open_library)(const char *, int) =
        (void *(*)(const char *, int))dlsym(RTLD_DEFAULT, "dlopen");
    if (open_library)
        open_library(own_file, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
