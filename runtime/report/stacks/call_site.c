#include "report/stacks/call_site.h"

#include <string.h>

enum { LONGEST_CALL = 7, CALL_RELATIVE = 0xe8, CALL_INDIRECT = 0xff };

static bool is_indirect_call(const uint8_t *code) {
    return code[0] == CALL_INDIRECT && (code[1] >> 3 & 7) == 2;
}

enum call_site call_site_before(const struct binary *binary, uint64_t offset, uint64_t address,
                                uint64_t *target) {
    size_t size = 0;
    const uint8_t *file = binary->elf ? (const uint8_t *)elf_rawfile(binary->elf, &size) : NULL;
    if (!file || offset < LONGEST_CALL || offset > size)
        return NO_CALL;
    const uint8_t *end = file + offset;
    int32_t distance;
    if (*(end - sizeof distance - 1) == CALL_RELATIVE) {
        memcpy(&distance, end - sizeof distance, sizeof distance);
        *target = address + (uint64_t)(int64_t)distance;
        return binary_has_stub_at(binary, *target) ? UNNAMED_CALL : DIRECT_CALL;
    }
    for (int length = 2; length <= LONGEST_CALL; length++)
        if (is_indirect_call(end - length))
            return UNNAMED_CALL;
    return NO_CALL;
}
