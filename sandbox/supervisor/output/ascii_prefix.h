/* Finds how much of a text needs no escaping, which is nearly always all of it. */
#ifndef SANDBOX_SUPERVISOR_OUTPUT_ASCII_PREFIX_H
#define SANDBOX_SUPERVISOR_OUTPUT_ASCII_PREFIX_H

#include <perfdecode/bytes.h>

/* How many bytes at the start are printable ASCII, newlines or tabs. The first uses vectors;
 * the second is its plain twin. */
size_t text_ascii_prefix(pd_bytes text);
size_t text_ascii_prefix_plain(pd_bytes text);

#endif
