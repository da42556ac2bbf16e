/* One DWARF unit of version 5 with no sections yet, for tests that fill in what they need. */
#ifndef TESTS_SUPPORT_DWARF_UNIT_H
#define TESTS_SUPPORT_DWARF_UNIT_H

#include "support/symbol_rig.h"
#include "symbols/dwarf/debug_file.h"

/* Its module has code at every address from 1 on. It lasts as long as the rig. */
static inline pd_dwarf_unit *test_dwarf_unit(test_rig *rig) {
    struct whole {
        pd_symbol_source source;
        pd_dwarf_module module;
        pd_dwarf_file file;
        pd_dwarf_unit unit;
    } *w = tw_keep(rig->keeper, NULL, sizeof *w);
    pd_symbol_source_open(&w->source, &rig->cx, &rig->lender.files, NULL);
    w->module = (pd_dwarf_module){&rig->cx, &w->source, pd_string("/bin/app"), {1, UINT64_MAX}, 0};
    w->file = (pd_dwarf_file){&w->module, .has_read_lines = true};
    w->unit = (pd_dwarf_unit){.file = &w->file, .format = {5, 8, 4}, .steps_left = 10000};
    return &w->unit;
}

#endif
