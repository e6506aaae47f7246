#include "attach/note.h"

#include <string.h>

struct runtime_note {
    ElfW(Nhdr) header;
    char name[12];
    int32_t distance;
};

static size_t aligned(size_t size, size_t alignment) {
    return (size + alignment - 1) & ~(alignment - 1);
}

uintptr_t note_find(uint32_t type, const ElfW(Phdr) * segment, const char *notes,
                    uintptr_t address) {
    const size_t alignment = segment->p_align == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(struct runtime_note) <= segment->p_memsz;) {
        const struct runtime_note *note = (const struct runtime_note *)(notes + at);
        const ElfW(Nhdr) *header = &note->header;
        if (header->n_type == type && header->n_namesz == sizeof "perfregion" &&
            memcmp(note->name, "perfregion", sizeof "perfregion") == 0)
            return address + at + offsetof(struct runtime_note, distance) +
                   (uintptr_t)(intptr_t)note->distance;
        at += aligned(sizeof *header + header->n_namesz, alignment) +
              aligned(header->n_descsz, alignment);
    }
    return 0;
}
