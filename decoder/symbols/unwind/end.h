/* Why unwinding stopped. */
#ifndef PD_SYMBOLS_UNWIND_END_H
#define PD_SYMBOLS_UNWIND_END_H

typedef enum pd_unwind_end {
    PD_UNWIND_COMPLETE,    /* the outermost frame was reached */
    PD_UNWIND_UNSUPPORTED, /* code for none of x86-64, i386 and aarch64 */
    PD_UNWIND_UNMAPPED,    /* an address lies in no module */
    PD_UNWIND_NO_FILE,     /* the module's file is missing, or of another build */
    PD_UNWIND_NO_RULE,     /* the address has no call-frame information, and no frame pointer */
    PD_UNWIND_BAD_RULE,    /* that information is malformed, or leads nowhere */
    PD_UNWIND_STACK_CUT,   /* the stack goes on beyond the bytes that were recorded */
    PD_UNWIND_TOO_DEEP,    /* `capacity` frames were not enough */
    PD_UNWIND_END_COUNT
} pd_unwind_end;

#endif
