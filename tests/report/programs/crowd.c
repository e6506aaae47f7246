/* crowd THREADS REGIONS: each thread enters each region twice. */
#include <perfregion/perfregion.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *enter_all(void *regions) {
    for (long i = 0; i < 2 * (long)regions; i++) {
        char name[64];
        snprintf(name, sizeof name, "space::Class%ld::method", i % (long)regions);
        perfregion_end(perfregion_begin(name));
    }
    return NULL;
}

int main(int argc, char **argv) {
    for (long i = 0; argc == 3 && i < strtol(argv[1], NULL, 10); i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, enter_all, (void *)strtol(argv[2], NULL, 10)) != 0)
            return 1;
        pthread_join(thread, NULL);
    }
    return 0;
}
