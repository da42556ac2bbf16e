#include "symbols/dwarf/scopes.h"

#include "symbols/dwarf/ranges.h"
#include "symbols/source_frame.h"

enum { MOST_NESTED_ENTRIES = PD_OR_TINY(1024, 16) };

/* What the children of an entry lie in. */
struct level {
    uint32_t code, names; /* scopes, or PD_NONE */
    uint32_t inline_depth;
};

struct walk {
    pd_context *cx;
    pd_dwarf_unit *unit;
    pd_scopes *scopes;
    struct level current;
    PD_VECTOR(struct level) outer;
    const char *fault;
};

static bool fail(struct walk *walk, const char *part) {
    walk->fault = part;
    return false;
}

static void note_copy(struct walk *walk, pd_dwarf_reference origin, uint64_t address) {
    uint64_t within = address - walk->unit->file->module->code.start;
    if (origin.unit && within < PD_NONE)
        PD_IGNORE(pd_table_put(walk->cx, &walk->scopes->copies,
                               origin.unit->file != walk->unit->file, origin.offset,
                               (uint32_t)within));
}

/* `inner` is the level of the entry's children. */
static bool add_code_scope(struct walk *walk, const pd_dwarf_entry *entry, uint64_t offset,
                           struct level *inner) {
    pd_scopes *scopes = walk->scopes;
    bool is_inlined = entry->abbreviation->tag == PD_TAG_INLINED_SUBROUTINE;
    if (is_inlined && inner->code == PD_NONE) return true; /* its function was discarded */
    uint32_t number = (uint32_t)scopes->code.count;
    size_t first = scopes->innermost.added.count;
    if (!pd_add_entry_ranges(walk->unit, entry, &scopes->innermost, number))
        return fail(walk, "list of ranges");
    if (!is_inlined && first == scopes->innermost.added.count) return true;
    /* An inlined call comes after its caller, and wins over it. */
    for (size_t i = first; i < scopes->innermost.added.count; i++)
        PD_AT(&scopes->innermost.added, i).rank = PD_NONE - number;

    pd_code_scope scope = {.origin = {walk->unit, offset},
                           .caller = inner->code,
                           .call_file = (uint32_t)pd_value_of(entry, PD_ATTRIBUTE_CALL_FILE).number,
                           .call_line =
                               (uint32_t)pd_value_of(entry, PD_ATTRIBUTE_CALL_LINE).number};
    if (pd_has_attribute(entry->abbreviation, PD_ATTRIBUTE_ABSTRACT_ORIGIN))
        scope.origin = pd_dwarf_follow(walk->unit, entry->values[PD_ATTRIBUTE_ABSTRACT_ORIGIN]);
    if (!is_inlined) note_copy(walk, scope.origin, PD_AT(&scopes->innermost.added, first).start);
    inner->code = number;
    inner->inline_depth = is_inlined ? inner->inline_depth + 1 : 0;
    if (inner->inline_depth > PD_MAX_INLINE_DEPTH) return fail(walk, "depth of inlining");
    return PD_APPEND(walk->cx, &scopes->code, scope);
}

static bool qualifies_names(const pd_abbreviation *abbreviation) {
    switch (abbreviation->tag) {
    case PD_TAG_CLASS:
    case PD_TAG_STRUCTURE:
    case PD_TAG_UNION:
    case PD_TAG_NAMESPACE:
    case PD_TAG_SUBPROGRAM: return true;
    default: return false;
    }
}

static bool descend(struct walk *walk, const pd_abbreviation *abbreviation, uint64_t offset,
                    struct level inner) {
    if (walk->outer.count == MOST_NESTED_ENTRIES) return fail(walk, "depth of entries");
    if (qualifies_names(abbreviation)) {
        pd_name_scope scope = {offset, walk->unit->end, inner.names};
        inner.names = (uint32_t)walk->scopes->names.count;
        if (!PD_APPEND(walk->cx, &walk->scopes->names, scope)) return false;
    }
    if (!PD_APPEND(walk->cx, &walk->outer, walk->current)) return false;
    walk->current = inner;
    return true;
}

static void ascend(struct walk *walk, uint64_t offset) {
    if (!walk->outer.count) return; /* padding */
    pd_scopes *scopes = walk->scopes;
    uint32_t closed = walk->current.names;
    walk->current = PD_POP(&walk->outer);
    if (closed != walk->current.names) PD_AT(&scopes->names, closed).end = offset;
}

static bool take_entry(struct walk *walk, pd_cursor *c) {
    pd_dwarf_unit *unit = walk->unit;
    uint64_t offset = unit->end - c->left, code = pd_short_uleb128(c);
    if (!code) {
        ascend(walk, offset);
        return true;
    }
    const pd_abbreviation *abbreviation = pd_abbreviation_for(unit->abbreviations, code);
    if (!abbreviation || !pd_dwarf_spend(unit, abbreviation->form_count)) return false;
    struct level inner = walk->current;
    if (abbreviation->tag == PD_TAG_SUBPROGRAM) inner.code = PD_NONE;
    bool is_code = (abbreviation->tag == PD_TAG_SUBPROGRAM ||
                    abbreviation->tag == PD_TAG_INLINED_SUBROUTINE) &&
                   pd_has_ranges(abbreviation);
    if (!is_code && abbreviation->has_fixed_size) {
        pd_skip(c, abbreviation->size);
    } else {
        pd_dwarf_entry entry;
        pd_take_values(unit, c, abbreviation, &entry);
        if (is_code && !c->failed && !add_code_scope(walk, &entry, offset, &inner)) return false;
    }
    return !abbreviation->has_children || descend(walk, abbreviation, offset, inner);
}

pd_scopes *pd_scopes_of(pd_dwarf_unit *unit) {
    if (unit->scopes) return unit->scopes;
    pd_context *cx = unit->file->module->cx;
    pd_scopes *scopes = unit->scopes = pd_arena_allocate(cx, sizeof *scopes);
    if (!scopes) return NULL;
    struct walk walk = {cx, unit, scopes, {PD_NONE, PD_NONE, 0}, .fault = "entry"};
    pd_cursor c = unit->entries;
    while (c.left)
        if (!take_entry(&walk, &c)) pd_fail(&c);
    PD_VECTOR_RELEASE(cx, &walk.outer);
    /* A fault shows only some way after it, so what came before may be wrong as well. */
    if (c.failed) {
        pd_report_bad_unit(unit, walk.fault);
        PD_VECTOR_RELEASE(cx, &scopes->code);
        PD_VECTOR_RELEASE(cx, &scopes->names);
        PD_VECTOR_RELEASE(cx, &scopes->innermost.added);
    }
    pd_address_map_flatten(cx, &scopes->innermost);
    return scopes;
}

uint32_t pd_name_scope_around(const pd_scopes *scopes, uint64_t offset) {
    size_t count = PD_COUNT_UP_TO(&scopes->names, offset - 1);
    uint32_t scope = count ? (uint32_t)count - 1 : PD_NONE;
    while (scope != PD_NONE && PD_AT(&scopes->names, scope).end <= offset)
        scope = PD_AT(&scopes->names, scope).parent;
    return scope;
}

bool pd_find_copy(const pd_dwarf_unit *unit, pd_dwarf_reference origin, uint64_t *address) {
    uint32_t within =
        pd_table_get(&unit->scopes->copies, origin.unit->file != unit->file, origin.offset);
    *address = unit->file->module->code.start + within;
    return within != PD_NONE;
}
