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

static fuzz_entry put_declaration(fuzz_unit *u, const fuzz_source_function *f, fuzz_place place) {
    for (size_t i = 0; i < f->qualifier_count; i++) {
        fuzz_begin_entry(u, f->qualifiers[i].tag, true);
        if (f->qualifiers[i].name) fuzz_put_string(u, DW_AT_name, f->qualifiers[i].name);
        fuzz_end_entry(u);
        maybe_put_bystander(u);
    }
    bool has_children = FUZZ_ONE_IN(u->c, 4);
    fuzz_entry entry = fuzz_begin_entry(u, DW_TAG_subprogram, has_children);
    put_names(u, f);
    put_place(u, DW_AT_decl_file, DW_AT_decl_line, place);
    fuzz_end_entry(u);
    for (size_t i = 0; i < f->qualifier_count + has_children; i++) fuzz_end_children(u);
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
    for (size_t links = FUZZ_ONE_IN(c, 16) ? fuzz_swept(c, 13) : 0; links; links--) {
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

/* The linker leaves a discarded function at address 0. The calls in it keep their offsets, which
 * may then be addresses of real code. */
static void put_discarded_function(fuzz_unit *u, fuzz_entry origin) {
    fuzz_begin_entry(u, DW_TAG_subprogram, true);
    fuzz_put_reference(u, DW_AT_abstract_origin, origin);
    fuzz_put_address(u, DW_AT_low_pc, 0);
    fuzz_put_address(u, DW_AT_high_pc, fuzz_slot_address(u->m, FUZZ_SLOTS));
    fuzz_end_entry(u);
    fuzz_begin_entry(u, DW_TAG_inlined_subroutine, false);
    fuzz_put_reference(u, DW_AT_abstract_origin, origin);
    fuzz_put_address(u, DW_AT_low_pc, fuzz_slot_address(u->m, 0));
    fuzz_put_address(u, DW_AT_high_pc, fuzz_slot_address(u->m, FUZZ_SLOTS));
    fuzz_end_entry(u);
    fuzz_end_children(u);
}

static void put_scope_entry(fuzz_unit *u, const fuzz_scope *scope, const fuzz_entry *origins) {
    const fuzz_source_function *f = scope->function;
    fuzz_begin_entry(u, scope->caller ? DW_TAG_inlined_subroutine : DW_TAG_subprogram,
                     scope->first_callee);
    if (!scope->caller && !f->qualifier_count && !f->symbol && FUZZ_ONE_IN(u->c, 2)) {
        put_names(u, f);
        put_place(u, DW_AT_decl_file, DW_AT_decl_line, f->place);
    } else {
        fuzz_put_reference(u, DW_AT_abstract_origin, origins[f->expected.number]);
    }
    fuzz_put_ranges(u, scope->slots);
    if (scope->caller) put_place(u, DW_AT_call_file, DW_AT_call_line, scope->call);
    fuzz_end_entry(u);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the model's calls. */
static void put_scopes(fuzz_unit *u, const fuzz_scope *scope, const fuzz_entry *origins) {
    for (; scope; scope = scope->next) {
        bool is_in_block = scope->caller && FUZZ_ONE_IN(u->c, 5);
        if (is_in_block) {
            fuzz_begin_entry(u, DW_TAG_lexical_block, true);
            fuzz_end_entry(u);
        }
        put_scope_entry(u, scope, origins);
        if (scope->first_callee) {
            put_scopes(u, scope->first_callee, origins);
            fuzz_end_children(u);
        }
        if (is_in_block) fuzz_end_children(u);
        maybe_put_bystander(u);
    }
}

void fuzz_put_functions(fuzz_unit *u, const fuzz_scope *first, const fuzz_entry *origins) {
    put_scopes(u, first, origins);
    if (!u->m->suits_llvm && FUZZ_ONE_IN(u->c, 4)) put_discarded_function(u, origins[0]);
}
