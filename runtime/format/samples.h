/* The records of sampling, types 32 to 63. Unlike the others they are read in order.
 *
 * A raw stream has processes, their mappings and copies of their stacks. Unwinding turns it into
 * locations and stacks, which need no binaries. `perfregion run` stores only those, in one file for
 * all its processes; a process with no launcher stores its raw stream. Threads and losses are in
 * both. Times are CLOCK_MONOTONIC. */
#ifndef PERFREGION_FORMAT_SAMPLES_H
#define PERFREGION_FORMAT_SAMPLES_H

#include "format/records.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#define SAMPLES_FILE_KIND ".samples"
#define SAMPLES_VDSO_PATH "[vdso]"

enum sample_record_type {
    RECORD_SAMPLED_THREAD = 32,
    RECORD_SAMPLE_LOSS = 33,
    RECORD_ADDRESS_SPACE = 34,
    RECORD_MAPPING = 35,
    RECORD_RAW_SAMPLE = 36,
    RECORD_DRAINED = 37,
    RECORD_LOCATION = 38,
    RECORD_STACK = 39,
    RECORD_WAIT = 40,
    RECORD_SLEEP = 41,
    RECORD_WAITS_END = 42,
    RECORD_PREEMPTION = 43,
    RECORD_BUILD_ID = 44,
    RECORD_LAST_OF_SAMPLING = 63
};

static inline bool record_is_raw(const struct record_header *record) {
    return record->type >= RECORD_ADDRESS_SPACE && record->type <= RECORD_DRAINED;
}

enum {
    SAMPLE_MAX_REGISTERS = 33,
    SAMPLE_MAX_STACK_BYTES = 32768,
    SAMPLE_MAX_DEPTH = 1024, /* locations in a stack */
    SAMPLE_MAX_INLINED = 64, /* frames in a location */
    SAMPLE_MAX_BUILD_ID = 20
};

/* What samples are counted by. */
struct sample_label {
    uint64_t process_nonce;
    uint32_t thread, node;
    uint32_t period_ns;
    uint32_t flags;
};

enum sample_flag {
    SAMPLE_IN_KERNEL = 1,
    SAMPLE_CUT = 2,            /* the outermost callers are unknown */
    SAMPLE_BLOCKED = 4,        /* the thread was asleep */
    SAMPLE_RUNQUEUE = 8,       /* it was ready, and had no CPU */
    SAMPLE_FEW_REGISTERS = 16, /* only the stack pointer and the program counter were known */
    SAMPLE_WAITING = SAMPLE_BLOCKED | SAMPLE_RUNQUEUE
};

/* Takes a stream of records. A record lasts only for the call. */
struct record_sink {
    void (*take)(void *context, const struct record_header *record);
    void *context;
};

/* A thread without this record was not sampled, for a cause unknown.
 * Tail: why it was not sampled; empty if it was. */
struct sampled_thread_record {
    struct record_header header;
    uint64_t process_nonce;
    uint32_t thread;
    uint32_t user_only; /* time in the kernel gave no samples */
    uint32_t period_ns, reserved;
};

enum sample_loss {
    SAMPLE_LOSS_SAMPLES,   /* a ring or a log was full */
    SAMPLE_LOSS_MAPPINGS,  /* loads of libraries that were missed */
    SAMPLE_LOSS_THROTTLES, /* times the kernel paused sampling */
    SAMPLE_LOSS_KINDS
};

/* These add up. */
struct sample_loss_record {
    struct record_header header;
    uint32_t kind, reserved;
    uint64_t count;
};

/* From here on, `pid` is a process that has no mappings yet. */
struct address_space_record {
    struct record_header header;
    uint64_t process_nonce;
    int32_t pid;
    uint32_t machine; /* as in an ELF header */
};

/* Tells a file from one that later took its path. All zero if it was gone already. */
struct file_identity {
    uint64_t inode, size, modified_ns; /* count only where there is no build id */
    uint32_t build_id_size;
    uint8_t build_id[SAMPLE_MAX_BUILD_ID];
};

#define FILE_STATUS_SIZE offsetof(struct file_identity, build_id_size)

/* Executable memory, from `time` (0 if it was there from the start) until a later mapping takes its
 * place. Tail: path. */
struct mapping_record {
    struct record_header header;
    int32_t pid;
    uint32_t reserved;
    uint64_t time, start, length, offset;
    struct file_identity identity;
};

