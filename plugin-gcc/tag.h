// Until it is lowered, a region is a block that declares a tag: a typedef that describes the region
// in an attribute. Such a block means nothing to constant evaluation, and survives the copying of
// templates, constructors and precompiled headers.
#pragma once

#include "compat.h"

namespace perfregion {

struct Region {
    std::string name;
    std::string function; // the default name of the function that it is, or is in
    location_t location;
    bool named; // by the user
    bool whole_function;
};

// A pragma's tag starts loose: declared in the enclosing block, it tags nothing yet. The last
// two tag no region, but the parts of a coroutine (actors.h).
enum class Tag { loose, fixed, coroutine, suspension };

tree make_tag(const Region &region, Tag state, tree function);
void set_tag_state(tree tag, Tag state);
bool is_tag(const_tree declaration, Tag state);
Region region_of(tree tag);

// The tag among a block's declarations, or null.
tree find_tag(tree declarations, Tag state = Tag::fixed);

// A block around `body`. `declarations` may be null.
tree make_block(location_t location, tree declarations, tree body);

// A mark that the source cannot forge if `name` has a space in it.
void add_attribute(tree declaration, const char *name, tree arguments = NULL_TREE);

inline bool has_attribute(const_tree declaration, const char *name) {
    return lookup_attribute(name, DECL_ATTRIBUTES(declaration)) != NULL_TREE;
}

inline tree make_string(const std::string &text) {
    return build_string(text.size() + 1, text.c_str());
}

} // namespace perfregion
