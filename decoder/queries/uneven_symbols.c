#include "queries/uneven_symbols.h"

#include "base/message_list.h"
#include "queries/by_name.h"
#include "queries/group_by.h"

/* What the shown event has of all the modules of one name, in each recording. */
struct symbols_found {
    bool has_names[PD_SIDES], lacks_file[PD_SIDES];
    bool has_partial_file[PD_SIDES]; /* a stripped or damaged one */
    uint32_t function;               /* a named one */
};

typedef PD_VECTOR(struct symbols_found) found_by_module;

static void note_file(struct symbols_found *entry, size_t side, const pd_module *module) {
    const pd_module_findings *findings = &module->findings;
    entry->lacks_file[side] |= findings->state == PD_MODULE_MISSING ||
                               findings->state == PD_MODULE_MISMATCH || module->is_replaced;
    entry->has_partial_file[side] |= findings->is_stripped || findings->is_damaged;
}

/* If both files are partial, it may be chance that only one side's samples fell on a name. */
static bool has_names_alone(const struct symbols_found *entry, size_t side, size_t other) {
    return entry->has_names[side] && !entry->has_names[other] &&
           (entry->lacks_file[other] ||
            (entry->has_partial_file[other] && !entry->has_partial_file[side]));
}

static void note_functions(found_by_module *found, pd_profile *profile, size_t side,
                           const pd_index_list *modules) {
    pd_groups groups = pd_group_by(&(pd_query){profile, .keys = {{PD_KEY_function}, 1}});
    for (size_t i = 0; i < groups.count && !profile->cx->stopped; i++) {
        uint32_t number = PD_AT(&groups, i).line.function;
        const pd_function *function = &PD_AT(&profile->functions, number);
        uint32_t module = PD_AT(modules, function->module);
        if (!PD_EXTEND(profile->cx, found, (size_t)module + 1)) break;
        struct symbols_found *entry = &PD_AT(found, module);
        note_file(entry, side, pd_module_of_function(profile, number));
        if (!function->named || number == PD_TRUNCATED) continue;
        entry->has_names[side] = true;
        entry->function = number;
    }
    PD_VECTOR_RELEASE(profile->cx, &groups);
}

/* One of the module's functions loses its name, and takes over all of the module's locations. */
static void drop_names(const found_by_module *found, pd_profile *profile, size_t side,
                       const pd_index_list *modules, pd_message_list *listed) {
    size_t other = side == PD_BEFORE ? PD_AFTER : PD_BEFORE;
    for (size_t i = 0; i < profile->locations.count && !profile->cx->stopped; i++) {
        pd_location *location = &PD_AT(&profile->locations, i);
        uint32_t number = PD_AT(modules, location->module);
        if (number >= found->count) continue;
        const struct symbols_found *entry = &PD_AT(found, number);
        if (!has_names_alone(entry, side, other)) continue;
        pd_function *function = &PD_AT(&profile->functions, entry->function);
        const pd_module *module = pd_module_of_function(profile, entry->function);
        if (function->named)
            pd_list_add(listed, "%.*s (missing %s)", PD_TEXT(module->short_name),
                        other == PD_BEFORE ? "before" : "after");
        *function = (pd_function){function->module, .name = module->label};
        pd_line line = {.function = entry->function};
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
