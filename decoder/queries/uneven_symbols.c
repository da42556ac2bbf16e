#include "queries/uneven_symbols.h"

#include "base/message_list.h"
#include "queries/by_name.h"
#include "queries/group_by.h"

/* With fewer samples, no function that hides among the nameless can seem to have changed. */
enum { TELLING_SAMPLES = 10 };

/* What the shown event has of all the modules of one name, in one recording. */
struct symbols_found {
    bool has_names, lacks_file;
    bool has_partial_file; /* a stripped or damaged one */
    bool has_many_nameless;
    uint32_t function; /* a named one */
};

struct module_found {
    struct symbols_found in[PD_SIDES];
};

typedef PD_VECTOR(struct module_found) found_by_module;

static void note_file(struct symbols_found *found, const pd_module *module) {
    const pd_module_findings *findings = &module->findings;
    found->lacks_file |= findings->state == PD_MODULE_MISSING ||
                         findings->state == PD_MODULE_MISMATCH || module->is_replaced;
    found->has_partial_file |= findings->is_stripped || findings->is_damaged;
}

static void note_functions(found_by_module *found, pd_profile *profile, size_t side,
                           const pd_index_list *modules) {
    pd_groups groups = pd_group_by(&(pd_query){profile, .keys = {{PD_KEY_function}, 1}});
    for (size_t i = 0; i < groups.count && !profile->cx->stopped; i++) {
        uint32_t number = PD_AT(&groups, i).line.function;
        const pd_function *function = &PD_AT(&profile->functions, number);
        uint32_t module = PD_AT(modules, function->module);
        if (!PD_EXTEND(profile->cx, found, (size_t)module + 1)) break;
        struct symbols_found *entry = &PD_AT(found, module).in[side];
        note_file(entry, pd_module_of_function(profile, number));
        if (!function->named || number == PD_TRUNCATED) {
            entry->has_many_nameless |= PD_AT(&groups, i).total.samples >= TELLING_SAMPLES;
            continue;
        }
        entry->has_names = true;
        entry->function = number;
    }
    PD_VECTOR_RELEASE(profile->cx, &groups);
}

/* If both files are partial, it may be chance that only one side's samples fell on a name. */
static bool lacks_names_of(const struct symbols_found *own, const struct symbols_found *other) {
    if (!other->has_names) return false;
    bool is_poorer = own->has_partial_file && !other->has_partial_file;
    return own->has_names ? is_poorer && own->has_many_nameless : is_poorer || own->lacks_file;
}

/* One of the module's functions loses its name, and takes over all of the module's locations. */
static void drop_names(const found_by_module *found, pd_profile *profile, size_t side,
                       const pd_index_list *modules, pd_message_list *listed) {
    size_t other = side == PD_BEFORE ? PD_AFTER : PD_BEFORE;
    for (size_t i = 0; i < profile->locations.count && !profile->cx->stopped; i++) {
        pd_location *location = &PD_AT(&profile->locations, i);
        uint32_t number = PD_AT(modules, location->module);
        if (number >= found->count) continue;
        const struct symbols_found *in = PD_AT(found, number).in;
        bool is_richer = lacks_names_of(&in[other], &in[side]);
        if (!in[side].has_names || (!is_richer && !lacks_names_of(&in[side], &in[other]))) continue;
        pd_function *function = &PD_AT(&profile->functions, in[side].function);
        const pd_module *module = pd_module_of_function(profile, in[side].function);
        if (function->named && is_richer)
            pd_list_add(listed, "%.*s (missing %s)", PD_TEXT(module->short_name),
                        other == PD_BEFORE ? "before" : "after");
        *function = (pd_function){function->module, .name = module->label};
        pd_line line = {.function = in[side].function};
        location->lines =
            pd_intern(profile->cx, &profile->line_lists, pd_bytes_at(&line, sizeof line));
    }
}

bool pd_even_out_symbols(pd_profile *const sides[PD_SIDES]) {
    pd_context *cx = sides[PD_BEFORE]->cx;
    pd_name_numbers numbering = {.cx = cx};
    pd_index_list modules[PD_SIDES];
    found_by_module found = {0};
    pd_message_list listed = {0};
    for (size_t side = 0; side < PD_SIDES; side++) {
        modules[side] = pd_number_modules(&numbering, sides[side]);
        note_functions(&found, sides[side], side, &modules[side]);
    }
    for (size_t side = 0; side < PD_SIDES; side++)
        drop_names(&found, sides[side], side, &modules[side], &listed);
    if (listed.length)
        pd_report(cx, PD_CODE_UNEVEN_SYMBOLS, pd_at(0),
                  "only one recording has symbols for these modules, so each is compared as a "
                  "whole: %s",
                  pd_list_text(&listed));
    return !cx->stopped;
}
