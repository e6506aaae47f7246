/* Sleeps, sets up, and runs a region; given a library, loads it and runs a second region there. */
#include "scenario.h"
#include "spin.h"

#include <dlfcn.h>

NOINLINE static void set_up(void) {
    SPIN(60);
}

NOINLINE __attribute__((perf_region)) static void solve(void) {
    SPIN(60);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    usleep(20000);
    set_up();
    solve();
    void *library = dlopen(argv[1], RTLD_NOW);
    CHECK(library);
    void (*solve_in_library)(void) = (void (*)(void))dlsym(library, "solve_in_library");
    set_up();
    solve_in_library();
    return 0;
}
