// Regions inside regions: a function, a statement in it, and one that has no site.
#include "../../sampling/programs/burn.h"

#include <perfregion/perfregion.h>

extern "C" NOINLINE void spin() {
    burn_ms(30);
}

namespace shop {
struct Cart {
    NOINLINE __attribute__((perf_region)) static void total() {
#pragma perf region "sum"
        spin();
    }
};

NOINLINE void route() {
    Cart::total();
    burn_ms(1);
}

NOINLINE void serve() {
    PERFREGION_SCOPE("request");
    spin();
    route();
    auto token = perfregion_begin("by hand");
    spin();
    perfregion_end(token);
}
} // namespace shop

int main() {
    shop::serve();
    return 0;
}
