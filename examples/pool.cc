// A thread pool whose work counts for the region that handed it out.
//
//     c++ -O2 -fplugin=perfregion.so pool.cc -lperfregion -pthread -o pool
//     perfregion run ./pool
#include <perfregion/task.h>

#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <queue>
#include <sys/mman.h>
#include <thread>
#include <vector>

class Pool {
public:
    explicit Pool(int size) {
        for (int i = 0; i < size; i++)
            workers_.emplace_back([this] {
                while (auto job = take())
                    job();
            });
    }

    ~Pool() {
        for (size_t i = 0; i < workers_.size(); i++)
            put(nullptr);
        for (auto &worker : workers_)
            worker.join();
    }

    std::future<void> submit(void (*work)()) {
        // This wrapper is all that the pool needs.
        auto job = std::make_shared<std::packaged_task<void()>>(perfregion::as_task(work));
        put([job] { (*job)(); });
        return job->get_future();
    }

private:
    void put(std::function<void()> job) {
        const std::lock_guard<std::mutex> lock(mutex_);
        jobs_.push(std::move(job));
        changed_.notify_one();
    }

    std::function<void()> take() {
        std::unique_lock<std::mutex> lock(mutex_);
        changed_.wait(lock, [this] { return !jobs_.empty(); });
        auto job = std::move(jobs_.front());
        jobs_.pop();
        return job;
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::queue<std::function<void()>> jobs_;
    std::vector<std::thread> workers_;
};

// Touches 1,000 fresh pages.
__attribute__((perf_region)) static void fill() {
    const size_t page = 4096, size = 1000 * page;
    void *memory = mmap(nullptr, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page)
        static_cast<volatile char *>(memory)[at] = 1;
    munmap(memory, size);
}

__attribute__((perf_region)) static void load(Pool &pool) {
    std::vector<std::future<void>> results(16);
    for (auto &result : results)
        result = pool.submit(fill);
    for (auto &result : results)
        result.wait();
}

int main() {
    Pool pool(2);
    load(pool);
}
