#include "collectors/sampling/mappings.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

struct kernel_mapping {
    struct perf_event_header header;
    int32_t pid, tid;
    uint64_t start, length, offset, device, inode, generation;
    uint32_t protection, flags;
};

static void set_build_id(struct file_identity *identity, const void *build_id, size_t size) {
    if (size > sizeof identity->build_id)
        return;
    identity->build_id_size = (uint32_t)size;
    memcpy(identity->build_id, build_id, size);
}

static void search_notes(struct file_identity *identity, const char *notes, size_t size) {
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        ElfW(Nhdr) note;
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note, content = name + (((size_t)note.n_namesz + 3) & ~(size_t)3);
        at = content + (((size_t)note.n_descsz + 3) & ~(size_t)3);
        if (at <= size && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(notes + name, "GNU", sizeof "GNU") == 0)
            set_build_id(identity, notes + content, note.n_descsz);
    }
}

/* Linkers put the build id in a file's first page, for core dumps to catch. */
static void search_first_page(struct file_identity *identity, const char *page, size_t size) {
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)page;
    if (size < sizeof *header || memcmp(page, ELFMAG, SELFMAG) != 0 || header->e_phoff > size)
        return;
    ElfW(Phdr) segment;
    size_t at = header->e_phoff;
    for (int i = 0; i < header->e_phnum && at + sizeof segment <= size; i++, at += sizeof segment) {
        memcpy(&segment, page + at, sizeof segment);
        if (segment.p_type == PT_NOTE && segment.p_offset <= size &&
            segment.p_filesz <= size - segment.p_offset)
            search_notes(identity, page + segment.p_offset, segment.p_filesz);
    }
}

static struct file_identity identity_of(const struct stat *status) {
    return (struct file_identity){.inode = status->st_ino,
                                  .size = (uint64_t)status->st_size,
                                  .modified_ns = modified_ns(status)};
}

/* False if the path no longer names the file that was mapped. */
static bool identify_by_status(struct mapping_buffers *buffers, const char *path, uint64_t inode) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_ino != inode)
        return false;
    buffers->record.identity = identity_of(&status);
    return true;
}

static void read_build_id(struct mapping_buffers *buffers, int file) {
    ssize_t size = read(file, buffers->first_page, sizeof buffers->first_page);
    search_first_page(&buffers->record.identity, buffers->first_page, size > 0 ? (size_t)size : 0);
    close(file);
}

static void identify(struct mapping_buffers *buffers, uint64_t inode) {
    struct file_identity *identity = &buffers->record.identity;
    const char *vdso = (const char *)getauxval(AT_SYSINFO_EHDR);
    if (vdso && strcmp(buffers->path, SAMPLES_VDSO_PATH) == 0)
        search_first_page(identity, vdso, sizeof buffers->first_page);
    int file = -1;
    for (int route = 0; inode && file < 0 && route < MAPPING_ROUTES; route++) {
        char room[MAPPING_ROUTE_SIZE];
        const char *path = mapping_route(&buffers->record, buffers->path, route, room);
        if (identify_by_status(buffers, path, inode))
            file = open(path, O_RDONLY | O_CLOEXEC);
    }
    if (file >= 0)
        read_build_id(buffers, file);
}

static void reach_into_namespace(struct mapping_buffers *buffers) {
    char root[32];
    const size_t added = (size_t)snprintf(root, sizeof root, "/proc/%d/root", buffers->root_of);
    const size_t length = strnlen(buffers->path, PATH_MAX);
    if (!buffers->root_of || buffers->path[0] != '/' || buffers->path[1] == '/' ||
        added + length >= PATH_MAX)
        return;
    memmove(buffers->path + added, buffers->path, length + 1);
    memcpy(buffers->path, root, added);
}

static void finish_record(struct mapping_buffers *buffers) {
    size_t length = strnlen(buffers->path, PATH_MAX - 1);
    memset(buffers->path + length, 0, 8);
    buffers->record.header =
        sample_record_header(RECORD_MAPPING, sizeof buffers->record, length + 1);
}

static void copy_path(char *path, const char *escaped) {
    const char *end = path + PATH_MAX - 1;
    for (; *escaped && path < end; path++) {
        bool newline = strncmp(escaped, "\\012", 4) == 0;
        *path = newline ? '\n' : *escaped;
        escaped += newline ? 4 : 1;
    }
    *path = '\0';
}

