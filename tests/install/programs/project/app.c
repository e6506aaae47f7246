/* One region of each kind. Valid as C99 and as C++11. */
#include <perfregion/perfregion.h>

#include <stdio.h>

__attribute__((perf_region)) static int twice(int n) {
    return 2 * n;
}

int main(void) {
    PERFREGION_SCOPE("scope");
    int total = 0;
#pragma perf region "loop"
    for (int i = 1; i <= 3; i++)
        total += twice(i);
    printf("%d\n", total);
    return 0;
}
