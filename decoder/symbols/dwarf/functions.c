#include "symbols/dwarf/functions.h"

#include "symbols/demangle.h"
#include "symbols/dwarf/line_table.h"

enum { MOST_REFERENCES = 16, MOST_QUALIFIERS = PD_OR_TINY(32, 6) };
enum { LANGUAGE_C89 = 1, LANGUAGE_C = 2, LANGUAGE_C99 = 0xc, LANGUAGE_GO = 0x16 };
enum { LANGUAGE_RUST = 0x1c, LANGUAGE_C11 = 0x1d, LANGUAGE_C17 = 0x2c };

/* An entry omits the attributes that its abstract origin or its specification has, so this is
 * gathered along those references. */
struct description {
    uint16_t tag;
    pd_bytes name, linkage_name;
    bool is_external;
    pd_dwarf_unit *file_unit; /* whose line table lists the file; NULL if there is none */
    uint64_t file;
    uint32_t line;
    pd_dwarf_reference declaration; /* the last entry, which lies in its namespace or class */
};

static void merge(struct description *d, pd_dwarf_reference at, const pd_dwarf_entry *entry) {
    d->declaration = at;
    d->tag = entry->abbreviation->tag;
    if (!d->name.size) d->name = pd_dwarf_string(at.unit, pd_value_of(entry, PD_ATTRIBUTE_NAME));
    if (!d->linkage_name.size)
        d->linkage_name = pd_dwarf_string(at.unit, pd_value_of(entry, PD_ATTRIBUTE_LINKAGE_NAME));
    d->is_external |= pd_value_of(entry, PD_ATTRIBUTE_EXTERNAL).number != 0;
    if (!d->line) d->line = (uint32_t)pd_value_of(entry, PD_ATTRIBUTE_DECL_LINE).number;
    if (!d->file_unit && pd_has_attribute(entry->abbreviation, PD_ATTRIBUTE_DECL_FILE)) {
        d->file_unit = at.unit;
        d->file = entry->values[PD_ATTRIBUTE_DECL_FILE].number;
    }
}

/* False if a reference leads nowhere, or they go round in a circle. */
static bool describe(pd_dwarf_reference at, struct description *d) {
    *d = (struct description){0};
    pd_dwarf_entry entry;
    for (size_t i = 0; i < MOST_REFERENCES && pd_read_entry(at, &entry); i++) {
        merge(d, at, &entry);
        pd_dwarf_value next = pd_value_of(&entry, PD_ATTRIBUTE_ABSTRACT_ORIGIN);
        if (next.kind == PD_DWARF_ABSENT) next = pd_value_of(&entry, PD_ATTRIBUTE_SPECIFICATION);
        if (next.kind == PD_DWARF_ABSENT) return true;
        at = pd_dwarf_follow(at.unit, next);
    }
    return false;
}

static bool has_flat_names(const pd_dwarf_unit *unit) {
    switch (unit->language) {
    case LANGUAGE_C89:
    case LANGUAGE_C:
    case LANGUAGE_C99:
    case LANGUAGE_C11:
    case LANGUAGE_C17:
    case LANGUAGE_GO: return true;
    default: return false;
    }
}

static pd_bytes qualifier_of(const struct description *scope, pd_bytes member) {
    if (scope->name.size) return scope->name;
    if (scope->tag == PD_TAG_NAMESPACE) return pd_string("(anonymous namespace)");
    return pd_string(pd_starts_with(member, "operator()") ? "{lambda}" : "{unnamed type}");
}

/* gcc gives no linkage name to a function that other units cannot call. Its name is then made from
 * those of the entries around it. A name that would not fit loses its outer qualifiers. */
static pd_bytes qualified_name(const struct description *function, char buffer[PD_MAX_DEMANGLED]) {
    pd_bytes parts[MOST_QUALIFIERS + 1] = {function->name};
    size_t count = 1, size = function->name.size;
    pd_dwarf_reference at = function->declaration;
    while (count <= MOST_QUALIFIERS && !has_flat_names(at.unit)) {
        const pd_scopes *scopes = pd_scopes_of(at.unit);
        uint32_t around = scopes ? pd_name_scope_around(scopes, at.offset) : PD_NONE;
        struct description scope;
        if (around == PD_NONE ||
            !describe((pd_dwarf_reference){at.unit, PD_AT(&scopes->names, around).start}, &scope))
            break;
        parts[count] = qualifier_of(&scope, parts[count - 1]);
        size += parts[count].size + 2;
        if (size > PD_MAX_DEMANGLED) break;
        count++;
        at = scope.declaration;
    }
    if (count == 1) return function->name;
    pd_byte_writer w = pd_byte_writer_over(buffer, PD_MAX_DEMANGLED);
    while (count--) {
        pd_write_bytes(&w, parts[count]);
        if (count) pd_write_string(&w, "::");
    }
    return pd_written(&w);
}

