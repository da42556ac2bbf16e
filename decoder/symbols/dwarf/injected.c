#include "symbols/dwarf/injected.h"

#include "symbols/dwarf/line_table.h"
#include "symbols/line_bias.h"

static bool is_injected(pd_dwarf_file *file) {
    enum { BARE_ROOT = 5 }; /* the bytes of an abbreviation code and of one offset */
    pd_dwarf_unit *unit = file->units.count == 1 ? &PD_AT(&file->units, 0) : NULL;
    pd_dwarf_entry root;
    return unit && unit->entries.left == BARE_ROOT && pd_read_entry(pd_root_of(unit), &root) &&
           pd_has_attribute(root.abbreviation, PD_ATTRIBUTE_STMT_LIST);
}

uint64_t pd_adapt_to_injected_file(pd_dwarf_file *file, pd_symbol_table *symbols) {
    if (!is_injected(file)) return 0;
    pd_dwarf_module *module = file->module;
    pd_range code = module->code;
    file->is_injected = true;
    module->code.size = pd_add_capped(code.size, PD_LINE_BIAS);
    const pd_line_table *table = pd_line_rows_of(&PD_AT(&file->units, 0));
    if (!table || !table->rows.count) return 0;
    uint64_t first = PD_AT(&table->rows, 0).start - code.start;
    if (first < PD_LINE_BIAS) return 0;
    /* V8 gives a prologue no line, so only its way of naming functions may tell. */
    pd_symbol symbol;
    bool is_biased = pd_shows_line_bias(first, code.size) ||
                     !pd_range_holds(code, PD_LAST(&table->rows).start) ||
                     (pd_symbol_table_find(module->source->cx, symbols, code.start, &symbol) &&
                      pd_starts_with(symbol.name, "JS:"));
    return is_biased ? PD_LINE_BIAS : 0;
}
