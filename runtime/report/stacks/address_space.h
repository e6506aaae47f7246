/* Which file a process had at an address, at a given time. */
#ifndef PERFREGION_REPORT_STACKS_ADDRESS_SPACE_H
#define PERFREGION_REPORT_STACKS_ADDRESS_SPACE_H

#include "report/util/array.h"

#include <stdint.h>

struct mapping {
    uint64_t time, start, length, offset;
    struct mapped_file *file; /* NULL for memory that is no file's */
};

struct address_space {
    uint64_t process_nonce;
    uint32_t machine;
    ARRAY(struct mapping) mappings;
    size_t additions_until_pruning;
};

/* No sample older than `drained_time` will be looked up again. False if there is no room. */
bool address_space_add(struct address_space *space, struct pool *pool, struct mapping mapping,
                       uint64_t drained_time);

/* NULL if no file was there. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address,
                                         uint64_t time);

#endif
