/* The entries of functions. What describes one is spread over its declaration, its abstract
 * instance and its code, as compilers do. */
#include "harness/symbols/dwarf.h"

static void put_names(fuzz_unit *u, const fuzz_source_function *f) {
    fuzz_put_string(u, DW_AT_name, f->name);
    if (f->linkage_name)
        fuzz_put_string(u, FUZZ_PICK(u->c, DW_AT_linkage_name, DW_AT_MIPS_linkage_name),
                        f->linkage_name);
    if (f->is_external && u->version >= 4 && FUZZ_ONE_IN(u->c, 2))
        fuzz_put_attribute(u, DW_AT_external, DW_FORM_flag_present, 0);
    else if (f->is_external || FUZZ_ONE_IN(u->c, 4))
        fuzz_put_attribute(u, DW_AT_external, DW_FORM_flag, f->is_external);
}

static void put_place(fuzz_unit *u, uint16_t file_attribute, uint16_t line_attribute,
                      fuzz_place place) {
    fuzz_put_number(u, file_attribute, (u->skeleton ? u->skeleton : u)->file_numbers[place.source]);
    fuzz_put_number(u, line_attribute, place.line);
}

/* An entry that has no bearing on any answer. It may be a closed scope of names. */
static void maybe_put_bystander(fuzz_unit *u) {
    if (!FUZZ_ONE_IN(u->c, 5)) return;
    bool has_children = FUZZ_ONE_IN(u->c, 2);
    fuzz_begin_entry(u, has_children ? DW_TAG_structure_type : DW_TAG_variable, has_children);
    fuzz_put_string(u, DW_AT_name, "bystander");
    fuzz_end_entry(u);
    if (has_children) fuzz_end_children(u);
}

static void end_entries(fuzz_unit *u, size_t count) {
    while (count--) fuzz_end_children(u);
}

/* Returns how many entries are left open. A nested class may be defined outside the one that
 * declares it. */
static size_t put_qualifiers(fuzz_unit *u, const fuzz_source_function *f) {
    size_t open = 0;
    for (size_t i = 0; i < f->qualifier_count; i++, open++) {
        bool is_defined_apart = i && !u->m->suits_llvm && FUZZ_ONE_IN(u->c, 6);
        fuzz_entry entry = fuzz_begin_entry(u, f->qualifiers[i].tag, !is_defined_apart);
        if (f->qualifiers[i].name) fuzz_put_string(u, DW_AT_name, f->qualifiers[i].name);
        fuzz_end_entry(u);
        if (is_defined_apart) {
            end_entries(u, open);
            open = 0;
            fuzz_begin_entry(u, f->qualifiers[i].tag, true);
            fuzz_put_reference(u, DW_AT_specification, entry);
            fuzz_end_entry(u);
        }
        maybe_put_bystander(u);
    }
    return open;
}

/* Returns 1 if it has opened one. */
static size_t maybe_begin_block(fuzz_unit *u) {
    if (!FUZZ_ONE_IN(u->c, 5)) return 0;
    fuzz_begin_entry(u, DW_TAG_lexical_block, true);
    fuzz_end_entry(u);
    return 1;
}

static fuzz_entry put_declaration(fuzz_unit *u, const fuzz_source_function *f, fuzz_place place) {
    size_t open = put_qualifiers(u, f);
    if (open) open += maybe_begin_block(u);
    bool has_children = FUZZ_ONE_IN(u->c, 4);
    fuzz_entry entry = fuzz_begin_entry(u, DW_TAG_subprogram, has_children);
    put_names(u, f);
    put_place(u, DW_AT_decl_file, DW_AT_decl_line, place);
    fuzz_end_entry(u);
    end_entries(u, open + has_children);
    return entry;
}

/* A definition gives only those parts of its place that differ from its declaration's. */
static fuzz_entry put_origin(fuzz_unit *u, const fuzz_source_function *f) {
    fuzz_case *c = u->c;
    if (FUZZ_ONE_IN(c, 2)) return put_declaration(u, f, f->place);
    fuzz_place declared = f->place;
    if (FUZZ_ONE_IN(c, 2)) declared.line += 100;
    if (FUZZ_ONE_IN(c, 2)) declared.source = FUZZ_BELOW(c, FUZZ_SOURCES - 1);
    fuzz_entry declaration = put_declaration(u, f, declared);
    fuzz_entry entry = fuzz_begin_entry(u, DW_TAG_subprogram, false);
    fuzz_put_reference(u, DW_AT_specification, declaration);
    if (declared.source != f->place.source)
        put_place(u, DW_AT_decl_file, DW_AT_decl_line, f->place);
    else if (declared.line != f->place.line)
        fuzz_put_number(u, DW_AT_decl_line, f->place.line);
    fuzz_end_entry(u);
    for (size_t links = FUZZ_ONE_IN(c, 16) ? fuzz_swept(c, 14) : 0; links; links--) {
        fuzz_entry next = fuzz_begin_entry(u, DW_TAG_subprogram, false);
        fuzz_put_reference(u, DW_AT_abstract_origin, entry);
        fuzz_end_entry(u);
        entry = next;
    }
    return entry;
}

