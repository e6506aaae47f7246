// A profile of each Google Benchmark, in a directory of its own. The benchmarks need no change:
//
//     #include <perfregion/benchmark.h>
//     BENCHMARK(BM_parse)->Arg(64);
//     PERFREGION_BENCHMARK_MAIN("profiles");     // writes profiles/BM_parse/64/flamegraph.svg
//
// Link with -lperfregion-profile -lbenchmark (1.7 or later). With -DPERFREGION_OFF the benchmarks
// run as usual and no perfregion library is needed.
#ifndef PERFREGION_BENCHMARK_H
#define PERFREGION_BENCHMARK_H

#include "profile.h"

#include <benchmark/benchmark.h>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>
#include <strings.h>
#include <utility>
#include <vector>

namespace perfregion {

// Prints what the usual reporter prints. Each report ends one profile and starts the next, so the
// benchmarks must run one after the other, not interleaved.
class ProfilingReporter : public benchmark::BenchmarkReporter {
public:
    // The strings in `options` must outlive the reporter.
    explicit ProfilingReporter(std::string root, const perfregion_profiler_options &options = {})
        : root_(std::move(root)), options_(options) {}
    ProfilingReporter(const ProfilingReporter &) = delete;
    ProfilingReporter &operator=(const ProfilingReporter &) = delete;
    ~ProfilingReporter() override { stop(nullptr); }

    // Whether a profile could not be taken or written. The reason went to stderr.
    bool failed() const { return failed_; }

    bool ReportContext(const Context &context) override {
        bool goes_on = display_->ReportContext(context);
        start();
        return goes_on;
    }

    void ReportRuns(const std::vector<Run> &runs) override {
        // Means and deviations come as a second report of the benchmark that has just ended.
        bool is_new = !runs.empty() && (runs[0].run_type == Run::RT_Iteration ||
                                        runs[0].run_name.str() != last_name_);
        if (is_new)
            last_name_ = runs[0].run_name.str();
        stop(is_new ? directory_for(last_name_).c_str() : nullptr);
        display_->ReportRuns(runs);
        start();
    }

    void Finalize() override {
        stop(nullptr);
        display_->Finalize();
    }

private:
    // Slashes part a name from its arguments, and become directories. No name can leave the root,
    // and no two benchmarks share a directory.
    std::string directory_for(const std::string &name) {
        const size_t longest_part = 200;
        std::string path = root_ + "/";
        for (char c : name) {
            size_t part = path.size() - path.rfind('/') - 1;
            bool safe = std::isalnum(static_cast<unsigned char>(c)) ||
                        (part > 0 && (c == '/' || c == '.' || c == '-'));
            if (part < longest_part || c == '/')
                path += safe ? c : '_';
        }
        std::string unique = path;
        for (int number = 2; !directories_.insert(unique).second; number++)
            unique = path + "-" + std::to_string(number);
        return unique;
    }

    void start() {
        perfregion_error error;
        options_.size = sizeof options_;
        if (!failed_ && !(profiler_ = perfregion_profiler_start(&options_, &error)))
            fail(error);
    }

    void stop(const char *directory) {
        perfregion_error error;
        if (profiler_ && perfregion_profiler_stop(profiler_, directory, &error) != 0)
            fail(error);
        profiler_ = nullptr;
    }

    void fail(const perfregion_error &error) {
        std::fprintf(stderr, "perfregion: %s\n", error.message);
        failed_ = true;
    }

    std::string root_, last_name_;
    std::set<std::string> directories_;
    perfregion_profiler_options options_;
    benchmark::BenchmarkReporter *display_ = benchmark::CreateDefaultDisplayReporter();
    perfregion_profiler *profiler_ = nullptr;
    bool failed_ = false;
};

// Google Benchmark offers no way to ask.
inline bool asks_for_interleaving(int argc, char **argv) {
    const std::string flag = "--benchmark_enable_random_interleaving";
    const char *value = std::getenv("BENCHMARK_ENABLE_RANDOM_INTERLEAVING");
    for (int i = 1; i < argc; i++)
        if (std::string(argv[i]).compare(0, flag.size(), flag) == 0)
            value = argv[i][flag.size()] ? argv[i] + flag.size() + 1 : "true";
    for (const char *no : {"0", "f", "false", "n", "no", "off"})
        if (value && strcasecmp(value, no) == 0)
            return false;
    return value != nullptr;
}

// All of a main function. Returns its exit status.
inline int run_profiled_benchmarks(int argc, char **argv, const char *root,
                                   const perfregion_profiler_options &options = {}) {
#ifndef PERFREGION_OFF
    if (asks_for_interleaving(argc, argv)) {
        std::fputs("perfregion: random interleaving would mix the benchmarks' profiles\n", stderr);
        return 1;
    }
#endif
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv))
        return 1;
    ProfilingReporter reporter(root, options);
    benchmark::RunSpecifiedBenchmarks(&reporter);
    benchmark::Shutdown();
    return reporter.failed();
}

} // namespace perfregion

#define PERFREGION_BENCHMARK_MAIN(root)                                                            \
    int main(int argc, char **argv) {                                                              \
        return perfregion::run_profiled_benchmarks(argc, argv, root);                              \
    }                                                                                              \
    int main(int, char **)

#endif