/* Only a name that the linker sees belongs to one function. Others need their place in the source.
 */
static bool has_unique_name(const struct description *d) {
    const pd_dwarf_unit *unit = d->declaration.unit;
    if (!d->linkage_name.size) return d->is_external && has_flat_names(unit);
    return d->is_external || unit->language == LANGUAGE_RUST;
}

static pd_bytes make_key(pd_function_namer *namer, const struct description *d, pd_bytes name,
                         pd_bytes file) {
    uint32_t numbers[] = {(uint32_t)name.size, has_unique_name(d) ? 0 : d->line};
    PD_CLEAR(&namer->key);
    PD_IGNORE(pd_buffer_add(namer->cx, &namer->key, pd_bytes_at(numbers, sizeof numbers)) &&
              pd_buffer_add(namer->cx, &namer->key, name));
    if (!has_unique_name(d)) pd_add_path_key(namer->cx, &namer->key, file);
    return pd_buffer_bytes(&namer->key);
}

/* Whether `name` ends with `stem`, apart from its template arguments. */
static bool is_named_after(pd_bytes name, pd_bytes stem) {
    for (size_t depth = 0; name.size && (depth || pd_ends_with(name, ">")); name.size--) {
        depth += pd_ends_with(name, ">");
        depth -= pd_ends_with(name, "<");
    }
    pd_cursor end = pd_after(pd_cursor_over(name, false), name.size - stem.size);
    return !end.failed && pd_bytes_equal(pd_rest(&end), stem);
}

/* Names an inlined function after the symbol of its out-of-line copy, if it has one. DWARF spells
 * template arguments and lambdas differently from the demangler, and a profile needs one name. */
static bool take_name_of_copy(pd_function_namer *namer, const pd_dwarf_unit *unit,
                              pd_dwarf_reference origin, pd_source_function *function) {
    uint64_t address;
    pd_symbol symbol;
    if (has_flat_names(origin.unit) || !pd_find_copy(unit, origin, &address) ||
        !pd_symbol_table_find(unit->file->module->source->cx, namer->symbols, address, &symbol))
        return false;
    /* The linker may have folded the copy into another function with the same code. */
    pd_cursor plain = pd_cursor_over(function->mangled_name, false);
    if (!is_named_after(symbol.name, pd_take_until(&plain, '<'))) return false;
    function->name = symbol.name;
    return true;
}

/* References into a missing supplement lead nowhere, and that file has been reported already. */
static void report_bad_reference(pd_dwarf_unit *unit) {
    if (!unit->file->lacks_supplement) pd_report_bad_unit(unit, "chain of references");
}

static uint32_t identify(pd_function_namer *namer, pd_dwarf_unit *unit, pd_dwarf_reference origin) {
    struct description d;
    if (!describe(origin, &d)) report_bad_reference(unit);
    if (!d.name.size && !d.linkage_name.size) return PD_NONE;
    pd_source_function function = {.mangled_name = d.linkage_name.size ? d.linkage_name : d.name,
                                   .line = d.line};
    if (d.file_unit && (namer->wants_lines || !has_unique_name(&d)))
        function.file = pd_dwarf_file_path(d.file_unit, d.file);

    char buffer[PD_MAX_DEMANGLED];
    pd_bytes name = d.linkage_name.size ? d.linkage_name : qualified_name(&d, buffer);
    size_t known = namer->functions->all.count;
    uint32_t identity = pd_identify_function(namer->cx, namer->functions,
                                             make_key(namer, &d, name, function.file), function);
    if (identity != known) return identity;

    if (d.linkage_name.size) {
        name = pd_demangle(d.linkage_name, namer->cx->options.stack_size, buffer);
        /* In C, a linkage name is an alias for the assembler, such as glibc's __GI_memcpy. */
        if (name.data == d.linkage_name.data && d.name.size) name = qualified_name(&d, buffer);
    }
    pd_source_function *added = &PD_AT(&namer->functions->all, identity);
    if (d.linkage_name.size || !take_name_of_copy(namer, unit, origin, added))
        added->name = name.data == (const uint8_t *)buffer ? pd_keep(namer->cx, name) : name;
    return identity;
}

uint32_t pd_function_of_scope(pd_function_namer *namer, pd_dwarf_unit *unit, pd_code_scope *scope) {
    if (scope->is_identified) return scope->function;
    scope->is_identified = true;
    pd_dwarf_reference origin = scope->origin;
    if (!origin.unit) {
        report_bad_reference(unit);
        return scope->function = PD_NONE;
    }
    pd_table *known = &origin.unit->file->identities;
    scope->function = pd_table_get(known, 0, origin.offset);
    if (scope->function != PD_NONE) return scope->function;
    scope->function = identify(namer, unit, origin);
    PD_IGNORE(pd_table_put(namer->cx, known, 0, origin.offset, scope->function));
    return scope->function;
}
