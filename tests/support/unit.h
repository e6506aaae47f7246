/* cmocka, with the headers it expects before it. */
#ifndef PERFREGION_TESTS_UNIT_H
#define PERFREGION_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#endif
