/* Gives an unwinder's addresses their symbols, and writes them and its stacks as records. */
#include "report/stacks/unwinder.h"
#include "report/stacks/unwinder_state.h"
#include "report/util/system_path.h"

#include <stdio.h>
#include <string.h>

_Static_assert((size_t)LARGEST_RECORD <= FORMAT_MAX_BLOCK, "a location must fit in a block");

struct record_builder {
    char *record, *end;
    struct record_sink sink;
};

static void put(struct record_builder *builder, const void *bytes, size_t size) {
    builder->end = mempcpy(builder->end, bytes, size);
}

static void put_text(struct record_builder *builder, const char *text) {
    put(builder, text, strnlen(text, LONGEST_TEXT - 1));
    put(builder, "", 1);
}

static void emit(struct record_builder *builder, enum sample_record_type type, size_t fixed_size) {
    size_t size = (size_t)(builder->end - builder->record);
    struct record_header *header = (struct record_header *)builder->record;
    *header = sample_record_header(type, fixed_size, size - fixed_size);
    memset(builder->end, 0, header->size - size);
    builder->sink.take(builder->sink.context, header);
    builder->end = builder->record;
}

struct lookup {
    struct unwinder *unwinder;
    const struct code_address *address;
    struct symbol_frame *frames;
    size_t count;
};

static bool find_symbols(void *context) {
    struct lookup *lookup = context;
    struct unwinder *unwinder = lookup->unwinder;
    struct mapped_file *file = lookup->address->file;
    if (!file->indexed)
        symbol_index_build(&file->symbols, &file->binary, &unwinder->pool);
    file->indexed = true;
    lookup->count =
        symbol_index_find(&file->symbols, lookup->address->record.address, lookup->frames);
    for (size_t i = 0; unwinder->describe && i < lookup->count; i++)
        unwinder->describe(&unwinder->pool, &lookup->frames[i], i + 1 < lookup->count);
    return true;
}

static size_t frames_at(struct unwinder *unwinder, const struct code_address *address,
                        struct symbol_frame *frames) {
    struct mapped_file *file = address->file;
    bool is_signal_frame = false;
    if (address->rules)
        dwarf_frame_info(address->rules, NULL, NULL, &is_signal_frame);
    const bool is_wanted = file && !(unwinder->describe && is_system_path(file->path));
    if (is_wanted && !is_signal_frame && !file->lacks_memory) {
        struct lookup lookup = {unwinder, address, frames, 0};
        if (quota_try(find_symbols, &lookup, NULL))
            return lookup.count;
        file->lacks_memory = true;
    }
    const char *name = unwinder->describe ? "" : is_signal_frame ? "[signal]" : "[unknown]";
    *frames = (struct symbol_frame){name, "", "", .line = 0};
    return 1;
}

static void put_file(struct record_builder *builder, const struct mapped_file *file) {
    put_text(builder, file ? file->path : "");
    for (size_t i = 0; file && i < file->identity.build_id_size; i++)
        builder->end += sprintf(builder->end, "%02x", file->identity.build_id[i]);
    put_text(builder, "");
}

struct digesting {
    struct unwinder *unwinder;
    const struct symbol_frame *frame;
    struct location_record *record;
};

static bool digest_line(void *context) {
    const struct digesting *job = context;
    const char *text = source_line(&job->unwinder->sources, job->frame->file, job->frame->line,
                                   job->record->built_ns, 0);
    job->record->line_digest = text ? source_digest(text) : 0;
    return true;
}

static void note_source(struct unwinder *unwinder, const struct mapped_file *file,
                        const struct symbol_frame *frames, struct location_record *record) {
    record->built_ns = file->binary.identity.modified_ns;
    for (size_t i = 0; i < record->frame_count; i++)
        if (source_is_users(file->path, frames[i].file, frames[i].line)) {
            quota_try(digest_line, &(struct digesting){unwinder, &frames[i], record}, NULL);
            return;
        }
}

static void emit_location(struct record_builder *builder, struct unwinder *unwinder,
                          const struct code_address *address) {
    struct symbol_frame frames[SAMPLE_MAX_INLINED];
    struct location_record record = address->record;
    record.frame_count = (uint16_t)frames_at(unwinder, address, frames);
    record.flags = address->file && address->file->binary.changed ? LOCATION_FILE_CHANGED : 0;
    if (address->file && !unwinder->describe)
        note_source(unwinder, address->file, frames, &record);
    put(builder, &record, sizeof record);
    for (size_t i = 0; i < record.frame_count; i++)
        put(builder, &frames[i].line, sizeof frames[i].line);
    put_file(builder, address->file);
    for (size_t i = 0; i < record.frame_count; i++) {
        put_text(builder, frames[i].name);
        put_text(builder, frames[i].symbol);
        put_text(builder, frames[i].file);
    }
    emit(builder, RECORD_LOCATION, sizeof record);
}

static void emit_stack(struct record_builder *builder, const struct map_entry *entry) {
    struct stack_record record = {.count = *(const uint64_t *)entry->value};
    size_t tail_size = entry->key_size - sizeof record.label;
    memcpy(&record.label, entry->key, sizeof record.label);
    record.depth = (uint32_t)(tail_size / sizeof(uint32_t));
    put(builder, &record, sizeof record);
    put(builder, (const char *)entry->key + sizeof record.label, tail_size);
    emit(builder, RECORD_STACK, sizeof record);
}

void unwinder_set_describer(struct unwinder *unwinder, frame_describer *describe) {
    unwinder->describe = describe;
}

void unwinder_emit_locations(struct unwinder *unwinder, struct record_sink sink,
                             struct progress *progress) {
    struct record_builder builder = {unwinder->record, unwinder->record, sink};
    progress_begin(progress, "Finding symbols", unwinder->addresses.count);
    while (unwinder->emitted_addresses < unwinder->addresses.count) {
        emit_location(&builder, unwinder, unwinder->addresses.items[unwinder->emitted_addresses++]);
        progress_advance(progress, 1);
    }
    progress_end(progress);
}

void unwinder_emit_stacks(struct unwinder *unwinder, struct record_sink sink) {
    struct record_builder builder = {unwinder->record, unwinder->record, sink};
    for (size_t i = 0; i < unwinder->stacks.capacity; i++)
        if (unwinder->stacks.entries[i].value && *(uint64_t *)unwinder->stacks.entries[i].value)
            emit_stack(&builder, &unwinder->stacks.entries[i]);
}

void unwinder_rewind(struct unwinder *unwinder) {
    unwinder->emitted_addresses = 0;
}

void unwinder_finish(struct unwinder *unwinder, struct record_sink sink,
                     struct progress *progress) {
    unwinder_emit_locations(unwinder, sink, progress);
    unwinder_emit_stacks(unwinder, sink);
    emit_sample_losses(sink, unwinder->losses);
}
