/* Recovers a stack from a sample's saved registers and stack bytes. */
#ifndef PD_SYMBOLS_UNWIND_UNWIND_H
#define PD_SYMBOLS_UNWIND_UNWIND_H

#include "symbols/symbols.h"
#include "symbols/unwind/end.h"

typedef enum pd_architecture {
    PD_ARCHITECTURE_UNKNOWN, /* the unwinder infers it from the registers */
    PD_ARCHITECTURE_X86_64,  /* which also runs i386 code */
    PD_ARCHITECTURE_AARCH64,
    PD_ARCHITECTURE_OTHER
} pd_architecture;

pd_architecture pd_architecture_of(const pd_recording *recording);

/* Such as "stack-cut". */
const char *pd_unwind_end_name(pd_unwind_end end);

typedef struct pd_unwound_frame {
    uint64_t address;
    bool is_guess; /* the frame before it had no rules, and its frame pointer led here */
} pd_unwound_frame;

typedef struct pd_unwind_request {
    pd_architecture architecture;
    const pd_registers *registers;
    pd_bytes stack;
    /* The module that the process has at `address`, and the position in it; NULL if none. */
    pd_module_symbols *(*locate)(void *context, uint64_t address, uint64_t *position);
    void *context;
    pd_unwound_frame *frames; /* receives the result */
    size_t capacity;
} pd_unwind_request;

/* Gives user frames, innermost first, and their count. The first is the sampled one. As in perf,
 * each return address has 1 taken off, so that it lies within its call. Work is linear in the
 * number of frames. */
pd_unwind_end pd_unwind(pd_symbols *symbols, const pd_unwind_request *request, size_t *count);

/* For aarch64: whether the code at `position` still has its return address in the link register. If
 * so, this takes any authentication code out of `link`. */
PD_MUST_USE bool pd_returns_by_link_register(pd_symbols *symbols, pd_module_symbols *module,
                                             uint64_t position, uint64_t *link);

#endif
