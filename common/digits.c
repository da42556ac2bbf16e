#include "common/digits.h"

#include <inttypes.h>
#include <stdio.h>

pd_grouped pd_group_digits(uint64_t number) {
    char digits[21];
    int count = snprintf(digits, sizeof digits, "%" PRIu64, number);
    pd_grouped grouped = {{0}};
    for (int i = 0, used = 0; i < count; i++) {
        if (i && (count - i) % 3 == 0) grouped.text[used++] = ',';
        grouped.text[used++] = digits[i];
    }
    return grouped;
}
