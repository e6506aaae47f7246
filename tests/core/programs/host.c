/* Loads libraries that hold regions. With -DPERFREGION_OFF it has no runtime of its own. */
#include "scenario.h"

#include <dlfcn.h>

typedef void run_function(void (*work)(void));

static run_function *load(const char *path, void **library) {
    *library = dlopen(path, RTLD_NOW);
    CHECK(*library);
    return (run_function *)dlsym(*library, "run");
}

static void loads_in_turn(void) {
    for (char **path = arguments; *path; path++) {
        void *library;
        run_function *run = load(*path, &library);
        run(inside);
        outside();
        CHECK(dlclose(library) == 0);
    }
}

static run_function *second;

static void call_second(void) {
    second(inside);
    inside();
}

static void *nest_libraries(void *libraries) {
    second = load(arguments[1], (void **)libraries + 1);
    load(arguments[0], libraries)(call_second);
    outside();
    CHECK(dlclose(((void **)libraries)[0]) == 0 && dlclose(((void **)libraries)[1]) == 0);
    return NULL;
}

/* The thread ends after its libraries have been closed. */
static void nests_libraries(void) {
    void *libraries[2];
    join_thread(start_thread(nest_libraries, libraries));
}

SCENARIO_MAIN(SCENARIO(loads_in_turn), SCENARIO(nests_libraries))
