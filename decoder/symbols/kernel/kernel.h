/* What the kernel's sources of names need to know from the recording. */
#ifndef PD_SYMBOLS_KERNEL_KERNEL_H
#define PD_SYMBOLS_KERNEL_KERNEL_H

#include <perfdecode/reader.h>

#include "symbols/module.h"

/* Where a kernel module's code lies depends on the processor. Call this before one is searched. */
void pd_symbols_take_processor(pd_symbols *symbols, const pd_reader *reader);

#endif
