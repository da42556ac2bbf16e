/* The extensions of the kernel's %p that print what the pointer points at: network addresses and
 * UUIDs. */
#ifndef PD_TRACEPOINTS_ADDRESSES_H
#define PD_TRACEPOINTS_ADDRESSES_H

#include "common/byte_writer.h"
#include "common/cursor.h"

/* `extension` is the letters after the p, such as "I6c". */
bool pd_is_address_extension(pd_bytes extension);

/* Fails `bytes` if there are too few. */
void pd_write_address(pd_byte_writer *w, pd_bytes extension, pd_cursor *bytes);

#endif
