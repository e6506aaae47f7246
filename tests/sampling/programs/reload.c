/* Runs each library named in its arguments, in a region of that name, and prints where it was.
 * A thread that enters no region does the loading and unloading. */
#include <dlfcn.h>
#include <perfregion/perfregion.h>
#include <pthread.h>
#include <stdio.h>

static void *load(void *path) {
    return dlopen(path, RTLD_NOW);
}

static void *unload(void *library) {
    dlclose(library);
    return NULL;
}

static void *on_another_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    void *result = NULL;
    pthread_create(&thread, NULL, function, argument);
    pthread_join(thread, &result);
    return result;
}

int main(int argc, char **argv) {
    perfregion_end(perfregion_begin("start"));
    for (int i = 1; i < argc; i++) {
        void *library = on_another_thread(load, argv[i]);
        void *entry = dlsym(library, "enter_library");
        printf("%p\n", entry);
        perfregion_token token = perfregion_begin(argv[i]);
        ((void (*)(unsigned))entry)(20);
        perfregion_end(token);
        on_another_thread(unload, library);
    }
    return 0;
}
