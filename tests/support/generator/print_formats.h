/* Makes up a tracepoint's `print fmt` and a sample for it, and works out the text that they give.
 * The answer comes from the host's own C: its arithmetic, its printf and its inet_ntop. */
#ifndef TESTS_SUPPORT_PRINT_FORMATS_H
#define TESTS_SUPPORT_PRINT_FORMATS_H

#include "support/host/memory_files.h"

typedef struct tw_print_format {
    tw_buffer format; /* the tracepoint's whole format, for ID 300 */
    tw_buffer data;   /* the sample's */
    tw_buffer text;
    size_t long_size;
    bool has_no_text; /* it divides by zero, reads beyond the data, or passes a limit */
} tw_print_format;

/* With `print_fmt`, only the fields and the data are made up, and there is no answer. */
tw_print_format tw_make_print_format(tw_choices *choices, bool big_endian,
                                     const pd_bytes *print_fmt);
void tw_print_format_free(tw_print_format *made);

/* A recording of the one sample, and the kallsyms that its pointers are named from. */
tw_image tw_write_print_format(const tw_print_format *made, bool is_unpadded);
test_files tw_print_format_files(void);

#endif
