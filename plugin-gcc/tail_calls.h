// A region's exit comes after its last call, which then cannot be a jump, and a program that counts
// on such jumps would overflow its stack. So that call is made in two versions:
//
//     if (token) { result = f(x); exit(token); return result; } else return f(x);
#pragma once

namespace perfregion {

void register_tail_calls(const char *plugin);

} // namespace perfregion
