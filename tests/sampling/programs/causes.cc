/* Hot lines, and waits of every kind. Usage: causes SCENARIO */
#include "scenario.h"

#include <algorithm>
#include <arpa/inet.h>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#ifndef EXTRA
#define EXTRA 1
#endif

#define SPIN(steps)                                                                                \
    for (long i = 0; i < (steps); i++)                                                             \
    __asm__ volatile("" : "=r"(value) : "0"(value * value + 1))

static inline __attribute__((always_inline)) long inlined(long value) {
    SPIN(100000000L); /* <b>inlined</b> */
    return value;
}

static void lines() {
    std::vector<unsigned> numbers(1000000);
    for (size_t i = 0; i < numbers.size(); i++)
        numbers[i] = (unsigned)i * 2654435761U;
    PERFREGION_SCOPE("outer");
    long value = inlined(1);
    PERFREGION_SCOPE("inner");
    SPIN(200000000L * EXTRA);                  /* own */
    std::sort(numbers.begin(), numbers.end()); /* sorts */
    CHECK(numbers[0] == 0);
}

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static std::atomic<bool> is_held;
namespace store {
static std::shared_mutex index_lock;
static std::mutex first, second;
static std::condition_variable ready;
} // namespace store

static NOINLINE void flush() {
    usleep(60000); /* flushes */
    is_held = false;
}

static NOINLINE void compute() {
    for (auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(60);
         std::chrono::steady_clock::now() < end;)
        for (volatile int i = 0; i < 10000; i = i + 1)
            continue;
    is_held = false;
}

template <typename Hold, typename Wait>
static void contend(const char *name, Hold hold, Wait wait) {
    std::thread holder([&] {
        PERFREGION_SCOPE("checkpoint");
        perfregion_tag(name);
        printf("%s %d\n", name, gettid());
        hold();
    });
    while (!is_held)
        usleep(100);
    {
        PERFREGION_SCOPE("request");
        perfregion_tag(name);
        wait(holder);
    }
    if (holder.joinable())
        holder.join();
}

static void with_mutex(const char *name, void (*work)()) {
    contend(
        name,
        [&] {
            pthread_mutex_lock(&table_lock);
            is_held = true;
            work();
            pthread_mutex_unlock(&table_lock);
        },
        [](std::thread &) {
            pthread_mutex_lock(&table_lock); /* locks */
            pthread_mutex_unlock(&table_lock);
        });
}

static void with_descriptors(const char *name, int from, int to) {
    contend(
        name,
        [&] {
            is_held = true;
            flush();
            CHECK(write(to, "", 1) == 1);
        },
        [&](std::thread &) {
            char byte;
            CHECK(read(from, &byte, 1) == 1);
        });
}

static void with_socket() {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (sockaddr *)&address, size) == 0 && listen(listener, 1) == 0);
    CHECK(getsockname(listener, (sockaddr *)&address, &size) == 0 &&
          connect(client, (sockaddr *)&address, size) == 0);
    printf("port %d\n", ntohs(address.sin_port));
    with_descriptors("socket", client, accept(listener, nullptr, nullptr));
}

static void waits() {
    with_mutex("mutex", flush);
    with_mutex("busy", compute);
    contend(
        "rwlock",
        [] {
            const std::unique_lock hold(store::index_lock);
            is_held = true;
            flush();
        },
        [](std::thread &) { const std::shared_lock hold(store::index_lock); });
    contend(
        "readers",
        [] {
            const std::shared_lock hold(store::index_lock);
            is_held = true;
            flush();
        },
        [](std::thread &) { const std::unique_lock hold(store::index_lock); });
    contend(
        "condition",
        [] {
            is_held = true;
            flush();
            const std::lock_guard hold(store::first);
            store::ready.notify_all();
        },
        [](std::thread &) {
            std::unique_lock hold(store::first);
            store::ready.wait(hold, [] { return !is_held; });
        });
    contend(
        "join",
        [] {
            is_held = true;
            flush();
        },
        [](std::thread &holder) { holder.join(); });
    int ends[2];
    CHECK(pipe(ends) == 0);
    with_descriptors("pipe", ends[0], ends[1]);
    with_socket();
}

/* The call that holds the lock is not among its region's slowest, and the tag is not the last set.
 */
static void ordinary_holder() {
    std::thread holder([] {
        for (int i = 0; i < 11; i++) {
            PERFREGION_SCOPE("checkpoint");
            perfregion_tag(i < 10 ? "slower" : "ordinary");
            if (i < 10) {
                usleep(90000);
                continue;
            }
            {
                PERFREGION_SCOPE("step");
                perfregion_tag("over");
            }
            PERFREGION_SCOPE("step");
            const std::lock_guard hold(store::first);
            is_held = true;
            flush();
        }
    });
    while (!is_held)
        usleep(100);
    {
        PERFREGION_SCOPE("request");
        const std::lock_guard hold(store::first);
    }
    holder.join();
}

static void dead_holder() {
    std::thread([] { pthread_mutex_lock(&table_lock); }).join();
    PERFREGION_SCOPE("request");
    timespec until{time(nullptr) + 1, 100000000};
    CHECK(pthread_mutex_timedlock(&table_lock, &until) == ETIMEDOUT);
}

static void lock_both(std::mutex &one, std::mutex &other) {
    static std::atomic<int> arrived;
    PERFREGION_SCOPE("transfer");
    const std::lock_guard hold(one);
    printf("%d\n", gettid());
    fflush(stdout);
    for (arrived++; arrived < 2;)
        usleep(100);
    const std::lock_guard hold_too(other); /* deadlocks */
}

static void deadlock() {
    std::thread([] { lock_both(store::first, store::second); }).detach();
    std::thread([] { lock_both(store::second, store::first); }).detach();
    for (int i = 0; i < 3; i++)
        std::thread(pause).detach();
    while (getchar() != EOF)
        continue;
    _exit(0);
}

SCENARIO_MAIN(SCENARIO(lines), SCENARIO(waits), SCENARIO(ordinary_holder), SCENARIO(dead_holder),
              SCENARIO(deadlock))
