#include "report/diff/matching.h"

#include <string.h>

/* Tried in turn on the regions still unmatched. Lines come last: an edit above two overloads can
 * move the first to where the second was. */
enum clue { NAME_ALONE, SAME_FILE, SAME_FILE_NAME, SAME_LINE, CLUES };

/* The regions of each side that a clue cannot tell apart, in order of file and line. */
struct candidates {
    ARRAY(const struct profile_region *) regions[SIDES];
};

struct matcher {
    struct matching *matching;
    struct pool *pool;
    ARRAY(const struct profile_region *) entered[SIDES];
};

static const char *make_key(struct pool *pool, const struct profile_region *region,
                            enum clue clue) {
    if (clue == NAME_ALONE)
        return region->name;
    const struct site *site = region->sites.count && !region->named ? region->sites.items : NULL;
    const char *file = site ? site->file : "", *slash = strrchr(file, '/');
    return pool_printf(pool, "%u %zu %s%s", site && clue == SAME_LINE ? site->line : 0,
                       strlen(region->name), region->name,
                       slash && clue != SAME_FILE ? slash + 1 : file);
}

static void pair_off(struct matching *matching, const struct candidates *candidates,
                     enum clue clue) {
    size_t count = candidates->regions[BASE].count;
    if (count != candidates->regions[NEW].count || (count > 1 && clue == NAME_ALONE))
        return;
    for (size_t i = 0; i < count; i++) {
        const struct profile_region *base = candidates->regions[BASE].items[i];
        const struct profile_region *changed = candidates->regions[NEW].items[i];
        matching->partners[BASE][base->id] = changed;
        matching->partners[NEW][changed->id] = base;
    }
}

static bool match_by(struct matcher *matcher, enum clue clue) {
    struct pool *pool = matcher->pool;
    struct map groups = {0};
    for (enum side side = BASE; side < SIDES; side++) {
        for (size_t i = 0; i < matcher->entered[side].count; i++) {
            const struct profile_region *region = matcher->entered[side].items[i];
            if (matcher->matching->partners[side][region->id])
                continue;
            const char *key = make_key(pool, region, clue);
            struct candidates *group =
                key ? map_object(pool, &groups, key, strlen(key), sizeof *group) : NULL;
            if (!group || !ARRAY_PUSH(pool, group->regions[side], region))
                return false;
        }
    }
    for (size_t i = 0; i < groups.capacity; i++)
        if (groups.entries[i].value)
            pair_off(matcher->matching, groups.entries[i].value, clue);
    return true;
}

static int by_id(const void *left, const void *right) {
    return COMPARE((*(struct profile_region *const *)left)->id,
                   (*(struct profile_region *const *)right)->id);
}

bool match_regions(struct matching *matching, struct pool *pool,
                   const struct overview sides[SIDES]) {
    struct matcher matcher = {.matching = matching, .pool = pool};
    for (enum side side = BASE; side < SIDES; side++) {
        const row_list *rows = &sides[side].whole.regions;
        size_t ids = sides[side].profile->regions.count + 1;
        matching->partners[side] = pool_alloc(pool, ids * sizeof(struct profile_region *));
        if (!matching->partners[side])
            return false;
        for (size_t i = 0; i < rows->count; i++)
            if (!ARRAY_PUSH(pool, matcher.entered[side], rows->items[i]->region))
                return false;
        ARRAY_SORT(matcher.entered[side], by_id);
    }
    for (enum clue clue = NAME_ALONE; clue < CLUES; clue++)
        if (!match_by(&matcher, clue))
            return false;
    return true;
}
