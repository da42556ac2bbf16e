/* Makes up the fields of a tracepoint and a sample's data, and aborts unless each field decodes to
 * the value that its declaration and its place give. */
#ifndef TESTS_SUPPORT_TRACE_FIELDS_H
#define TESTS_SUPPORT_TRACE_FIELDS_H

#include "support/writer/writer_buffer.h"

void test_check_trace_fields(tw_choices choices);

#endif
