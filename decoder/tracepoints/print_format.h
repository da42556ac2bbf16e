/* Gives a tracepoint's sample the text that its `print fmt` describes. */
#ifndef PD_TRACEPOINTS_PRINT_FORMAT_H
#define PD_TRACEPOINTS_PRINT_FORMAT_H

#include "container/metadata.h"

/* Finds the function of the kernel's that holds an address, for %ps and %pS. */
typedef struct pd_kernel_names {
    bool (*find)(void *context, uint64_t address, pd_bytes *name, uint64_t *offset);
    void *context;
} pd_kernel_names;

/* Start one with its first two members. */
typedef struct pd_trace_printer {
    const pd_metadata *meta;
    pd_kernel_names kernel;
    PD_VECTOR(struct pd_print_format *) formats; /* by tracepoint; NULL until it has a sample */
    /* The strings in the kernel that fields may point at, by their addresses. */
    pd_table string_at;
    PD_VECTOR(pd_bytes) strings;
    bool has_read_strings;
    pd_buffer text;
} pd_trace_printer;

/* The text is not escaped, and lasts until the next call. False if the event has no `print fmt`, or
 * if that cannot be applied, which is reported. */
PD_MUST_USE bool pd_print_tracepoint(pd_trace_printer *printer, const pd_event *event, pd_bytes raw,
                                     pd_bytes *text);

#endif
