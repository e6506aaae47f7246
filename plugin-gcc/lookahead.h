// A look at the tokens after a pragma. Some statements leave no trace in GCC's trees.
#pragma once

#include "compat.h"

namespace perfregion {

struct Lookahead {
    // What follows the pragma and any others after it.
    enum { unknown, open_brace, close_brace, semicolon, keyword_else, keyword_namespace } token;
    unsigned other_pragmas;
    bool ends_without_body; // a `;` comes before any `{`
};

// To be called by a pragma's handler once pragma_lex has returned CPP_EOF, at `end_of_line`.
Lookahead look_past_pragma(location_t end_of_line);

} // namespace perfregion
