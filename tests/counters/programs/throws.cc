#include <perfregion/counter.h>

#include <cstdio>

int main() {
    perfregion_counter *counter = perfregion_counter_open("task-clock", nullptr, nullptr);
    try {
        PERFREGION_COUNTING(counter);
        throw 1;
    } catch (int) {
    }
    perfregion_reading first, second;
    if (perfregion_counter_read(counter, &first, nullptr) != 0 ||
        perfregion_counter_read(counter, &second, nullptr) != 0)
        return 1;
    std::puts(first.value == second.value ? "stopped" : "running");
    perfregion_counter_close(counter);
}
