/* The text of a tracepoint's sample: by its `print fmt`, or else as field=value. */
#ifndef PD_WRITERS_SCRIPT_TRACE_TEXT_H
#define PD_WRITERS_SCRIPT_TRACE_TEXT_H

#include "profile/builder.h"
#include "tracepoints/print_format.h"
#include "writers/format/out.h"

typedef struct pd_trace_writer {
    pd_out *out;
    pd_profile_builder *builder;
    pd_trace_printer printer;
    bool has_kernel_name; /* the text in hand, which may then differ at another time */

    /* The escaped texts of payloads that several samples share. Each keeps a share of its payload,
     * so that no other can get the same address. */
    struct pd_known_trace {
        pd_payload *payload;
        const pd_event *event;
        pd_buffer text;
    } known[PD_RECENT_PAYLOADS];
} pd_trace_writer;

/* `writer` must not move afterwards. */
void pd_trace_writer_open(pd_trace_writer *writer, pd_out *out, pd_profile_builder *builder);

void pd_put_trace(pd_trace_writer *writer, const pd_event *event, pd_payload *payload);

#endif
