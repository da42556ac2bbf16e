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

pd_grouped pd_format_duration(uint64_t nanoseconds) {
    static const char units[][3] = {"ns", "us", "ms", "s"};
    double number = (double)nanoseconds;
    size_t unit = 0;
    for (; number >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++) number /= 1000;
    int decimals = !unit || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2;
    pd_grouped duration;
    (void)snprintf(duration.text, sizeof duration.text, "%.*f %s", decimals, number, units[unit]);
    return duration;
}

pd_grouped pd_format_time(uint64_t nanoseconds) {
    pd_grouped time;
    (void)snprintf(time.text, sizeof time.text, "%" PRIu64 ".%06" PRIu64, nanoseconds / 1000000000,
                   nanoseconds / 1000 % 1000000);
    return time;
}