void fuzz_put_origins(fuzz_unit *u, fuzz_entry origins[FUZZ_SOURCE_FUNCTIONS]) {
    for (size_t i = 0; i < FUZZ_SOURCE_FUNCTIONS; i++)
        if (!origins[i].unit) origins[i] = put_origin(u, &u->m->functions[i]);
}

/* The linker leaves a discarded function at address 0, or near the last. The calls in it keep their
 * offsets, which may then be addresses of real code. */
static void put_discarded_function(fuzz_unit *u, fuzz_entry origin) {
    fuzz_begin_entry(u, DW_TAG_subprogram, true);
    fuzz_put_reference(u, DW_AT_abstract_origin, origin);
    if (FUZZ_ONE_IN(u->c, 2)) {
        fuzz_put_dead_list(u);
    } else {
        fuzz_put_address(u, DW_AT_low_pc, 0);
        fuzz_put_address(u, DW_AT_high_pc, fuzz_slot_address(u->m, FUZZ_SLOTS));
    }
    fuzz_end_entry(u);
    fuzz_begin_entry(u, DW_TAG_inlined_subroutine, false);
    fuzz_put_reference(u, DW_AT_abstract_origin, origin);
    fuzz_put_address(u, DW_AT_low_pc, fuzz_slot_address(u->m, 0));
    fuzz_put_address(u, DW_AT_high_pc, fuzz_slot_address(u->m, FUZZ_SLOTS));
    fuzz_end_entry(u);
    fuzz_end_children(u);
}

/* With no `origin`, the entry describes its function itself. */
static void put_scope_entry(fuzz_unit *u, const fuzz_scope *scope, const fuzz_entry *origin,
                            bool has_children) {
    fuzz_begin_entry(u, scope->caller ? DW_TAG_inlined_subroutine : DW_TAG_subprogram,
                     has_children);
    if (origin) {
        fuzz_put_reference(u, DW_AT_abstract_origin, *origin);
    } else {
        put_names(u, scope->function);
        put_place(u, DW_AT_decl_file, DW_AT_decl_line, scope->function->place);
    }
    fuzz_put_ranges(u, scope->slots);
    if (scope->caller) put_place(u, DW_AT_call_file, DW_AT_call_line, scope->call);
    fuzz_end_entry(u);
}

/* The entry of a function may hold those of the next ones, as it does for nested functions. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the model's calls. */
static void put_scopes(fuzz_unit *u, const fuzz_scope *scope, const fuzz_entry *origins) {
    enum { MOST_AROUND_CODE = 2 }; /* more could pass the tiny build's depth of entries */
    size_t nested = 0;
    for (; scope; scope = scope->next) {
        const fuzz_source_function *f = scope->function;
        bool holds_next = !scope->caller && !u->m->suits_llvm && FUZZ_ONE_IN(u->c, 6);
        bool is_described_here = !scope->caller && !nested && !holds_next && !f->symbol &&
                                 f->qualifier_count <= MOST_AROUND_CODE && FUZZ_ONE_IN(u->c, 2);
        size_t open = is_described_here ? put_qualifiers(u, f)
                      : scope->caller   ? maybe_begin_block(u)
                                        : 0;
        bool has_children = scope->first_callee || holds_next;
        put_scope_entry(u, scope, is_described_here ? NULL : &origins[f - u->m->functions],
                        has_children);
        put_scopes(u, scope->first_callee, origins);
        nested += holds_next;
        end_entries(u, open + has_children - holds_next);
        maybe_put_bystander(u);
    }
    end_entries(u, nested);
}

void fuzz_put_functions(fuzz_unit *u, const fuzz_scope *first, const fuzz_entry *origins) {
    put_scopes(u, first, origins);
    if (u->m->suits_llvm) return;
    if (FUZZ_ONE_IN(u->c, 4)) put_discarded_function(u, origins[0]);
    if (FUZZ_ONE_IN(u->c, 200)) fuzz_put_deepest_entries(u);
    if (first == u->m->flawed) fuzz_put_flaw(u);
}
