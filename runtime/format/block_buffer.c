#include "format/block_buffer.h"

#include "format/writer.h"

#include <errno.h>
#include <string.h>

void block_buffer_take(void *buffer, const struct record_header *record) {
    struct block_buffer *block = buffer;
    if (record->size > sizeof block->records - block->used)
        block_buffer_flush(block);
    memcpy(block->records + block->used, record, record->size);
    block->used += record->size;
}

void block_buffer_flush(struct block_buffer *buffer) {
    if (buffer->used && !buffer->error &&
        !format_write_block(buffer->file, buffer->records, buffer->used))
        buffer->error = errno;
    buffer->used = 0;
}
