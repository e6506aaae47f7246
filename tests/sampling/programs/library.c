/* A library whose hot function is named by -DNAME. */
#include "burn.h"

#ifndef NAME
#define NAME unnamed
#endif

NOINLINE void NAME(unsigned ms) {
    burn_ms(ms);
}

void enter_library(unsigned ms) {
    NAME(ms);
    KEEP_FRAME();
}
