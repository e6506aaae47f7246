/* A region that is three parts one function and one part another, beside a hot function outside. */
#include "burn.h"

#include <perfregion/perfregion.h>

NOINLINE void three_quarters(void) {
    burn_ms(30);
}

NOINLINE void one_quarter(void) {
    burn_ms(10);
}

NOINLINE void outside(void) {
    burn_ms(20);
}

NOINLINE void in_inner_region(void) {
    burn_ms(5);
}

int main(void) {
    for (int i = 0; i < 10; i++) {
        outside();
        {
            PERFREGION_SCOPE("work");
            three_quarters();
            one_quarter();
        }
        PERFREGION_SCOPE("outer");
        PERFREGION_SCOPE("inner");
        in_inner_region();
    }
    return 0;
}
