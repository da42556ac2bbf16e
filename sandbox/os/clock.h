/* A clock that only goes forward. */
#ifndef SANDBOX_OS_CLOCK_H
#define SANDBOX_OS_CLOCK_H

#include <stdint.h>

uint64_t clock_microseconds(void);

#endif
