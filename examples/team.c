/* An OpenMP loop whose page faults all count for the region round it. Build it with -fopenmp. */
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 160, BLOCK_SIZE = 100 * 4096 };

static char *blocks[BLOCKS];

__attribute__((perf_region)) static void fill(int block) {
    blocks[block] = malloc(BLOCK_SIZE);
    if (blocks[block])
        memset(blocks[block], 1, BLOCK_SIZE);
}

int main(void) {
#pragma perf region "load"
#pragma omp parallel for
    for (int block = 0; block < BLOCKS; block++)
        fill(block);
    return blocks[0] == NULL;
}
