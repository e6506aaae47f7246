/* The ELF notes by which a copy of the runtime is found: by other copies, and from outside. */
#ifndef PERFREGION_ATTACH_NOTE_H
#define PERFREGION_ATTACH_NOTE_H

#include <link.h>
#include <stddef.h>
#include <stdint.h>

#define NOTE_OF_COPY 1
#define NOTE_OF_MAILBOX 2

#define NOTE_TEXT(number) #number

/* Its contents are the distance to `object`, which needs no relocation at load. */
#define DEFINE_NOTE(type, object)                                                                  \
    __asm__(".pushsection .note.perfregion, \"a\", %note\n"                                        \
            ".balign 4\n"                                                                          \
            ".long 11, 4, " NOTE_TEXT(type) "\n"                                                   \
                                            ".asciz \"perfregion\"\n"                              \
                                            ".balign 4\n"                                          \
                                            ".long " #object " - .\n"                              \
                                            ".popsection")

/* Where the object of a note in this PT_NOTE segment is, or 0. `notes` are the segment's bytes, and
 * `address` is where their process has them. */
uintptr_t note_find(uint32_t type, const ElfW(Phdr) * segment, const char *notes,
                    uintptr_t address);

#endif
