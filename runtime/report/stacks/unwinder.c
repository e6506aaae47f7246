#include "report/stacks/unwinder.h"

#include "report/read/reader.h"
#include "report/stacks/address_space.h"
#include "report/stacks/step.h"
#include "report/stacks/unwinder_state.h"

#include <limits.h>
#include <string.h>

struct unwinder *unwinder_create(struct budget *budget) {
    struct unwinder *unwinder = calloc(1, sizeof *unwinder);
    if (unwinder)
        unwinder->pool.budget = budget;
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder) {
    if (!unwinder)
        return;
    for (size_t i = 0; i < unwinder->addresses.count; i++)
        free(unwinder->addresses.items[i]->rules);
    for (size_t i = 0; i < unwinder->opened_files.count; i++)
        binary_close(&unwinder->opened_files.items[i]->binary);
    pool_clear(&unwinder->pool);
    free(unwinder);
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
    if (!space)
        return;
    space->process_nonce = record->process_nonce;
    space->machine = record->machine;
    space->mappings.count = 0;
}

static struct mapped_file *file_of(struct unwinder *unwinder, const struct file_identity *identity,
                                   const char *path) {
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
    if (file && !file->path) {
        file->identity = key.identity;
        file->path = pool_string(&unwinder->pool, path);
    }
    return file && file->path ? file : NULL;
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
    if (!address_space_add(space, &unwinder->pool, mapping, unwinder->drained_time))
        unwinder->losses[SAMPLE_LOSS_MAPPINGS]++;
}

static bool open_file(struct unwinder *unwinder, struct mapped_file *file) {
    if (!file->opened && ARRAY_PUSH(&unwinder->pool, unwinder->opened_files, file)) {
        binary_open(&file->binary, file->path, &file->identity);
        file->opened = true;
    }
    return file->opened;
}

/* All addresses that are in no file are one. NULL for want of memory. */
static struct code_address *code_address_of(struct unwinder *unwinder,
                                            const struct mapping *mapping, uint64_t pc) {
    struct code_address found = {0};
    if (mapping) {
        if (!open_file(unwinder, mapping->file))
            return NULL;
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
    if (!address || address->record.id)
        return address;
    if (!ARRAY_PUSH(&unwinder->pool, unwinder->addresses, address))
        return NULL;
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

/* Returns the depth, and marks the stack as cut unless its outermost frame says that it is that. */
static size_t walk(struct unwinder *unwinder, const struct raw_sample_record *sample,
                   struct stack_key *stack) {
    const struct address_space *space = space_of(unwinder, sample->pid);
    struct cursor cursor;
    enum step_result step =
        space && cursor_start(&cursor, space->machine, sample) ? STEP_TO_CALLER : STEP_FAILED;
    size_t depth = 0;
    while (step == STEP_TO_CALLER && depth < SAMPLE_MAX_DEPTH) {
        uint64_t pc = cursor.pc - cursor.after_call;
        const struct mapping *mapping = address_space_find(space, pc, sample->time);
        struct code_address *address =
            mapping || !depth ? code_address_of(unwinder, mapping, pc) : NULL;
        if (address)
            stack->locations[depth++] = address->record.id;
        step = address ? step_from(&cursor, address) : STEP_FAILED;
    }
    if (step != STEP_OUTERMOST)
        stack->label.flags |= SAMPLE_CUT;
    return depth;
}

static void take_sample(struct unwinder *unwinder, const struct raw_sample_record *sample) {
    struct stack_key stack;
    stack.label = sample->label;
    uint64_t *count = NULL;
    if (sample->stack_size <= record_tail_size(&sample->header)) {
        size_t size = sizeof stack.label + walk(unwinder, sample, &stack) * sizeof *stack.locations;
        count = map_object(&unwinder->pool, &unwinder->stacks, &stack, size, sizeof *count);
    }
    ++*(count ? count : &unwinder->losses[SAMPLE_LOSS_SAMPLES]);
}

void unwinder_take(struct unwinder *unwinder, const struct record_header *record) {
    if (record->type == RECORD_ADDRESS_SPACE && RECORD_AS(struct address_space_record, record))
        take_address_space(unwinder, (const void *)record);
    else if (record->type == RECORD_MAPPING && RECORD_AS(struct mapping_record, record))
        take_mapping(unwinder, (const void *)record);
    else if (record->type == RECORD_RAW_SAMPLE && RECORD_AS(struct raw_sample_record, record))
        take_sample(unwinder, (const void *)record);
    else if (record->type == RECORD_DRAINED && RECORD_AS(struct drained_record, record))
        unwinder->drained_time = ((const struct drained_record *)record)->time;
}
