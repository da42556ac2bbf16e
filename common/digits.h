/* Formats large numbers for people. */
#ifndef PD_COMMON_DIGITS_H
#define PD_COMMON_DIGITS_H

#include <stdint.h>

/* For people: "3,022". It lives to the end of the expression that calls for it. */
typedef struct pd_grouped {
    char text[28];
} pd_grouped;

pd_grouped pd_group_digits(uint64_t number);

#endif
