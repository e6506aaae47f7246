// Threads, forks, signals, exceptions and longjmp, mixed by a seed. The program keeps its own count
// of what it did, in memory that all its processes share, and prints that as the model.
#include "scenario.h"

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <random>
#include <sys/mman.h>
#include <sys/time.h>

namespace {

constexpr int kRegions = 4, kDeepest = 7, kThreads = 3, kForks = 3;
const char *const kNames[kRegions] = {"r0", "r1", "r2", "begun"};

struct Model {
    std::atomic<long> calls[kRegions], abandoned[kRegions], inside, handled;
};

Model *model;

struct Thrown {};

// One thread's random walk.
class Walk {
public:
    Walk(unsigned seed, int forks) : random_(seed), forks_left_(forks) {}

    void run(int rounds) {
        for (int round = 0; round < rounds; round++)
            catch_everything();
    }

private:
    unsigned pick(unsigned choices) { return random_() % choices; }

    void catch_everything() {
        try {
            land_here();
        } catch (const Thrown &) {
        }
    }

    NOINLINE void land_here() {
        std::jmp_buf landing;
        std::jmp_buf *const outer = landing_;
        const int depth = depth_;
        landing_ = &landing;
        try {
            if (!setjmp(landing))
                enter();
        } catch (const Thrown &) {
            landing_ = outer;
            throw;
        }
        landing_ = outer;
        while (depth_ > depth)
            model->abandoned[open_[--depth_]]++;
    }

    NOINLINE void enter() {
        const int region = static_cast<int>(pick(kRegions));
        if (region == 0) {
            PERFREGION_SCOPE("r0");
            body(region);
        } else if (region == 1) {
            PERFREGION_SCOPE("r1");
            body(region);
        } else if (region == 2) {
            PERFREGION_SCOPE("r2");
            body(region);
        } else {
            const perfregion_token token = perfregion_begin(kNames[region]);
            try {
                body(region);
            } catch (const Thrown &) {
                perfregion_end(token);
                throw;
            }
            perfregion_end(token);
        }
    }

    NOINLINE void body(int region) {
        const int depth = depth_;
        open_[depth_++] = region;
        model->calls[region]++;
        try {
            for (unsigned steps = pick(4); steps > 0; steps--)
                step();
        } catch (const Thrown &) {
            depth_ = depth;
            throw;
        }
        depth_ = depth;
    }

    void step() {
        model->inside++;
        inside();
        const unsigned choice = pick(100);
        if (choice < 6)
            throw Thrown();
        if (choice < 12)
            std::longjmp(*landing_, 1);
        if (choice < 16)
            raise(SIGUSR1);
        else if (choice < 17 && forks_left_-- > 0)
            fork_and_wait();
        else if (depth_ < kDeepest)
            choice < 40 ? catch_everything() : enter();
    }

    void fork_and_wait() {
        const unsigned seed = random_();
        const pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) {
            Walk(seed, 0).run(20);
            exit(0);
        }
        wait_for(child);
    }

    std::minstd_rand random_;
    int forks_left_;
    std::jmp_buf *landing_ = nullptr;
    int open_[kDeepest] = {};
    int depth_ = 0;
};

void with_region(int) {
    PERFREGION_SCOPE("handler");
    model->handled++;
}

void without_region(int) {}

void *walk(void *seed) {
    Walk(static_cast<unsigned>(reinterpret_cast<uintptr_t>(seed)), kForks).run(atoi(arguments[1]));
    return nullptr;
}

void set_handler(int number, void (*handler)(int)) {
    struct sigaction action = {};
    action.sa_handler = handler;
    sigaction(number, &action, nullptr);
}

// The arguments are the seed and the rounds of each thread.
void stress() {
    void *shared =
        mmap(nullptr, sizeof(Model), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    model = new (shared) Model();
    // A child forked while another thread is in the unwinder's first call would hang in it.
    try {
        throw Thrown();
    } catch (const Thrown &) {
    }
    set_handler(SIGUSR1, with_region);
    set_handler(SIGALRM, without_region);
    itimerval timer = {{0, 1000}, {0, 1000}};
    setitimer(ITIMER_REAL, &timer, nullptr);

    pthread_t threads[kThreads];
    uintptr_t seed = static_cast<uintptr_t>(atol(arguments[0])) * 7919;
    for (pthread_t &thread : threads)
        thread = start_thread(walk, reinterpret_cast<void *>(++seed));
    for (pthread_t thread : threads)
        join_thread(thread);

    timer = {};
    setitimer(ITIMER_REAL, &timer, nullptr);
    outside();
    printf("{\"inside\": %ld, \"regions\": {\"handler\": [%ld, 0]", model->inside.load(),
           model->handled.load());
    for (int region = 0; region < kRegions; region++)
        printf(", \"%s\": [%ld, %ld]", kNames[region], model->calls[region].load(),
               model->abandoned[region].load());
    puts("}}");
}

} // namespace

SCENARIO_MAIN(SCENARIO(stress))
