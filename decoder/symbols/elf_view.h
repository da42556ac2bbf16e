/* Reads from an open file into an optional context, instead of the run's. */
#ifndef PD_SYMBOLS_ELF_VIEW_H
#define PD_SYMBOLS_ELF_VIEW_H

#include "symbols/elf/elf.h"

/* It must not move, and lasts while the file is open. Close the file, and never the view. */
typedef struct pd_elf_view {
    pd_elf elf;
    pd_file_provider provider;
    pd_context *run;
} pd_elf_view;

/* What is read through `view->elf` belongs to `cx`. Until the view ends, `cx` has the run's account
 * of decompressed bytes and its inflater, so the run must decompress nothing itself. */
void pd_elf_view_begin(pd_elf_view *view, const pd_elf *elf, pd_context *cx);
void pd_elf_view_end(const pd_elf_view *view);

#endif
