// GCC lets the target keep a few bytes in a precompiled header, and judge them when it is used.
// The plugin appends its signature to those.
#include "precompiled.h"

#include "options.h"

#include "target.h"

namespace perfregion {
namespace {

void *(*get_targets_bytes)(size_t *);
const char *(*check_targets_bytes)(const void *, size_t);

std::string signature() {
    std::string text = "perfregion";
    for (const char *globs : {options.functions, options.files, options.exclude})
        text.append("\n").append(globs ? globs : "");
    return text;
}

void *get_bytes(size_t *size) {
    std::string ours = signature();
    void *bytes = get_targets_bytes(size);
    bytes = xrealloc(bytes, *size + ours.size());
    ours.copy(static_cast<char *>(bytes) + *size, ours.size());
    *size += ours.size();
    return bytes;
}

const char *check_bytes(const void *bytes, size_t size) {
    std::string ours = signature();
    const char *end = static_cast<const char *>(bytes) + size;
    if (size < ours.size() || std::string(end - ours.size(), end) != ours)
        return "created without the perfregion plugin, or with other arguments for it";
    return check_targets_bytes(bytes, size - ours.size());
}

} // namespace

void guard_precompiled_headers() {
    get_targets_bytes = targetm.get_pch_validity;
    check_targets_bytes = targetm.pch_valid_p;
    targetm.get_pch_validity = get_bytes;
    targetm.pch_valid_p = check_bytes;
}

} // namespace perfregion
