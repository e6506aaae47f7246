#include "format/writer.h"

#include "base/descriptor.h"
#include "base/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static uint64_t mix(uint64_t sum, uint64_t word) {
    sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return sum ^ (sum >> 32);
}

/* Four lanes, so that the multiplications overlap. */
uint64_t format_checksum(const void *records, size_t size) {
    uint64_t lanes[4] = {1, 2, 3, 4};
    const char *at = records, *end = at + size;
    for (; end - at >= 32; at += 32) {
        uint64_t words[4];
        memcpy(words, at, sizeof words);
        lanes[0] = mix(lanes[0], words[0]);
        lanes[1] = mix(lanes[1], words[1]);
        lanes[2] = mix(lanes[2], words[2]);
        lanes[3] = mix(lanes[3], words[3]);
    }
    uint64_t sum = mix(mix(mix(mix(size, lanes[0]), lanes[1]), lanes[2]), lanes[3]);
    for (; end - at >= 8; at += 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        sum = mix(sum, word);
    }
    return sum;
}

size_t record_strings_size(const char *const *strings) {
    size_t size = 0;
    for (; *strings; strings++)
        size += strlen(*strings) + 1;
    return size;
}

void record_put_strings(struct record_header *record, const char *const *strings) {
    char *at = (char *)record + record->fixed_size;
    memset(at, 0, record->size - record->fixed_size);
    for (; *strings; strings++)
        at = stpcpy(at, *strings) + 1;
}

struct record_header record_header_with_strings(const struct record_header *record,
                                                const char *const *strings) {
    return record_header(record->type, record->fixed_size, record_strings_size(strings));
}

void record_copy_with_strings(struct record_header *copy, const struct record_header *record,
                              const char *const *strings) {
    memcpy(copy + 1, record + 1, record->fixed_size - sizeof *record);
    record_put_strings(copy, strings);
}

void format_file_name(char name[FORMAT_FILE_NAME_SIZE], int pid, uint64_t nonce, const char *kind) {
    char host[IDENTITY_HOST_SIZE];
    identity_host(host);
    identity_make_file_safe(host);
    snprintf(name, FORMAT_FILE_NAME_SIZE, "%s-%d-%016" PRIx64 "%.16s" FORMAT_SUFFIX, host, pid,
             nonce, kind);
}

int format_create_file(int directory, const char *name, uint64_t process_nonce) {
    int file = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    if (file >= 0)
        fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    if (file < 0 || format_write_header(file, process_nonce))
        return file;
    int cause = errno;
    close(file);
    unlinkat(directory, name, 0);
    errno = cause;
    return -1;
}

bool format_write_header(int file, uint64_t process_nonce) {
    struct file_header header = {.byte_order = FORMAT_BYTE_ORDER,
                                 .major = FORMAT_MAJOR,
                                 .minor = FORMAT_MINOR,
                                 .size = sizeof header,
                                 .process_nonce = process_nonce};
    memcpy(header.magic, FORMAT_MAGIC, sizeof header.magic);
    return write_fully(file, &header, sizeof header);
}

bool format_write_block(int file, const void *records, size_t size) {
    struct block_header header = {FORMAT_BLOCK_MAGIC, (uint32_t)size,
                                  format_checksum(records, size)};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)records, size}};
    return write_parts_fully(file, parts, 2);
}
