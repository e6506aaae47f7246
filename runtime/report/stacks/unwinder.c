#include "report/stacks/unwinder.h"

#include "report/read/reader.h"
#include "report/stacks/address_space.h"
#include "report/stacks/call_site.h"
#include "report/stacks/step.h"
#include "report/stacks/unwinder_state.h"

#include <limits.h>
#include <string.h>

struct unwinder *unwinder_create(struct quota *quota) {
    struct unwinder *unwinder = calloc(1, sizeof *unwinder);
    if (unwinder)
        unwinder->sources.pool.quota = unwinder->pool.quota = quota;
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder) {
    if (!unwinder)
        return;
    for (size_t i = 0; i < unwinder->addresses.count; i++)
        free(unwinder->addresses.items[i]->rules);
    for (size_t i = 0; i < unwinder->opened_files.count; i++)
        binary_close(&unwinder->opened_files.items[i]->binary);
    pool_clear(&unwinder->sources.pool);
    pool_clear(&unwinder->pool);
    free(unwinder);
}

void unwinder_use_identities(struct unwinder *unwinder, const struct map *by_status) {
    unwinder->identities_by_status = *by_status;
}

static struct address_space *space_of(const struct unwinder *unwinder, int32_t pid) {
    return map_get(&unwinder->spaces_by_pid, &pid, sizeof pid);
}

uint64_t unwinder_process_of(const struct unwinder *unwinder, int32_t pid) {
    const struct address_space *space = space_of(unwinder, pid);
    return space ? space->process_nonce : 0;
}

static void take_address_space(struct unwinder *unwinder,
                               const struct address_space_record *record) {
    struct address_space *space = map_object(&unwinder->pool, &unwinder->spaces_by_pid,
                                             &record->pid, sizeof record->pid, sizeof *space);
    unwinder->drained_time = 0; /* the next file may be of another machine */
    space->process_nonce = record->process_nonce;
    space->machine = record->machine;
    space->mappings.count = 0;
}

static struct mapped_file *file_of(struct unwinder *unwinder, const struct file_identity *identity,
                                   const char *path) {
    const struct file_identity *whole =
        map_get(&unwinder->identities_by_status, identity, FILE_STATUS_SIZE);
    identity = whole && !identity->build_id_size ? whole : identity;
    struct {
        struct file_identity identity;
        char path[PATH_MAX];
    } key = {.identity = *identity};
    if (identity->build_id_size)
        key.identity.inode = key.identity.size = key.identity.modified_ns = 0;
    size_t length = strnlen(path, sizeof key.path);
    memcpy(key.path, path, length);
    struct mapped_file *file = map_object(&unwinder->pool, &unwinder->files_by_identity, &key,
                                          sizeof key.identity + length, sizeof *file);
    if (!file->path) {
        file->identity = key.identity;
        file->path = pool_string(&unwinder->pool, path);
    }
    return file;
}

static bool names_a_file(const char *path) {
    return (path[0] == '/' && path[1] != '/') || strcmp(path, SAMPLES_VDSO_PATH) == 0;
}

static void take_mapping(struct unwinder *unwinder, const struct mapping_record *record) {
    struct address_space *space = space_of(unwinder, record->pid);
    const char *path;
    if (!space || !record_strings(&record->header, &path, 1) ||
        record->identity.build_id_size > SAMPLE_MAX_BUILD_ID)
        return;
    struct mapping mapping = {record->time, record->start, record->length, record->offset,
                              names_a_file(path) ? file_of(unwinder, &record->identity, path)
                                                 : NULL};
    if (mapping.file)
        mapping.file->seen_at = *record;
    if (!address_space_add(space, &unwinder->pool, mapping, unwinder->drained_time))
        unwinder->losses[SAMPLE_LOSS_MAPPINGS]++;
}

