/* The set-up takes most of the time and causes nearly all the page faults. None of it is measured.
 */
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 200, COLUMNS = 2000, NOISE = 50 * 1000 * 1000 };

static int compare(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

__attribute__((perf_region)) static int median(int *row) {
#pragma perf region "sort"
    qsort(row, COLUMNS, sizeof *row, compare);
    return row[COLUMNS / 2];
}

static int *set_up(void) {
    int *noise = malloc(NOISE * sizeof *noise);
    unsigned state = 1;
    for (size_t i = 0; noise && i < NOISE; i++)
        noise[i] = rand_r(&state) % 1000;
    return noise;
}

int main(void) {
    int *table = set_up();
    if (!table)
        return 1;
    long sum = 0;
    for (size_t row = 0; row < ROWS; row++)
        sum += median(table + row * COLUMNS);
    printf("mean median: %ld\n", sum / ROWS);
    free(table);
    return 0;
}
