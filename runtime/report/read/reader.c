#include "report/read/reader.h"

#include "format/samples.h"
#include "format/writer.h"
#include "report/util/array.h"
#include "report/util/progress.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { ALIGNMENT = 8, LARGEST_WINDOW = 2 * FORMAT_MAX_BLOCK };

/* A window on the file. Reading, unlike mapping, survives a file that shrinks. */
struct window {
    int file;
    uint64_t file_size;
    char *bytes;
    size_t capacity, filled;
    uint64_t start;
    int os_errno;
};

static size_t read_at(int file, void *bytes, size_t size, uint64_t offset, int *os_errno) {
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(file, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            *os_errno = errno;
        if (got <= 0)
            break;
        done += (size_t)got;
    }
    return done;
}

static bool refuse(int cause) {
    errno = cause;
    return false;
}

bool read_file_header(int file, struct file_header *header) {
    int ignored;
    if (read_at(file, header, sizeof *header, 0, &ignored) < sizeof *header ||
        memcmp(header->magic, FORMAT_MAGIC, sizeof header->magic) != 0)
        return refuse(EBADMSG);
    if (header->byte_order == __builtin_bswap32(FORMAT_BYTE_ORDER))
        return refuse(EILSEQ);
    if (header->byte_order != FORMAT_BYTE_ORDER || header->major == 0)
        return refuse(EBADMSG);
    if (header->major > FORMAT_MAJOR || header->required_features)
        return refuse(EPROTONOSUPPORT);
    return (header->size >= sizeof *header && header->size % ALIGNMENT == 0) || refuse(EBADMSG);
}

/* These bytes of the file, or NULL if it ends before them. Offsets only ever rise. */
static const void *window_view(struct window *window, uint64_t offset, size_t size) {
    if (offset + size > window->file_size)
        return NULL;
    uint64_t end = window->start + window->filled;
    if (offset + size > end) {
        size_t kept = offset < end ? (size_t)(end - offset) : 0;
        memmove(window->bytes, window->bytes + window->filled - kept, kept);
        window->start = offset;
        window->filled = kept + read_at(window->file, window->bytes + kept, window->capacity - kept,
                                        offset + kept, &window->os_errno);
        if (window->filled < size)
            return NULL;
    }
    return window->bytes + (offset - window->start);
}

static bool is_plausible(const struct block_header *block) {
    return block->magic == FORMAT_BLOCK_MAGIC && block->size <= FORMAT_MAX_BLOCK &&
           block->size % ALIGNMENT == 0;
}

static bool record_fits(const struct record_header *record, size_t room) {
    return record->size <= room && record->size % ALIGNMENT == 0 &&
           record->fixed_size >= sizeof *record && record->fixed_size <= record->size;
}

void visit_records(const void *records, size_t size, record_visitor *visit, void *context,
                   struct read_result *result) {
    const char *at = records, *end = at + size;
    while (at < end && !result->stopped) {
        const struct record_header *record = (const void *)at;
        if (!record_fits(record, (size_t)(end - at))) {
            result->damaged = true;
            return;
        }
        result->stopped = !visit(context, record);
        at += record->size;
    }
}

/* After damage it looks for the next block's magic. No byte is summed twice, so no content can
 * make it slower than linear. */
static void visit_blocks(struct window *window, uint64_t offset, struct progress *progress,
                         record_visitor *visit, void *context, struct read_result *result) {
    while (offset != window->file_size && !result->stopped) {
        const struct block_header *block = window_view(window, offset, sizeof *block);
        if (block && !is_plausible(block)) {
            result->damaged = true;
            offset += ALIGNMENT;
            continue;
        }
        block = block ? window_view(window, offset, sizeof *block + block->size) : NULL;
        if (!block) {
            result->cut = true;
            return;
        }
        if (format_checksum(block + 1, block->size) == block->checksum)
            visit_records(block + 1, block->size, visit, context, result);
        else
            result->damaged = true;
        offset += sizeof *block + block->size;
        progress_advance(progress, sizeof *block + block->size);
    }
}

struct read_result read_records(int file, uint64_t size, struct quota *quota,
                                struct progress *progress, record_visitor *visit, void *context) {
    struct file_header header;
    if (!read_file_header(file, &header))
        return (struct read_result){.damaged = true};
    struct pool pool = {.quota = quota};
    struct window window = {.file = file, .file_size = size};
    window.capacity = size < LARGEST_WINDOW ? (size_t)size : LARGEST_WINDOW;
    window.bytes = pool_alloc(&pool, window.capacity);
    struct read_result result = {0};
    visit_blocks(&window, header.size, progress, visit, context, &result);
    result.os_errno = window.os_errno;
    pool_clear(&pool);
    return result;
}

/* The `fixed_size` that each type had at first. A new type adds its own; none ever changes. */
static const uint16_t first_sizes[] = {
    [RECORD_RUN] = 40,         [RECORD_PROCESS] = 112,      [RECORD_CLOCK] = 32,
    [RECORD_END] = 24,         [RECORD_EVENT] = 24,         [RECORD_REGION] = 16,
    [RECORD_SITE] = 16,        [RECORD_THREAD] = 112,       [RECORD_NODE] = 88,
    [RECORD_HISTOGRAM] = 280,  [RECORD_TRACE] = 16,         [RECORD_SAMPLED_THREAD] = 32,
    [RECORD_SAMPLE_LOSS] = 24, [RECORD_ADDRESS_SPACE] = 24, [RECORD_MAPPING] = 96,
    [RECORD_RAW_SAMPLE] = 312, [RECORD_DRAINED] = 16,       [RECORD_LOCATION] = 48,
    [RECORD_STACK] = 48,       [RECORD_SLOWEST] = 24,       [RECORD_TAGS] = 1296,
    [RECORD_WORK] = 64,        [RECORD_PATTERN] = 16,       [RECORD_SWITCHED_OFF] = 16,
    [RECORD_INTERVAL] = 96,    [RECORD_HEAP] = 56,          [RECORD_WAIT] = 88,
    [RECORD_SLEEP] = 32,       [RECORD_WAITS_END] = 24,     [RECORD_PREEMPTION] = 40,
    [RECORD_BUILD_ID] = 56,
};

bool record_is_whole(const struct record_header *record) {
    return record->type < COUNT_OF(first_sizes) && first_sizes[record->type] &&
           record->fixed_size >= first_sizes[record->type];
}

bool split_strings(const char *bytes, size_t size, const char **strings, size_t count) {
    const char *end = bytes + size;
    for (size_t i = 0; i < count; i++) {
        const char *nul = memchr(bytes, '\0', (size_t)(end - bytes));
        if (!nul)
            return false;
        strings[i] = bytes;
        bytes = nul + 1;
    }
    return true;
}

bool record_strings(const struct record_header *record, const char **strings, size_t count) {
    return record_strings_after(record, 0, strings, count);
}

bool record_strings_after(const struct record_header *record, size_t skipped, const char **strings,
                          size_t count) {
    return skipped <= record_tail_size(record) &&
           split_strings((const char *)record_tail(record) + skipped,
                         record_tail_size(record) - skipped, strings, count);
}
