// The runtime's side of perfregion/site.h, as trees.
#pragma once

#include "tag.h"

namespace perfregion {

enum class Hook { active, enter, exit, mark, land };

// The variable or function.
tree hook(Hook which);

bool calls_hook(const gimple *statement, Hook which);

// Defines a struct perfregion_site.
tree make_site(const Region &region);

// Tells the garbage collector of the trees kept here.
void register_hook_roots(const char *plugin);

} // namespace perfregion
