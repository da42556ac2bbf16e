#include "queries/by_name.h"

static uint32_t number_of_module(pd_name_numbers *numbering, const pd_module *module) {
    return pd_intern(numbering->cx, &numbering->names,
                     pd_is_jit(module) ? pd_string("") : module->short_name);
}

pd_index_list pd_number_modules(pd_name_numbers *numbering, const pd_profile *profile) {
    pd_index_list numbers = {0};
    for (size_t i = 0; i < profile->modules.count; i++) {
        uint32_t number = number_of_module(numbering, &PD_AT(&profile->modules, i));
        if (!PD_APPEND(numbering->cx, &numbers, number)) break;
    }
    return numbers;
}

pd_index_list pd_number_functions(pd_name_numbers *numbering, const pd_profile *profile) {
    pd_context *cx = numbering->cx;
    pd_index_list numbers = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const pd_function *function = &PD_AT(&profile->functions, i);
        uint32_t module = number_of_module(numbering, pd_module_of_function(profile, i));
        /* Nameless code bears the label of its module, which differs between JITs. */
        bool has_name = function->named || i == PD_TRUNCATED;
        uint32_t name = pd_intern(cx, &numbering->names, has_name ? function->name : pd_string(""));
        uint32_t number = pd_table_number(cx, &numbering->functions, module, name);
        if (!PD_APPEND(cx, &numbers, number)) break;
    }
    return numbers;
}

/* Replaces each number by the last place in the list that has it. */
static pd_index_list last_places(pd_context *cx, pd_index_list numbers) {
    pd_table last = {0};
    for (uint32_t i = 0; i < numbers.count; i++)
        PD_IGNORE(pd_table_put(cx, &last, 0, PD_AT(&numbers, i), i));
    for (size_t i = 0; i < numbers.count; i++)
        PD_AT(&numbers, i) = pd_table_get(&last, 0, PD_AT(&numbers, i));
    pd_table_release(cx, &last);
    return numbers;
}

bool pd_unite_by_name(pd_profile *profile) {
    pd_context *cx = profile->cx;
    pd_name_numbers numbering = {.cx = cx};
    pd_index_list modules = last_places(cx, pd_number_modules(&numbering, profile));
    pd_index_list functions = last_places(cx, pd_number_functions(&numbering, profile));
    pd_buffer united = {0};
    for (uint32_t i = 0; i < profile->locations.count && !cx->stopped; i++) {
        pd_line_list lines = pd_lines_of(profile, i);
        PD_CLEAR(&united);
        for (size_t k = 0; k < lines.count; k++) {
            pd_line line = PD_AT(&lines, k);
            line.function = PD_AT(&functions, line.function);
            PD_IGNORE(pd_buffer_add(cx, &united, pd_bytes_at(&line, sizeof line)));
        }
        pd_location *location = &PD_AT(&profile->locations, i);
        location->lines = pd_intern(cx, &profile->line_lists, pd_buffer_bytes(&united));
        location->module = PD_AT(&modules, location->module);
    }
    return !cx->stopped;
}
