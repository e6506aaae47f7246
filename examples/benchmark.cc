// A flame graph and a pprof profile for each Google Benchmark.
//
//     c++ -O2 -g benchmark.cc -lperfregion-profile -lbenchmark && ./a.out
//
// Then look in profiles/BM_sort/1000, profiles/BM_sort/100000 and profiles/BM_map.
#include <algorithm>
#include <map>
#include <perfregion/benchmark.h>
#include <random>
#include <vector>

static void BM_sort(benchmark::State &state) {
    std::mt19937 random;
    std::vector<unsigned> numbers(state.range(0));
    while (state.KeepRunning()) {
        std::generate(numbers.begin(), numbers.end(), std::ref(random));
        std::sort(numbers.begin(), numbers.end());
    }
}
BENCHMARK(BM_sort)->Arg(1000)->Arg(100000);

static void BM_map(benchmark::State &state) {
    while (state.KeepRunning()) {
        std::map<int, int> squares;
        for (int i = 0; i < 1000; i++)
            squares[i] = i * i;
        benchmark::DoNotOptimize(squares);
    }
}
BENCHMARK(BM_map);

PERFREGION_BENCHMARK_MAIN("profiles");
