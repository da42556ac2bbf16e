/* Numbers as people write them in options. */
#ifndef SANDBOX_QUANTITIES_H
#define SANDBOX_QUANTITIES_H

#include "base/cursor.h"

/* Takes one or more digits. */
bool quantity_take_whole(pd_cursor *text, uint64_t most, uint64_t *number);

/* Takes a decimal number of seconds, such as "12.5". */
bool quantity_take_seconds(pd_cursor *text, uint64_t *nanoseconds);

#endif
