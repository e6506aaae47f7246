// Boost.Asio's coroutines echo numbers over socket pairs on two threads. Some sessions end by an
// exception, and one is still waiting when its context is destroyed.
#include <cstdio>
#include <utility>

#if __has_include(<boost/asio.hpp>)
// Older versions of Asio expect Clang to have only the experimental coroutines.
#define BOOST_ASIO_HAS_CO_AWAIT 1
#define BOOST_ASIO_HAS_STD_COROUTINE 1
#include <boost/asio.hpp>

#include <atomic>
#include <thread>

namespace asio = boost::asio;
using Socket = asio::local::stream_protocol::socket;

constexpr int sessions = 20;
constexpr int messages = 50;
static std::atomic<long> sum, failures, left = 2 * sessions;

static asio::awaitable<long> receive(Socket &socket) {
    long number = 0;
    co_await asio::async_read(socket, asio::buffer(&number, sizeof number), asio::use_awaitable);
    co_return number;
}

static asio::awaitable<void> transmit(Socket &socket, long number) {
    co_await asio::async_write(socket, asio::buffer(&number, sizeof number), asio::use_awaitable);
}

static asio::awaitable<void> serve(Socket socket) {
    for (;;) { // until the end of the stream throws
        long number = co_await receive(socket);
        co_await transmit(socket, 2 * number);
    }
}

static asio::awaitable<void> ask(Socket socket) {
    for (int i = 0; i < messages; i++) {
        co_await transmit(socket, i);
        long answer = co_await receive(socket);
        sum += answer;
    }
}

static asio::awaitable<void> linger(asio::io_context &context) {
    asio::steady_timer timer(context, std::chrono::hours(1));
    co_await timer.async_wait(asio::use_awaitable);
}

int main() { // NOLINT(bugprone-exception-escape)
    asio::io_context context;
    auto done = [&](const std::exception_ptr &failure) {
        failures += bool(failure);
        if (--left == 0)
            context.stop();
    };
    asio::co_spawn(context, linger(context), asio::detached);
    for (int i = 0; i < sessions; i++) {
        Socket near(context), far(context);
        asio::local::connect_pair(near, far);
        asio::co_spawn(context, serve(std::move(far)), done);
        asio::co_spawn(context, ask(std::move(near)), done);
    }
    std::thread other([&] { context.run(); });
    context.run();
    other.join();
    std::printf("sum %ld, failures %ld\n", sum.load(), failures.load());
}
#endif