static void drop_word_of_deletion(char *path) {
    static const char word[] = " (deleted)";
    const size_t length = strlen(path);
    if (length > strlen(word) && strcmp(path + length - strlen(word), word) == 0 &&
        access(path, F_OK) != 0)
        path[length - strlen(word)] = '\0';
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH. False unless it is executable. */
static bool parse_line(struct mapping_buffers *buffers, char *at) {
    struct mapping_record *record = &buffers->record;
    record->start = strtoull(at, &at, 16);
    record->length = strtoull(at + 1, &at, 16) - record->start;
    if (at[3] != 'x')
        return false;
    record->offset = strtoull(at + 5, &at, 16);
    uint64_t inode = strtoull(strchrnul(at + 1, ' '), &at, 10);
    copy_path(buffers->path, at + strspn(at, " "));
    drop_word_of_deletion(buffers->path);
    reach_into_namespace(buffers);
    record->identity = (struct file_identity){0};
    identify(buffers, inode);
    finish_record(buffers);
    return true;
}

bool mappings_snapshot(struct mapping_buffers *buffers, uint64_t process_nonce, pid_t pid,
                       pid_t tid, struct record_sink sink) {
    struct address_space_record space = {
        sample_record_header(RECORD_ADDRESS_SPACE, sizeof space, 0), process_nonce, pid,
        SAMPLE_MACHINE};
    sink.take(sink.context, &space.header);
    buffers->record = (struct mapping_record){.pid = pid};

    char *lines = buffers->lines;
    if (pid == getpid())
        snprintf(lines, sizeof buffers->lines, "/proc/thread-self/maps");
    else
        snprintf(lines, sizeof buffers->lines, "/proc/%d/maps", tid);
    int maps = open(lines, O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return false;
    size_t kept = 0;
    for (ssize_t size; (size = read(maps, lines + kept, sizeof buffers->lines - kept)) > 0;) {
        char *line = lines, *end = lines + kept + size;
        for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
            *newline = '\0';
            if (parse_line(buffers, line))
                sink.take(sink.context, &buffers->record.header);
        }
        kept = (size_t)(end - line);
        memmove(lines, line, kept);
    }
    close(maps);
    return true;
}

const struct mapping_record *mapping_from_ring(struct mapping_buffers *buffers,
                                               const struct sample_ring *ring, uint64_t position) {
    struct kernel_mapping mapping;
    uint64_t path = sample_ring_copy(ring, position, &mapping, sizeof mapping);
    struct mapping_record *record = &buffers->record;
    *record = (struct mapping_record){.pid = mapping.pid,
                                      .start = mapping.start,
                                      .length = mapping.length,
                                      .offset = mapping.offset};
    size_t rest = mapping.header.size - sizeof mapping;
    sample_ring_copy(ring, path, buffers->path, rest < PATH_MAX ? rest : PATH_MAX);
    sample_ring_copy(ring, path + rest - sizeof record->time, &record->time, sizeof record->time);
    reach_into_namespace(buffers);
    finish_record(buffers);
    /* A thread of ours that opens a file could take the number that the program counts on. */
    if (mapping.pid == getpid())
        identify_by_status(buffers, buffers->path, mapping.inode);
    else
        identify(buffers, mapping.inode);
    return record;
}

void unread_files_note(struct unread_files *files, const struct mapping_record *mapping) {
    const char *path = (const char *)(mapping + 1);
    const size_t size = strlen(path) + 1;
    if (!mapping->time || !mapping->identity.inode || size > sizeof files->paths - files->size)
        return;
    for (size_t at = 0; at < files->size; at += strlen(files->paths + at) + 1)
        if (strcmp(files->paths + at, path) == 0)
            return;
    memcpy(files->paths + files->size, path, size);
    files->size += size;
}

/* A file that has changed since has another status, and so matches no mapping. */
void unread_files_read(const struct unread_files *files, struct mapping_buffers *buffers,
                       struct record_sink sink) {
    for (size_t at = 0; at < files->size; at += strlen(files->paths + at) + 1) {
        struct stat status;
        const int file = open(files->paths + at, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (file < 0)
            continue;
        buffers->record.identity =
            fstat(file, &status) == 0 ? identity_of(&status) : (struct file_identity){0};
        read_build_id(buffers, file);
        const struct build_id_record record = {
            sample_record_header(RECORD_BUILD_ID, sizeof record, 0), buffers->record.identity};
        if (record.identity.inode && record.identity.build_id_size)
            sink.take(sink.context, &record.header);
    }
}
