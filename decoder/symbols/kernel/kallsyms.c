#include "symbols/kernel/kallsyms.h"

#include "common/paths.h"
#include "symbols/text_lines.h"

enum { LONGEST_MODULE_NAME = 64, USUAL_LINE = 40, LARGEST_FUNCTION = 1 << 20 };

/* Copying from a terminal turns tabs into spaces, and pads lines with them. */
static pd_bytes take_word(pd_cursor *line) {
    pd_cursor end = *line;
    while (pd_peek(&end) > ' ') pd_skip(&end, 1);
    pd_bytes word = pd_take_bytes(line, line->left - end.left);
    pd_skip_blanks(line);
    return word;
}

static pd_kallsyms_module *module_named(pd_context *cx, pd_kallsyms *kallsyms, pd_bytes name) {
    if (!PD_RESERVE(cx, &kallsyms->modules, 1u)) return NULL;
    uint32_t number = pd_intern(cx, &kallsyms->module_names, name);
    if (number == PD_NONE) return NULL;
    if (number == kallsyms->modules.count)
        PD_APPEND_RESERVED(&kallsyms->modules, ((pd_kallsyms_module){.first = UINT64_MAX}));
    return &PD_AT(&kallsyms->modules, number);
}

/* "ffffffffc0a01010 t name\t[module]". Sets `module` to that of the line's symbol. False if
 * there is no memory. */
static bool add_kallsyms_line(pd_context *cx, pd_cursor line, pd_kallsyms *kallsyms,
                              pd_kallsyms_module **module) {
    uint64_t address = pd_take_number(&line, 16);
    pd_skip_blanks(&line);
    int type = pd_u8(&line) | ('a' - 'A');
    pd_skip_blanks(&line);
    /* Addresses are zero when the kernel hid them from the reader. */
    if (!address || !line.left || pd_peek(&line) == '$') return true;
    bool is_code = type == 't' || type == 'w', is_listed = is_code || type == 'd' || type == 'b';
    pd_symbol_entry function = pd_symbol_entry_at(address, 0, take_word(&line));
    function.unsized = true;
    function.end = UINT64_MAX;
    *module = NULL;
    if (!pd_accept(&line, "[")) return !is_listed || PD_APPEND(cx, &kallsyms->kernel, function);
    *module = module_named(cx, kallsyms, pd_take_until(&line, ']'));
    if (!*module || !pd_table_put(cx, &kallsyms->module_pages, 0, pd_page_of(address), 0))
        return false;
    if (is_code) {
        (*module)->first = pd_min((*module)->first, address);
        (*module)->last = pd_max((*module)->last, address);
    }
    return !is_listed || PD_APPEND(cx, &(*module)->functions, function);
}

/* The last line of a cut file may have half a name. The kernel's symbols are in order, so that line
 * still ends the function before it. A module's are not, and any of its functions may be missing,
 * whose samples would go to a neighbour. */
static void take_cut_line(pd_context *cx, pd_cursor line, pd_kallsyms *kallsyms,
                          pd_kallsyms_module *module) {
    kallsyms->is_cut = true;
    if (module) PD_CLEAR(&module->functions);
    if (module || !kallsyms->kernel.count) return;
    uint64_t end = pd_take_number(&line, 16), last = PD_LAST(&kallsyms->kernel).start;
    /* A line that lies far off is the first of a module, and says nothing of the kernel. */
    if (pd_peek(&line) != ' ' || end - last > LARGEST_FUNCTION) end = last;
    pd_symbol_entry nameless = pd_symbol_entry_at(end, 0, pd_string(""));
    nameless.unsized = true;
    PD_IGNORE(PD_APPEND(cx, &kallsyms->kernel, nameless));
}

/* Nothing says where the last symbol ends. Like perf, give it a whole page more. */
static void finish_table(pd_context *cx, pd_symbol_table *table) {
    PD_SORT_BY_START(cx, table);
    if (!table->count) return;
    pd_symbol_entry *last = &PD_AT(table, table->count - 1);
    last->end = pd_page_of(pd_add_capped(last->start, 2 * PD_PAGE - 1));
}

void pd_parse_kallsyms(pd_context *cx, pd_bytes text, pd_kallsyms *kallsyms) {
    pd_cursor c = pd_text_cursor(text);
    if (!PD_RESERVE(cx, &kallsyms->kernel, text.size / USUAL_LINE)) return;
    bool ends_well = pd_ends_with(text, "\n") || pd_ends_with(text, "]");
    for (pd_kallsyms_module *module = NULL; c.left;) {
        pd_cursor line = pd_take_line(&c);
        pd_skip_blanks(&line);
        if (line.left && !c.left && !ends_well)
            take_cut_line(cx, line, kallsyms, module);
        else if (!add_kallsyms_line(cx, line, kallsyms, &module))
            break;
    }
    finish_table(cx, &kallsyms->kernel);
    for (size_t i = 0; i < kallsyms->modules.count; i++)
        finish_table(cx, &PD_AT(&kallsyms->modules, i).functions);
}

pd_kallsyms_module *pd_kallsyms_module_at(pd_context *cx, pd_kallsyms *kallsyms, pd_bytes path) {
    pd_cursor c = pd_cursor_over(pd_base_name(path), false);
    pd_bytes stem = pd_take_until(&c, pd_accept(&c, "[") ? ']' : '.');

    char name[LONGEST_MODULE_NAME];
    size_t size = pd_clamp(stem.size, sizeof name);
    pd_copy_into(name, sizeof name, pd_bytes_at(stem.data, size));
    for (size_t i = 0; i < size; i++)
        if (name[i] == '-') name[i] = '_';
    uint32_t number = pd_interned(cx, &kallsyms->module_names, pd_bytes_at(name, size));
    return number == PD_NONE ? NULL : &PD_AT(&kallsyms->modules, number);
}
