/* Recovers a stack from a sample's saved registers and stack bytes. */
#ifndef PD_SYMBOLS_UNWIND_UNWIND_H
#define PD_SYMBOLS_UNWIND_UNWIND_H

#include "symbols/symbols.h"

typedef enum pd_architecture {
    PD_ARCHITECTURE_UNKNOWN, /* the unwinder infers it from the registers */
    PD_ARCHITECTURE_X86_64,
    PD_ARCHITECTURE_AARCH64,
    PD_ARCHITECTURE_OTHER
} pd_architecture;

pd_architecture pd_architecture_of(const pd_recording *recording);

typedef enum pd_unwind_end {
    PD_UNWIND_COMPLETE,     /* the outermost frame was reached */
    PD_UNWIND_NO_REGISTERS, /* the sample has no user state, as in a kernel thread: no frames */
    PD_UNWIND_UNSUPPORTED,  /* neither x86-64 nor aarch64 code */
    PD_UNWIND_UNMAPPED,     /* an address lies in no module */
    PD_UNWIND_NO_FILE,      /* the module's file is missing, or of another build */
    PD_UNWIND_NO_RULE,      /* the file has no call-frame information for the address */
    PD_UNWIND_BAD_RULE,     /* that information is malformed, or leads nowhere */
    PD_UNWIND_STACK_CUT,    /* the stack goes on beyond the bytes that were recorded */
    PD_UNWIND_TOO_DEEP,     /* `capacity` frames were not enough */
    PD_UNWIND_END_COUNT
} pd_unwind_end;

/* Such as "stack-cut". */
const char *pd_unwind_end_name(pd_unwind_end end);

typedef struct pd_unwind_request {
    pd_architecture architecture;
    const pd_registers *registers;
    pd_bytes stack;
    /* The module that the process has at `address`, and the position in it; NULL if none. */
    pd_module_symbols *(*locate)(void *context, uint64_t address, uint64_t *position);
    void *context;
    uint64_t *addresses; /* room for the result */
    size_t capacity;
} pd_unwind_request;

/* Gives user addresses, innermost first, and their count. The first is the sampled one. As in perf,
 * each return address has 1 taken off, so that it lies within its call. Work is linear in the
 * number of frames. */
pd_unwind_end pd_unwind(pd_symbols *symbols, const pd_unwind_request *request, size_t *count);

#endif
