#include "symbols/elf_view.h"

void pd_elf_view_begin(pd_elf_view *view, const pd_elf *elf, pd_context *cx) {
    *view = (pd_elf_view){*elf, *elf->file.lender, elf->cx};
    view->elf.cx = view->lender.cx = cx;
    view->elf.file.lender = &view->lender;
    cx->compressed_bytes = view->run->compressed_bytes;
    cx->expanded_bytes = view->run->expanded_bytes;
    cx->cheap_bytes = view->run->cheap_bytes;
}

void pd_elf_view_end(const pd_elf_view *view) {
    view->run->compressed_bytes = view->elf.cx->compressed_bytes;
    view->run->expanded_bytes = view->elf.cx->expanded_bytes;
}
