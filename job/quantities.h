/* Numbers as people write them in options. */
#ifndef JOB_QUANTITIES_H
#define JOB_QUANTITIES_H

#include <stdbool.h>
#include <stdint.h>

#include "common/compiler.h"

struct pd_cursor;

/* Takes one or more digits. */
PD_MUST_USE bool quantity_take_whole(struct pd_cursor *text, uint64_t most, uint64_t *number);

/* Takes a decimal number of seconds, such as "12.5". */
PD_MUST_USE bool quantity_take_seconds(struct pd_cursor *text, uint64_t *nanoseconds);

/* "4096", "64K", "1.5G", "2GiB" (all powers of 1,024), or "none" for JOB_NO_LIMIT. */
PD_MUST_USE bool quantity_parse_size(const char *text, uint64_t *bytes);

/* "30", "0.5", "250ms", "30s", "10m", "2h", or "none" for JOB_NO_LIMIT. */
PD_MUST_USE bool quantity_parse_duration(const char *text, uint64_t *milliseconds);

/* For people: "1.5 GiB". */
typedef struct quantity_size_text {
    char text[24];
} quantity_size_text;

quantity_size_text quantity_show_size(uint64_t bytes);

#endif