/* Since 1.2. The build id of a file that earlier mappings know only by its status. */
struct build_id_record {
    struct record_header header;
    struct file_identity identity;
};

/* Tail: `stack_size` bytes from the stack pointer up. */
struct raw_sample_record {
    struct record_header header;
    struct sample_label label;
    int32_t pid;
    uint32_t stack_size;
    uint64_t time;
    uint64_t registers[SAMPLE_MAX_REGISTERS]; /* in perf's order; zero if the kernel had none */
};

/* No later sample is older than `time`, so mappings replaced before then can be forgotten. */
struct drained_record {
    struct record_header header;
    uint64_t time;
};

enum location_flag {
    LOCATION_FILE_CHANGED = 1 /* no symbols, because the binary was replaced or removed */
};

/* An address in a binary, and the part of the binary that was mapped around it. Addresses are
 * those of the file's own program headers, or offsets if it could not be read.
 * Tail: a uint32_t line for each frame, innermost first; the binary's path and build id in hex;
 * then each frame's name, linker symbol and source file. */
struct location_record {
    struct record_header header;
    uint32_t id; /* 1, 2, 3... in each file */
    uint16_t frame_count, flags;
    uint64_t address;
    uint64_t start, limit, offset;
    /* Since 1.2, for source.h: */
    uint64_t built_ns;    /* the binary's time */
    uint32_t line_digest; /* of the text at its innermost frame in the user's code, or 0 */
    uint32_t reserved;
};

/* Tail: `depth` location ids, each a uint32_t, innermost first. */
struct stack_record {
    struct record_header header;
    struct sample_label label;
    uint64_t count;
    uint32_t depth, reserved;
};

enum wait_kind {
    WAIT_OTHER,
    WAIT_LOCK,
    WAIT_CONDITION,
    WAIT_JOIN,
    WAIT_IO,
    WAIT_SLEEP,
    WAIT_KINDS
};

enum wait_flag {
    WAIT_UNENDED = 1, /* it still went on when measuring ended */
    WAIT_STUCK = 2    /* and it had when that began; `label` may name no thread */
};

enum { WAIT_MAX_DEPTH = 48 };

/* Since 1.2. The sleeps of a thread in a node, at one stack, for one thing, with one holder.
 * Tail: the location ids of its stack and then of the holder's, as in a stack_record; and what it
 * waited on, which may be empty. */
struct wait_record {
    struct record_header header;
    struct sample_label label;
    uint32_t id; /* 1, 2, 3... in each file */
    uint16_t kind, flags;
    int32_t pid, tid;                    /* only with a flag */
    int32_t holder_tid;                  /* 0 if unknown */
    uint32_t holder_thread, holder_node; /* 0 if it was in no region */
    uint16_t depth, holder_depth;
    uint64_t ns;
    uint64_t longest_ns, longest_at; /* one sleep, and a time during it */
};

/* Since 1.2. One sleep that was seen, after its wait_record.
 * Tail: the tag of the holder's call, or nothing. */
struct sleep_record {
    struct record_header header;
    uint32_t wait, reserved;
    uint64_t start, ns;
};

/* Since 1.2. Waits were sampled. */
struct waits_end_record {
    struct record_header header;
    uint64_t shortest_kept_ns; /* sleeps below this may have no record of their own */
    uint32_t was_denied;       /* a look at a sleeping thread */
    uint32_t reserved;
};

/* Since 1.2. For so much of a thread's CPU time, how long others kept it from running on. These add
 * up. */
struct preemption_record {
    struct record_header header;
    uint64_t process_nonce;
    uint32_t thread, reserved;
    uint64_t cpu_ns, preempted_ns;
};

struct record_header sample_record_header(enum sample_record_type type, size_t fixed_size,
                                          size_t tail_size);

/* Emits a record for each count that is not 0, and clears it. */
void emit_sample_losses(struct record_sink sink, uint64_t losses[SAMPLE_LOSS_KINDS]);

/* The ways to a mapped file, of which the later ones work after it has been replaced or removed,
 * for as long as the process lives: by its path, as the program, and with more rights as any
 * mapping. */
enum { MAPPING_ROUTES = 3, MAPPING_ROUTE_SIZE = 80 };
const char *mapping_route(const struct mapping_record *mapping, const char *path, int route,
                          char room[static MAPPING_ROUTE_SIZE]);

/* A file's time, as a mapping_record has it. */
static inline uint64_t modified_ns(const struct stat *status) {
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
}

#endif
