#include "report/stacks/ranges.h"

static int by_start_with_winner_last(const void *left, const void *right) {
    const struct address_range *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->rank, a->rank);
}

void ranges_sort(range_list *ranges) {
    ARRAY_SORT(*ranges, by_start_with_winner_last);
}

const void *ranges_find(const range_list *ranges, uint64_t address) {
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < ranges->items[low - 1].end ? ranges->items[low - 1].value : NULL;
}
