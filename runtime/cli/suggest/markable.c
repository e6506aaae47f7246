#include "cli/suggest/markable.h"

#include "base/globs.h"
#include "report/stacks/names.h"
#include "report/stacks/region_name.h"
#include "report/util/system_path.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SCOPES = 32 };

/* Symbols do not tell them from other namespaces. */
static const char *inline_namespaces_around(struct pool *pool, Dwarf_Die at) {
    const char *list = "";
    for (int depth = 0; depth < MAX_SCOPES; depth++) {
        Dwarf_Die declaration = declaration_of(&at);
        if (!scope_of_declaration(&declaration, &at))
            break;
        if (dwarf_tag(&at) == DW_TAG_namespace && dwarf_hasattr(&at, DW_AT_export_symbols) &&
            dwarf_diename(&at))
            list = pool_printf(pool, "%s,%s", list, dwarf_diename(&at));
    }
    return list;
}

/* dwarf_decl_file refuses the file number 0, which Clang uses. */
static void find_definition(struct symbol_frame *frame, struct definition *definition) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Files *files;
    int line;
    if (dwarf_formudata(dwarf_attr_integrate(&frame->die, DW_AT_decl_file, &attribute), &number) ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) || dwarf_decl_line(&frame->die, &line))
        return; /* the sampled line is at least in the function */
    const char *file = dwarf_filesrc(files, number, NULL, NULL);
    /* Some entries give only the declaration, in a header. */
    if (file && (!*frame->file || strcmp(basename(file), basename(frame->file)) == 0 ||
                 is_system_path(file))) {
        definition->file = file;
        definition->line = (uint32_t)line;
    }
}

static void find_neighbours(Dwarf_Die *call, struct definition *definition) {
    Dwarf_Addr base, start, end, before;
    Dwarf_Die unit;
    if (dwarf_hasattr(call, DW_AT_entry_pc) || dwarf_ranges(call, 0, &base, &start, &end) <= 0 ||
        !dwarf_diecu(call, &unit, NULL, NULL))
        return;
    definition->after = definition->entry + (end - start);
    if (dwarf_lineaddr(dwarf_getsrc_die(&unit, start - 1), &before) == 0)
        definition->before = definition->entry - (start - before);
}

/* A lambda, a coroutine's body and an OpenMP construct are artificial too, but the user's own. */
static bool is_generated(struct symbol_frame *frame, const char *name) {
    return (dwarf_hasattr_integrate(&frame->die, DW_AT_artificial) ||
            dwarf_hasattr_integrate(&frame->die, DW_AT_defaulted)) &&
           !globs_match("*::lambda,lambda", name) && !strchr(frame->symbol, '.');
}

/* An inlined function with no variables of its own rarely has a loop, and may have no entry. */
static bool has_variables(Dwarf_Die *call) {
    Dwarf_Attribute attribute;
    Dwarf_Die function, child;
    if (!dwarf_formref_die(dwarf_attr(call, DW_AT_abstract_origin, &attribute), &function) ||
        dwarf_child(&function, &child) != 0)
        return false;
    do
        if (dwarf_tag(&child) == DW_TAG_variable || dwarf_tag(&child) == DW_TAG_lexical_block)
            return true;
    while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static bool is_markable(struct symbol_frame *frame, const char *name, const char *file,
                        bool is_inlined) {
    if (!frame->die.addr)
        return !globs_match("_*,std::*", name);
    return !is_system_path(file) && !is_generated(frame, name) &&
           (!is_inlined || has_variables(&frame->die));
}

/* A lambda's symbol names the variable that it initialises, as in _ZNK6globalMUlvE_clEv. */
static const char *variable_of_lambda(struct pool *pool, const char *symbol) {
    const char *end = strstr(symbol, "MUl");
    for (const char *at = symbol; end && at < end; at++) {
        char *name;
        const unsigned long length = strtoul(at, &name, 10);
        if (name > at && name + length == end)
            return pool_printf(pool, "%.*s", (int)length, name);
    }
    return "";
}

void describe_as_region(struct pool *pool, struct symbol_frame *frame, bool is_inlined) {
    struct definition definition = {frame->file, frame->line, .entry = frame->entry};
    if (frame->die.addr)
        find_definition(frame, &definition);
    if (is_inlined)
        find_neighbours(&frame->die, &definition);
    bool needs_scopes =
        frame->die.addr && strchr(frame->name, ':') && !is_system_path(definition.file);
    const char *hidden =
        pool_printf(pool, "%s,%s", needs_scopes ? inline_namespaces_around(pool, frame->die) : "",
                    variable_of_lambda(pool, frame->symbol));
    char *name = pool_string(pool, frame->name);
    bool is_named = region_name_from(frame->name, hidden, name);
    frame->name = is_named && is_markable(frame, name, definition.file, is_inlined) ? name : "";
    frame->symbol =
        pool_printf(pool, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu32 " %s", definition.entry,
                    definition.before, definition.after, definition.line, definition.file);
}

struct definition definition_of(const struct function_frame *frame) {
    char *rest;
    const uint64_t entry = strtoull(frame->symbol, &rest, 10);
    const uint64_t before = strtoull(rest, &rest, 10);
    const uint64_t after = strtoull(rest, &rest, 10);
    const uint32_t line = (uint32_t)strtoul(rest, &rest, 10);
    return (struct definition){rest + (*rest == ' '), line, entry, before, after};
}
