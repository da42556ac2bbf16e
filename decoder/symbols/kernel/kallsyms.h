/* A copy of /proc/kallsyms. Malformed lines are skipped. The text must last, since the names point
 * into it. */
#ifndef PD_SYMBOLS_KERNEL_KALLSYMS_H
#define PD_SYMBOLS_KERNEL_KALLSYMS_H

#include "base/interner.h"
#include "base/table.h"
#include "symbols/symbol_table.h"

enum { PD_PAGE = 4096 };

static inline uint64_t pd_page_of(uint64_t address) {
    return address & ~(uint64_t)(PD_PAGE - 1);
}

typedef struct pd_kallsyms_module {
    pd_symbol_table functions;
    uint64_t first, last; /* where its lowest and its highest function start */
} pd_kallsyms_module;

typedef struct pd_kallsyms {
    pd_symbol_table kernel;
    pd_interner module_names;
    PD_VECTOR(pd_kallsyms_module) modules; /* by the number of their name */
    pd_table module_pages;                 /* those that hold any symbol of a module */
    bool is_cut;
} pd_kallsyms;

void pd_parse_kallsyms(pd_context *cx, pd_bytes text, pd_kallsyms *kallsyms);

static inline bool pd_kallsyms_uses_page(const pd_kallsyms *kallsyms, uint64_t page) {
    return pd_table_get(&kallsyms->module_pages, 0, page) != PD_NONE;
}

/* By a recorded name such as "[ext4]" or "/lib/modules/snd-pcm.ko.xz". NULL if there is none. */
pd_kallsyms_module *pd_kallsyms_module_at(pd_context *cx, pd_kallsyms *kallsyms, pd_bytes path);

#endif
