// Threads that throw, load a library and allocate, all the time and all at once: what deadlocks a
// profiler that unwinds in a signal handler.
#include "burn.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <perfregion/perfregion.h>
#include <stdexcept>
#include <thread>

NOINLINE void keep_throwing() {
    try {
        PERFREGION_SCOPE("thrown out of");
        throw std::runtime_error("expected");
    } catch (const std::runtime_error &) {
        KEEP_FRAME();
    }
}

NOINLINE void keep_loading() {
    if (dlclose(dlopen("./first.so", RTLD_NOW)) != 0)
        std::abort();
}

NOINLINE void keep_allocating() {
    void *volatile memory = std::malloc(5000);
    std::free(memory);
    KEEP_FRAME();
}

static void repeat(void (*action)()) {
    PERFREGION_SCOPE("busy");
    while (thread_cpu_ns() < 800000000)
        for (int i = 0; i < 100; i++)
            action();
}

int main() {
    std::thread threads[] = {std::thread(repeat, keep_throwing), std::thread(repeat, keep_loading),
                             std::thread(repeat, keep_allocating)};
    for (std::thread &thread : threads)
        thread.join();
    std::puts("done");
    return 0;
}
