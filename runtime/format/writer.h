/* Writing a raw profile's files. Safe in a signal handler: no malloc, no stdio. */
#ifndef PERFREGION_FORMAT_WRITER_H
#define PERFREGION_FORMAT_WRITER_H

#include "format/records.h"

#include <stdbool.h>
#include <stddef.h>

enum { FORMAT_FILE_NAME_SIZE = 128 };

/* `size` is a multiple of 8. */
uint64_t format_checksum(const void *records, size_t size);

static inline struct record_header record_header(enum record_type type, size_t fixed_size,
                                                 size_t tail_size) {
    return (struct record_header){(uint16_t)type, (uint16_t)fixed_size,
                                  (uint32_t)((fixed_size + tail_size + 7) & ~(size_t)7)};
}

/* The size of a tail that holds these strings; the list ends with NULL. */
size_t record_strings_size(const char *const *strings);

/* Fills the tail of a record whose header is set, padding included. */
void record_put_strings(struct record_header *record, const char *const *strings);

/* For a record built without its tail: the header of a copy that has `strings` as its tail, and,
 * once `copy` has that header, the rest of it. */
struct record_header record_header_with_strings(const struct record_header *record,
                                                const char *const *strings);
void record_copy_with_strings(struct record_header *copy, const struct record_header *record,
                              const char *const *strings);

/* HOST-PID-NONCE, then `kind` (such as "" or ".samples"), then FORMAT_SUFFIX. */
void format_file_name(char name[FORMAT_FILE_NAME_SIZE], int pid, uint64_t nonce, const char *kind);

/* Makes a private file that did not exist, with its header. It is locked while it is open, by
 * which readers know that more may come. Returns it, or -1 with errno. */
int format_create_file(int directory, const char *name, uint64_t process_nonce);

/* These return false with errno. The records must not change meanwhile. */
bool format_write_header(int file, uint64_t process_nonce);
bool format_write_block(int file, const void *records, size_t size);

#endif
