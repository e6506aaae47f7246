/* Whole jobs. Usage: jobs parse CALLS, or jobs fault CALLS PAGES. Prints nanoseconds per call. */
#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { RECORDS = 42, PAGE = 4096 };

static char document[RECORDS * 128];

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void make_document(void) {
    char *at = document;
    for (int i = 0; i < RECORDS; i++)
        at +=
            sprintf(at, "%c{\"id\": %d, \"name\": \"item %d\", \"price\": %d.25, \"tags\": [true]}",
                    i ? ',' : '[', i, i, i * 7);
    *at = ']';
}

__attribute__((perf_region, noinline)) static void parse(void) {
    cJSON *tree = cJSON_Parse(document);
    if (cJSON_GetArraySize(tree) != RECORDS)
        abort();
    cJSON_Delete(tree);
}

__attribute__((perf_region, noinline)) static void fault(size_t pages) {
    char *memory =
        mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        abort();
    madvise(memory, pages * PAGE, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < pages; page++)
        ((volatile char *)memory)[page * PAGE] = 1;
    munmap(memory, pages * PAGE);
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    long calls = atol(argv[2]);
    size_t pages = argc > 3 ? (size_t)atol(argv[3]) : 0;
    make_document();
    parse(); /* start-up has a benchmark of its own */
    double start = now_ns();
    for (long call = 0; call < calls; call++)
        strcmp(argv[1], "parse") == 0 ? parse() : fault(pages);
    printf("job %f\n", (now_ns() - start) / (double)calls);
    return 0;
}
