// The C++ wrappers of tasks.
#include <perfregion/task.h>

#include <cstdio>
#include <functional>
#include <memory>
#include <stdexcept>
#include <thread>

static int twice(int number) {
    PERFREGION_SCOPE("twice");
    return 2 * number;
}

struct Holder {
    std::unique_ptr<int> number;
    int operator()() { return twice(*number); }
};

int main() {
    std::function<int(int)> copied;
    std::function<void()> failing;
    perfregion_task *task;
    {
        PERFREGION_SCOPE("submit");
        copied = perfregion::as_task(twice);
        failing = perfregion::as_task([] {
            PERFREGION_SCOPE("fails");
            throw std::runtime_error("failed");
        });
        task = perfregion_task_create();
        std::thread(perfregion::as_task(Holder{std::unique_ptr<int>(new int(1))})).join();
    }
    int results[2];
    std::thread first([&] { results[0] = copied(2); }), second([&] { results[1] = copied(3); });
    first.join();
    second.join();
    try {
        const perfregion::TaskScope scope(task);
        twice(4);
        failing();
    } catch (const std::runtime_error &error) {
        std::printf("%d %d %s\n", results[0], results[1], error.what());
    }
    perfregion_task_destroy(task);
    return twice(0);
}
