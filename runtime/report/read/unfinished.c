#include "report/read/unfinished.h"

#include "base/clock.h"
#include "format/chunk.h"
#include "format/writer.h"
#include "report/read/directory.h"
#include "report/util/units.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_header(int file, off_t place, struct chunk *header) {
    return pread(file, header, sizeof *header, place) == sizeof *header;
}

static bool is_wanted(const struct chunk *header, enum chunk_kind kind) {
    return header->status != CHUNK_FREE && header->kind == kind &&
           header->used <= OPEN_FILE_STRIDE - sizeof *header;
}

/* A second look at the header shows a chunk that was written out and used again meanwhile. */
static bool visit_chunks(int file, enum chunk_kind kind, char *records, struct staging *staging) {
    struct read_result result = {0};
    struct chunk before, after;
    for (off_t place = OPEN_FILE_STRIDE; !result.stopped && read_header(file, place, &before);
         place += OPEN_FILE_STRIDE)
        if (is_wanted(&before, kind) &&
            pread(file, records, before.used, place + (off_t)sizeof before) == before.used &&
            read_header(file, place, &after) && is_wanted(&after, kind) &&
            after.used >= before.used)
            visit_records(records, before.used, staging_take, staging, &result);
    return !result.stopped;
}

static struct record_header **process_record_in(const struct staging *staging) {
    return staging->records[RECORD_PROCESS].count ? staging->records[RECORD_PROCESS].items : NULL;
}

bool stage_open_file(const struct profile *profile, struct profile_file *file,
                     struct staging *staging, struct unfinished *unfinished) {
    if (!profile->directory)
        return true;
    char name[NAME_MAX + sizeof OPEN_FILE_SUFFIX];
    snprintf(name, sizeof name, "%s" OPEN_FILE_SUFFIX, file->name);
    int open_file = open_profile_file(profile, name);
    struct file_header header;
    bool going = true;
    if (open_file >= 0 && read_file_header(open_file, &header)) {
        /* The log comes second, so that it names the region of every node. */
        char *records = pool_alloc(&staging->pool, OPEN_FILE_STRIDE);
        going = records && visit_chunks(open_file, CHUNK_STATE, records, staging) &&
                visit_chunks(open_file, CHUNK_LOG, records, staging);
        unfinished->process = process_record_in(staging) ? *process_record_in(staging) : NULL;
        unfinished->is_mapped = header.process_nonce != 0;
    }
    if (open_file >= 0)
        close(open_file);
    struct stat status;
    if (fstatat(profile->descriptor, file->name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        file->size = (uint64_t)status.st_size;
    unfinished->is_written |= file->is_written;
    return going;
}

static uint64_t later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

/* A call that is open may yet return. */
static void spare_open_calls(const struct staging *staging) {
    for (size_t i = 0; i < staging->records[RECORD_NODE].count; i++) {
        struct node_record *node = (void *)staging->records[RECORD_NODE].items[i];
        if (node->open_since)
            node->returns = node->calls;
    }
}

bool settle_unfinished(struct profile *profile, struct staging *staging,
                       const struct unfinished *unfinished) {
    if (staging->records[RECORD_END].count)
        return true;
    /* The one in the file is from the process's start. */
    if (unfinished->process)
        *process_record_in(staging) = unfinished->process;
    if (!unfinished->is_written || !process_record_in(staging))
        return true;
    struct end_record end = {record_header(RECORD_END, sizeof end, 0), .how = END_STILL_RUNNING};
    uint64_t realtime_ns = 0;
    for (size_t i = 0; i < staging->records[RECORD_CLOCK].count; i++) {
        const struct clock_record *clock = (void *)staging->records[RECORD_CLOCK].items[i];
        end.ticks = later(end.ticks, clock->ticks);
        realtime_ns = later(realtime_ns, clock->realtime_ns);
    }
    for (size_t i = 0; i < staging->records[RECORD_THREAD].count; i++)
        end.ticks =
            later(end.ticks,
                  ((struct thread_record *)staging->records[RECORD_THREAD].items[i])->last_edge);
    profile->live.processes++;
    if (!unfinished->is_mapped)
        profile->live.age_ns =
            later(profile->live.age_ns, subtract_capped(clock_realtime_ns(), realtime_ns));
    spare_open_calls(staging);
    return staging_take(staging, &end.header);
}
