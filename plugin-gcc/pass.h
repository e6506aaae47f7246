// Adds a function to GCC's passes.
#pragma once

#include "compat.h"

#include "context.h"
#include "tree-pass.h"

namespace perfregion {

// Runs `run`, which returns TODO_ flags, next to the first pass named `neighbour`.
inline void insert_pass(const char *plugin, const char *name, unsigned (*run)(function *),
                        pass_positioning_ops side, const char *neighbour) {
    struct Pass : gimple_opt_pass {
        unsigned (*run)(function *);

        Pass(const pass_data &data, unsigned (*run)(function *))
            : gimple_opt_pass(data, g), run(run) {}
        unsigned execute(function *current) override { return run(current); }
    };
    pass_data data = {GIMPLE_PASS, name, OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0};
    register_pass_info position = {new Pass(data, run), neighbour, 1, side};
    register_callback(plugin, PLUGIN_PASS_MANAGER_SETUP, nullptr, &position);
}

} // namespace perfregion
