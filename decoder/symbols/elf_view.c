#include "symbols/elf_view.h"

void pd_elf_view_begin(pd_elf_view *view, const pd_elf *elf, pd_context *cx) {
    *view = (pd_elf_view){*elf, *elf->file.provider, elf->cx};
    view->elf.cx = view->provider.cx = cx;
    view->elf.file.provider = &view->provider;
    cx->ledger = view->run->ledger;
    cx->symbol_allowance = view->run->symbol_allowance;
    cx->options.inflater = view->run->options.inflater;
}

/* A section that went past the limit has used up the allowance, but does not stop the run. */
void pd_elf_view_end(const pd_elf_view *view) {
    const pd_context *cx = view->elf.cx;
    pd_context *run = view->run;
    uint64_t allowed = pd_ledger_allowance(&run->ledger, &run->options.limits);
    run->ledger.expanded = pd_max(run->ledger.expanded, pd_min(cx->ledger.expanded, allowed));
    run->symbol_allowance = cx->symbol_allowance;
    run->options.inflater = cx->options.inflater;
}
