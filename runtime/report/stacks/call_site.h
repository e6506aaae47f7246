/* Tells from x86-64 code what a return address returns from. */
#ifndef PERFREGION_REPORT_STACKS_CALL_SITE_H
#define PERFREGION_REPORT_STACKS_CALL_SITE_H

#include "report/stacks/binary.h"

enum call_site {
    NO_CALL,
    DIRECT_CALL,  /* of an address in the same binary */
    UNNAMED_CALL, /* through a pointer or the PLT */
};

/* Of the instruction that ends at `offset` in the file, which is at `address`. Sets `target` for a
 * direct call. */
enum call_site call_site_before(const struct binary *binary, uint64_t offset, uint64_t address,
                                uint64_t *target);

#endif
