/* Finds the range of addresses that holds a given one. */
#ifndef PERFREGION_REPORT_STACKS_RANGES_H
#define PERFREGION_REPORT_STACKS_RANGES_H

#include "report/util/array.h"

#include <stdint.h>

struct address_range {
    uint64_t start, end;
    uint64_t rank; /* of ranges with one start, the lowest wins */
    const void *value;
};

typedef ARRAY(struct address_range) range_list;

/* Once, after the last range is added. */
void ranges_sort(range_list *ranges);

/* The range's value, or NULL. */
const void *ranges_find(const range_list *ranges, uint64_t address);

#endif