void unwinder_open_file(struct unwinder *unwinder, struct mapped_file *file) {
    if (file->opened)
        return;
    ARRAY_PUSH(&unwinder->pool, unwinder->opened_files, file);
    for (int route = 0; !route || (file->binary.changed && route < MAPPING_ROUTES); route++) {
        char room[MAPPING_ROUTE_SIZE];
        binary_open(&file->binary, file->path,
                    mapping_route(&file->seen_at, file->path, route, room), &file->identity);
    }
    file->opened = true;
}

/* All addresses that are in no file are one. */
static struct code_address *code_address_of(struct unwinder *unwinder,
                                            const struct mapping *mapping, uint64_t pc) {
    struct code_address found = {0};
    if (mapping) {
        unwinder_open_file(unwinder, mapping->file);
        found.file = mapping->file;
        found.record.offset = mapping->offset;
        found.record.start =
            mapping->offset + binary_address_shift(&found.file->binary, mapping->offset);
        found.record.limit = found.record.start + mapping->length;
        found.record.address = found.record.start + (pc - mapping->start);
    }
    const uint64_t key[] = {(uintptr_t)found.file, found.record.address};
    struct code_address *address =
        map_object(&unwinder->pool, &unwinder->addresses_by_file, key, sizeof key, sizeof *address);
    if (address->record.id)
        return address;
    ARRAY_PUSH(&unwinder->pool, unwinder->addresses, address);
    *address = found;
    address->record.id = (uint32_t)unwinder->addresses.count;
    if (found.file)
        address->rules = binary_unwind_rules(&found.file->binary, found.record.address);
    return address;
}

static enum step_result step_from(struct cursor *cursor, const struct code_address *address) {
    if (address->rules)
        return cursor_step(cursor, address->rules);
    if (address->file && binary_has_stub_at(&address->file->binary, address->record.address))
        return cursor_step_from_stub(cursor);
    return STEP_FAILED;
}

struct stack_walk {
    struct unwinder *unwinder;
    const struct address_space *space;
    uint64_t time;
    uint32_t *locations;
    size_t depth;
    struct cursor cursor;
    const struct code_address *outermost; /* so far */
};

/* Whether it gets to a frame that says that it is the outermost. */
static bool walk_on(struct stack_walk *walk) {
    enum step_result step = STEP_TO_CALLER;
    while (step == STEP_TO_CALLER && walk->depth < SAMPLE_MAX_DEPTH) {
        uint64_t pc = walk->cursor.pc - walk->cursor.after_call;
        const struct mapping *mapping = address_space_find(walk->space, pc, walk->time);
        walk->outermost =
            mapping || !walk->depth ? code_address_of(walk->unwinder, mapping, pc) : NULL;
        if (!walk->outermost)
            return false;
        walk->locations[walk->depth++] = walk->outermost->record.id;
        step = step_from(&walk->cursor, walk->outermost);
    }
    return step == STEP_OUTERMOST;
}

/* Whether the cursor is just after a call of that kind which could have led to the callee. */
static bool could_have_called(const struct stack_walk *walk, const struct code_address *callee,
                              enum call_site wanted) {
    const struct mapping *mapping = address_space_find(walk->space, walk->cursor.pc, walk->time);
    if (!mapping)
        return false;
    unwinder_open_file(walk->unwinder, mapping->file);
    const struct binary *binary = &mapping->file->binary;
    const uint64_t offset = mapping->offset + (walk->cursor.pc - mapping->start);
    const uint64_t address = offset + binary_address_shift(binary, mapping->offset);
    uint64_t target;
    return call_site_before(binary, offset, address, &target) == wanted &&
           (wanted == UNNAMED_CALL ||
            (mapping->file == callee->file &&
             target == binary_function_start(binary, callee->record.address)));
}

/* The walk is stuck in a function that keeps its frame in a register, which was not sampled. The
 * frame is taken to end at a return address that fits, if the walk from there is whole. */
static bool search_for_frame(struct stack_walk *walk, enum call_site wanted) {
    for (size_t word = 0;; word++) {
        struct stack_walk trial = *walk;
        if (!cursor_assume_frame(&trial.cursor, word))
            return false;
        if (could_have_called(&trial, walk->outermost, wanted) && walk_on(&trial)) {
            *walk = trial;
            return true;
        }
    }
}

