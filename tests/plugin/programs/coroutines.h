// The coroutine types and awaiters that the tests share.
#ifndef PERFREGION_TESTS_COROUTINES_H
#define PERFREGION_TESTS_COROUTINES_H

#include <coroutine>
#include <exception>
#include <utility>

#include <pthread.h>

// Starts when it is first resumed or awaited. Awaiting it is a symmetric transfer, both ways.
class Lazy {
public:
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct ToAwaiter : std::suspend_always {
        std::coroutine_handle<> await_suspend(Handle done) noexcept {
            return done.promise().awaiter;
        }
    };

    struct promise_type {
        std::coroutine_handle<> awaiter = std::noop_coroutine();
        std::exception_ptr failure;
        int yielded = 0;

        Lazy get_return_object() { return Lazy(Handle::from_promise(*this)); }
        std::suspend_always initial_suspend() { return {}; }
        ToAwaiter final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { failure = std::current_exception(); }
        std::suspend_always yield_value(int value) {
            yielded = value;
            return {};
        }
    };

    Lazy(Lazy &&other) noexcept : handle(std::exchange(other.handle, {})) {}
    ~Lazy() {
        if (handle)
            handle.destroy();
    }

    void resume() const { handle.resume(); }
    bool done() const { return handle.done(); }
    bool failed() const { return bool(handle.promise().failure); }
    int yielded() const { return handle.promise().yielded; }

    bool await_ready() const { return false; }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> awaiter) const {
        handle.promise().awaiter = awaiter;
        return handle;
    }
    void await_resume() const {
        if (failed())
            std::rethrow_exception(handle.promise().failure);
    }

private:
    explicit Lazy(Handle handle) : handle(handle) {}

    Handle handle;
};

// Starts when it is called, and frees itself at its end.
struct Eager {
    struct promise_type {
        Eager get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }
    };
};

// The coroutine that last awaited Park.
inline std::coroutine_handle<> parked;

struct Park : std::suspend_always {
    void await_suspend(std::coroutine_handle<> handle) const { parked = handle; }
};

struct Decline : std::suspend_always {
    bool await_suspend(std::coroutine_handle<>) const { return false; }
};

struct ThrowInsteadOfSuspending : std::suspend_always {
    void await_suspend(std::coroutine_handle<>) const { throw 1; }
};

// The coroutine goes on, and perhaps frees its frame, before await_suspend has returned.
struct Migrate : std::suspend_always {
    void await_suspend(std::coroutine_handle<> handle) const {
        pthread_t thread;
        if (pthread_create(&thread, nullptr, resume, handle.address()) ||
            pthread_join(thread, nullptr))
            std::terminate();
    }

    static void *resume(void *frame) {
        std::coroutine_handle<>::from_address(frame).resume();
        return nullptr;
    }
};

#endif
