#include "messages.h"

#include "options.h"

#include "diagnostic-core.h"

namespace perfregion {

void report(diagnostic_id id, location_t location, location_t jump) {
    auto_diagnostic_group group;
    error_at(location, "%s", diagnostic_message(id));
    inform(location, "%s", diagnostic_hint(id));
    if (jump != UNKNOWN_LOCATION)
        inform(jump, "the jump is here");
}

void note(location_t location, const std::string &text) {
    inform(location, "%s", text.c_str());
}

void note_passed_over(tree function, const std::string &name, const char *reason) {
    if (options.list)
        note(DECL_SOURCE_LOCATION(function), "passed over '" + name + "': " + reason);
}

} // namespace perfregion
