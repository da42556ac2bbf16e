/* Tracing data of a test's own choice. */
#ifndef TESTS_SUPPORT_WRITER_TRACING_H
#define TESTS_SUPPORT_WRITER_TRACING_H

#include "support/writer/writer.h"

/* Sets the TRACING_DATA feature to the formats of the events so far, and these lists of lines. */
void tw_set_tracing_data(tw_recording *r, size_t long_size, const char *kallsyms,
                         const char *kernel_strings, const char *thread_names);

#endif
