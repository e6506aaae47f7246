/* Built several times, each with its own LIBRARY_NAME. */
#include <perfregion/perfregion.h>

#ifndef LIBRARY_NAME
#define LIBRARY_NAME "library"
#endif

void run(void (*work)(void)) {
    PERFREGION_SCOPE(LIBRARY_NAME);
    work();
}

__attribute__((destructor)) static void unloading(void) {
    PERFREGION_SCOPE(LIBRARY_NAME " unloading");
}
