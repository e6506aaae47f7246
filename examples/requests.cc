// Four coroutines take turns on one thread. Each is charged its own page faults, and not the
// others' while it waits. Build with -std=c++20.
#include <coroutine>
#include <deque>
#include <exception>
#include <vector>

static std::deque<std::coroutine_handle<>> ready;
static std::deque<std::vector<char>> buffers;

struct Job {
    struct promise_type {
        Job get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }
    };
};

struct NextTurn : std::suspend_always {
    void await_suspend(std::coroutine_handle<> handle) const { ready.push_back(handle); }
};

__attribute__((perf_region)) static Job request() {
    buffers.emplace_back(1000 * 4096UL);
#pragma perf region "wait"
    co_await NextTurn();
    buffers.emplace_back(500 * 4096UL);
}

int main() {
    for (int i = 0; i < 4; i++)
        request();
    for (; !ready.empty(); ready.pop_front())
        ready.front().resume();
}
