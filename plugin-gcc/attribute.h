// __attribute__((perf_region)) and [[perf::region]].
#pragma once

#include "compat.h"

namespace perfregion {

void register_attributes();

// Whether a STRING_CST may name a region.
bool is_region_name(tree string);

// Does what the attribute does. An empty name is none.
void annotate(tree function, const std::string &name);

bool is_annotated(tree function);

struct Annotation {
    bool present;
    std::string name; // empty if none was given
};

// What the declarations of a function that is being defined ask for.
Annotation annotation_of_definition(tree function);

// Reports an attribute that came too late, contradicts an earlier one, or can have no body.
void check_declaration(tree declaration);

// Reports an attribute on a trivial member of a class, for which no code is ever made.
void check_members(tree type);

// Keeps the calls of a const or pure function from being merged or dropped.
void keep_every_call(tree function);

} // namespace perfregion