/* Returns the depth, and marks the stack as cut unless it is whole. */
static size_t walk(struct unwinder *unwinder, const struct raw_sample_record *sample,
                   struct stack_key *stack) {
    struct stack_walk walk = {unwinder, space_of(unwinder, sample->pid), sample->time,
                              .locations = stack->locations};
    bool is_whole =
        walk.space && cursor_start(&walk.cursor, walk.space->machine, sample) && walk_on(&walk);
    if (!is_whole && walk.outermost && walk.outermost->rules &&
        cursor_lacks_frame_pointer(&walk.cursor))
        is_whole = search_for_frame(&walk, DIRECT_CALL) || search_for_frame(&walk, UNNAMED_CALL);
    stack->label.flags &= ~(uint32_t)SAMPLE_FEW_REGISTERS;
    stack->label.flags |= is_whole ? 0 : SAMPLE_CUT;
    return walk.depth;
}

struct counting {
    struct unwinder *unwinder;
    const struct raw_sample_record *sample;
    uint32_t flags;
    uint64_t *count;
};

static bool find_count(void *context) {
    struct counting *counting = context;
    struct unwinder *unwinder = counting->unwinder;
    struct stack_key stack;
    stack.label = counting->sample->label;
    stack.label.flags = counting->flags;
    size_t size =
        sizeof stack.label + walk(unwinder, counting->sample, &stack) * sizeof *stack.locations;
    counting->count =
        map_object(&unwinder->pool, &unwinder->stacks, &stack, size, sizeof(uint64_t));
    return true;
}

uint64_t *unwinder_count_of(struct unwinder *unwinder, const struct raw_sample_record *sample,
                            uint32_t flags) {
    struct counting counting = {unwinder, sample, flags, &unwinder->losses[SAMPLE_LOSS_SAMPLES]};
    if (sample->stack_size <= record_tail_size(&sample->header))
        quota_try(find_count, &counting, NULL);
    return counting.count;
}

struct walking {
    struct unwinder *unwinder;
    const struct raw_sample_record *sample;
    struct stack_key stack;
    size_t depth;
};

static bool walk_only(void *context) {
    struct walking *walking = context;
    walking->depth = walk(walking->unwinder, walking->sample, &walking->stack);
    return true;
}

size_t unwinder_walk(struct unwinder *unwinder, const struct raw_sample_record *sample,
                     uint32_t *locations, size_t room) {
    struct walking walking = {unwinder, sample, .stack.label = sample->label};
    quota_try(walk_only, &walking, NULL);
    const size_t depth = walking.depth < room ? walking.depth : room;
    memcpy(locations, walking.stack.locations, depth * sizeof *locations);
    return depth;
}

static void take_sample(struct unwinder *unwinder, const struct raw_sample_record *sample) {
    ++*unwinder_count_of(unwinder, sample, sample->label.flags);
}

struct layout_change {
    struct unwinder *unwinder;
    const struct record_header *record;
};

static bool change_layout(void *context) {
    const struct layout_change *change = context;
    if (change->record->type == RECORD_MAPPING)
        take_mapping(change->unwinder, (const void *)change->record);
    else
        take_address_space(change->unwinder, (const void *)change->record);
    return true;
}

void unwinder_take(struct unwinder *unwinder, const struct record_header *record) {
    if ((record->type == RECORD_ADDRESS_SPACE || record->type == RECORD_MAPPING) &&
        record_is_whole(record))
        unwinder->losses[SAMPLE_LOSS_MAPPINGS] +=
            !quota_try(change_layout, &(struct layout_change){unwinder, record}, NULL);
    else if (record->type == RECORD_RAW_SAMPLE && RECORD_AS(struct raw_sample_record, record))
        take_sample(unwinder, (const void *)record);
    else if (record->type == RECORD_DRAINED && RECORD_AS(struct drained_record, record))
        unwinder->drained_time = ((const struct drained_record *)record)->time;
}
