#include "spin.h"

__attribute__((perf_region)) void solve_in_library(void) {
    SPIN(60);
}
