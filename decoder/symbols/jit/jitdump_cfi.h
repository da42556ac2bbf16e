/* The call-frame information in a jitdump's unwinding records. Each holds an .eh_frame section for
 * one function. */
#ifndef PD_SYMBOLS_JIT_JITDUMP_CFI_H
#define PD_SYMBOLS_JIT_JITDUMP_CFI_H

#include "symbols/dwarf/cfi.h"
#include "symbols/jit/jitdump.h"

typedef struct pd_jit_cfi {
    bool was_read;
    PD_VECTOR(struct pd_jit_section {
        uint64_t start;   /* the position of its function */
        uint64_t address; /* at which that was loaded */
        pd_cfi cfi;
    })
    sections;
} pd_jit_cfi;

void pd_jit_cfi_read(const pd_symbol_file *file, const pd_jitdump *dump, pd_jit_cfi *cfi);

/* The section with an FDE for the position, or NULL. `address` is where that FDE has the position,
 * even if the code has moved since. */
const pd_cfi *pd_jit_fde_at(const pd_jit_cfi *cfi, const pd_jitdump *dump, uint64_t position,
                            uint64_t *address, pd_fde *fde);

#endif
