/* Gathers small records into blocks. Safe in a signal handler. */
#ifndef PERFREGION_FORMAT_BLOCK_BUFFER_H
#define PERFREGION_FORMAT_BLOCK_BUFFER_H

#include "format/records.h"

#include <stddef.h>

struct block_buffer {
    int file;
    int error; /* the first errno; after it nothing is written */
    size_t used;
    char records[FORMAT_MAX_BLOCK];
};

/* Has the form of a record_sink's `take`. */
void block_buffer_take(void *buffer, const struct record_header *record);
void block_buffer_flush(struct block_buffer *buffer);

#endif
