/* Recovers a stack from a sample's saved registers and stack bytes. */
#ifndef PD_SYMBOLS_UNWIND_UNWIND_H
#define PD_SYMBOLS_UNWIND_UNWIND_H

#include "symbols/symbols.h"
#include "symbols/unwind/end.h"

typedef enum pd_architecture {
    PD_ARCHITECTURE_UNKNOWN, /* the unwinder infers it from the registers */
    PD_ARCHITECTURE_X86_64,
    PD_ARCHITECTURE_AARCH64,
    PD_ARCHITECTURE_OTHER
} pd_architecture;

pd_architecture pd_architecture_of(const pd_recording *recording);

/* Such as "stack-cut". */
const char *pd_unwind_end_name(pd_unwind_end end);

typedef struct pd_unwind_request {
    pd_architecture architecture;
    const pd_registers *registers;
    pd_bytes stack;
    /* The module that the process has at `address`, and the position in it; NULL if none. */
    pd_module_symbols *(*locate)(void *context, uint64_t address, uint64_t *position);
    void *context;
    uint64_t *addresses; /* receives the result */
    size_t capacity;
} pd_unwind_request;

/* Gives user addresses, innermost first, and their count. The first is the sampled one. As in perf,
 * each return address has 1 taken off, so that it lies within its call. Work is linear in the
 * number of frames. */
pd_unwind_end pd_unwind(pd_symbols *symbols, const pd_unwind_request *request, size_t *count);

#endif
