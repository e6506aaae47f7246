// Empty asms that tie a value in SSA form to a place.
#pragma once

#include "tag.h"

#include "basic-block.h"
#include "tree-ssa-alias.h"

#include "gimple.h"

namespace perfregion {

tree asm_operand(const char *constraint, tree value);

// A volatile asm with no text. `output` may be null.
gasm *make_asm(tree input, tree output, bool clobbers_memory);

bool is_pin(const gimple *statement);
bool can_pin(tree value);

// Whether the value is known on every path to `place`. Needs dominators, as do the next two.
bool is_available_at(tree value, gimple *place);

// The value must be computed before `place`.
void require_at(tree value, gimple *place);

// The chosen statements get, right after `place`, a copy that the optimiser cannot see through.
// What they compute from it can neither move above `place` nor be shared with code elsewhere.
void disguise_at(tree value, gimple *place, const std::function<bool(gimple *)> &chosen);

// A const call whose arguments no other pin covers could be moved, or replaced by an earlier one.
void disguise_constant_call(gimple *statement);

} // namespace perfregion
