#include "core/regions.h"

#include "base/globs.h"
#include "base/hash.h"
#include "base/memory.h"
#include "core/profile.h"
#include "format/writer.h"
#include "storage/storage.h"

#include <string.h>

enum { BUCKET_COUNT = 4096, MAX_FILE_NAME = 4096 };

struct known_site {
    struct known_site *next;
    uint32_t line;
    uint32_t published_in; /* the generation of the process whose profile has it */
    const char *file, *function;
};

/* Never changed once it can be found, but for `sites` and `published_in`, which need the lock. */
struct region {
    struct region *next_in_bucket;
    uint32_t id, hash;
    bool named;
    uint32_t published_in;
    size_t length;
    const char *name;
    struct known_site *sites;
};

/* What makes a region itself: its name and, unless the user chose that, its place. */
struct key {
    const char *name;
    size_t length;
    uint32_t hash;
    const struct perfregion_site *place;
};

static struct region *_Atomic buckets[BUCKET_COUNT];
static atomic_bool buckets_touched, skip_noted;
static struct region **by_id;
static _Atomic uint32_t region_count;
static struct slab memory;

/* Cuts a long text between two UTF-8 characters. */
static size_t kept_length(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    while (length > most - 4 && ((unsigned char)text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

static struct key make_key(const char *name, const struct perfregion_site *place) {
    size_t length = kept_length(name, FORMAT_MAX_NAME);
    return (struct key){name, length, (uint32_t)(hash_bytes(HASH_START, name, length) >> 16),
                        place};
}

static bool is_at(const struct known_site *known, const struct perfregion_site *site) {
    return known && known->line == site->line &&
           strncmp(known->file, site->file, MAX_FILE_NAME - 4) == 0;
}

/* Not memcmp: ThreadSanitizer intercepts it, and cannot see what orders this read after the write.
 */
static bool same_bytes(const volatile char *a, const char *b, size_t length) {
    while (length && a[length - 1] == b[length - 1])
        length--;
    return length == 0;
}

static struct region *find(const struct key *key) {
    struct region *region = buckets[key->hash % BUCKET_COUNT];
    for (; region; region = region->next_in_bucket)
        if (region->hash == key->hash && region->length == key->length &&
            region->named == !key->place && same_bytes(region->name, key->name, key->length) &&
            (region->named || is_at(region->sites, key->place)))
            return region;
    return NULL;
}

static bool is_skipped(const char *name) {
    const struct settings *settings = &process.settings;
    return (settings->only && !globs_match(settings->only, name)) ||
           (settings->skip && globs_match(settings->skip, name));
}

static uint32_t note_skipped(void) {
    skip_noted = true;
    if (process.modes & MODE_GATE)
        gate_note_skipped_site();
    if (profile_start())
        process.record->skipped_sites++;
    return REGION_SKIPPED;
}

static bool add_site(struct region *region, const struct perfregion_site *site) {
    struct known_site **link = &region->sites;
    for (; *link; link = &(*link)->next)
        if (is_at(*link, site))
            return true;
    struct known_site *known = slab_take(&memory, sizeof *known);
    if (!known)
        return false;
    known->line = site->line;
    known->file = slab_copy_text(&memory, site->file, kept_length(site->file, MAX_FILE_NAME));
    known->function =
        slab_copy_text(&memory, site->function, kept_length(site->function, FORMAT_MAX_NAME));
    if (!known->file || !known->function)
        return false;
    atomic_thread_fence(memory_order_release); /* another thread can fork at any moment */
    *link = known;
    return true;
}

bool regions_are_full(void) {
    return region_count == FORMAT_MAX_REGIONS;
}

static struct region *add_region(const struct key *key) {
    if (!by_id && !(by_id = memory_map((FORMAT_MAX_REGIONS + 1) * sizeof(struct region *))))
        return NULL;
    struct region *region = regions_are_full() ? NULL : slab_take(&memory, sizeof *region);
    if (!region)
        return NULL;
    *region = (struct region){.next_in_bucket = buckets[key->hash % BUCKET_COUNT],
                              .id = region_count + 1,
                              .hash = key->hash,
                              .named = !key->place,
                              .length = key->length,
                              .name = slab_copy_text(&memory, key->name, key->length)};
    if (!region->name || (key->place && !add_site(region, key->place)))
        return NULL;
    if (key->name[key->length])
        process_count_loss(LOSS_CUT_NAMES);
    by_id[region->id] = region;
    region_count = region->id;
    buckets[key->hash % BUCKET_COUNT] = region;
    return region;
}

static uint32_t add(const char *name, const struct perfregion_site *site) {
    if (is_skipped(name))
        return note_skipped();
    if (!buckets_touched)
        memory_prefault((void *)buckets, sizeof buckets);
    buckets_touched = true;
    struct key key = make_key(name, site && !(site->flags & PERFREGION_SITE_NAMED) ? site : NULL);
    struct region *region = find(&key);
    if (!region && !(region = add_region(&key)))
        return REGION_UNRECORDED;
    if (site && add_site(region, site) && region->published_in == *process.generation)
        regions_publish(region->id);
    return region->id;
}

uint32_t regions_find_name(const char *name) {
    if (is_skipped(name))
        return skip_noted ? REGION_SKIPPED : REGION_UNKNOWN;
    if (!buckets_touched)
        return REGION_UNKNOWN;
    struct key key = make_key(name, NULL);
    struct region *region = find(&key);
    if (region)
        return region->id;
    return regions_are_full() ? REGION_UNRECORDED : REGION_UNKNOWN;
}

uint32_t regions_add_name(const char *name) {
    process_lock();
    uint32_t id = add(name, NULL);
    process_unlock();
    return id;
}

uint32_t regions_add_site(struct perfregion_site *site) {
    process_lock();
    uint32_t id = __atomic_load_n(&site->runtime_word, __ATOMIC_RELAXED);
    if (id == REGION_UNKNOWN) {
        id = add(site->name, site);
        __atomic_store_n(&site->runtime_word, id, __ATOMIC_RELAXED);
    }
    process_unlock();
    return id;
}

static bool describe_region(const struct region *region, record_sink *sink, void *context) {
    struct region_record record = {record_header(RECORD_REGION, sizeof record, 0), region->id,
                                   region->named};
    return sink(context, &record.header, (const char *[]){region->name, NULL});
}

static bool describe_site(uint32_t id, const struct known_site *site, record_sink *sink,
                          void *context) {
    struct site_record record = {record_header(RECORD_SITE, sizeof record, 0), id, site->line};
    return sink(context, &record.header, (const char *[]){site->file, site->function, NULL});
}

bool regions_publish(uint32_t id) {
    struct region *region = by_id[id];
    uint32_t generation = *process.generation;
    if (region->published_in != generation && !describe_region(region, storage_log, NULL))
        return false;
    region->published_in = generation;
    for (struct known_site *site = region->sites; site; site = site->next) {
        if (site->published_in != generation && !describe_site(id, site, storage_log, NULL))
            return false;
        site->published_in = generation;
    }
    return true;
}

bool regions_describe_all(record_sink *sink, void *context) {
    for (uint32_t id = 1; id <= region_count; id++) {
        if (!describe_region(by_id[id], sink, context))
            return false;
        for (const struct known_site *site = by_id[id]->sites; site; site = site->next)
            if (!describe_site(id, site, sink, context))
                return false;
    }
    return true;
}
