// Benchmarks whose names would make bad directories.
#include <perfregion/benchmark.h>

static void nothing(benchmark::State &state) {
    while (state.KeepRunning())
        benchmark::ClobberMemory();
}

BENCHMARK(nothing)->Name("../../up");
BENCHMARK(nothing)->Name("a<b>");
BENCHMARK(nothing)->Name("a(b)");
BENCHMARK(nothing)->Name(std::string(300, 'x'));

int main(int argc, char **argv) {
    perfregion_profiler_options options = {};
    options.outputs = PERFREGION_OUTPUT_PPROF;
    return perfregion::run_profiled_benchmarks(argc, argv, "root", options);
}
