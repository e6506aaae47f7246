// C++ names: a template in a namespace, an inlined member with no linker symbol, and a C function
// whose name a demangler would take for the type `float`.
#include "burn.h"

#include <perfregion/perfregion.h>

extern "C" NOINLINE void f() {
    burn_ms(80);
}

namespace geometry {
namespace {
struct Hidden {
    __attribute__((always_inline)) static void step() { burn_ms(80); }
};
} // namespace

template <typename T> struct Solver {
    __attribute__((abi_tag("tag"))) NOINLINE static void run(T /*unused*/) { Hidden::step(); }
};

// GCC describes a lambda inside its function's definition, which lies outside the class.
struct Mesh {
    NOINLINE void refine();
};

void Mesh::refine() {
    auto split = []() __attribute__((always_inline)) {
        burn_ms(10);
    };
    split();
}
} // namespace geometry

int main() {
    PERFREGION_SCOPE("names");
    f();
    geometry::Solver<double>::run(1);
    geometry::Mesh().refine();
    return 0;
}
