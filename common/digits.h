/* Presents numbers to people. */
#ifndef PD_COMMON_DIGITS_H
#define PD_COMMON_DIGITS_H

#include <stdint.h>

/* A number with commas, such as "3,022". As a returned struct, its text lasts until the end of the
 * full expression. */
typedef struct pd_grouped {
    char text[28];
} pd_grouped;

pd_grouped pd_group_digits(uint64_t number);

/* With three digits and a unit, such as "2.02 s", "480 ms" or "19.0 us". */
pd_grouped pd_format_duration(uint64_t nanoseconds);

/* In seconds, to the microsecond: as script prints a time, and as --time takes one. */
pd_grouped pd_format_time(uint64_t nanoseconds);

/* In percent; 0 if `whole` is 0. */
static inline double pd_share(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0.0;
}

#endif
