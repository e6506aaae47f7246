// Where setjmp returns again, the regions that the longjmp left are closed.
#pragma once

#include "code.h"

namespace perfregion {

// Surrounds the statement with the mark and land hooks if it calls setjmp or one of its kin.
void hook_setjmp(gimple_stmt_iterator &at);

} // namespace perfregion
