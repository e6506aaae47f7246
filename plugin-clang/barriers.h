// Keeps the optimiser from moving work across the edges of regions.
#ifndef PERFREGION_PLUGIN_CLANG_BARRIERS_H
#define PERFREGION_PLUGIN_CLANG_BARRIERS_H

#include <llvm/ADT/ArrayRef.h>

#include "marker.h"

namespace llvm {
class CallInst;
class Function;
} // namespace llvm

namespace perfregion {

// Each call of a hook is alone in a block that runs only while something collects.
struct LoweredRegion {
    Marker::Kind kind;
    llvm::CallInst *enter;
    llvm::SmallVector<llvm::CallInst *, 2> exits;
};

// `regions` are all those of the function.
void add_barriers(llvm::Function &function, llvm::ArrayRef<LoweredRegion> regions,
                  bool link_time_optimised);

} // namespace perfregion

#endif
