// Whole functions as regions: the annotated ones, and those that functions= and files= select.
#pragma once

#include "compat.h"

namespace perfregion {

// Tags a finished body if it is to be a region. A template is only checked.
void tag_function(tree function, bool is_template);

} // namespace perfregion
