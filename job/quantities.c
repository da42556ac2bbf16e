#include "job/quantities.h"

#include <stdio.h>
#include <strings.h>

#include "common/cursor.h"
#include "job/settings.h"

#define BILLION UINT64_C(1000000000)

typedef struct decimal {
    uint64_t whole, billionths;
} decimal;

static bool at_digit(const pd_cursor *text) {
    return pd_peek(text) >= '0' && pd_peek(text) <= '9';
}

bool quantity_take_whole(pd_cursor *text, uint64_t most, uint64_t *number) {
    *number = pd_take_number(text, 10);
    return !text->failed && *number <= most;
}

static bool take_decimal(pd_cursor *text, decimal *number) {
    number->billionths = 0;
    if (!quantity_take_whole(text, UINT64_MAX, &number->whole)) return false;
    if (!pd_accept(text, ".")) return true;
    if (!at_digit(text)) return false;
    for (uint64_t place = BILLION / 10; at_digit(text); place /= 10)
        number->billionths += place * ((uint64_t)pd_u8(text) - '0');
    return true;
}

static bool scale(decimal number, uint64_t unit, uint64_t *result) {
    uint64_t part =
        number.billionths * (unit / BILLION) + number.billionths * (unit % BILLION) / BILLION;
    return pd_multiply(number.whole, unit, result) && pd_add(*result, part, result);
}

bool quantity_take_seconds(pd_cursor *text, uint64_t *nanoseconds) {
    decimal number;
    return take_decimal(text, &number) && scale(number, BILLION, nanoseconds);
}

typedef struct unit {
    const char *suffix;
    uint64_t size;
} unit;

static bool parse_quantity(const char *string, const unit *units, uint64_t *result) {
    *result = JOB_NO_LIMIT;
    if (strcmp(string, "none") == 0) return true;
    pd_cursor text = pd_cursor_over(pd_string(string), false);
    decimal number;
    if (!take_decimal(&text, &number)) return false;
    for (const char *suffix = string + strlen(string) - text.left; units->suffix; units++)
        if (strcasecmp(suffix, units->suffix) == 0) return scale(number, units->size, result);
    return false;
}

bool quantity_parse_size(const char *text, uint64_t *bytes) {
#define SPELLINGS(letter, size)                                                                    \
    {letter, size}, {letter "B", size}, {                                                          \
        letter "iB", size                                                                          \
    }
    static const unit units[] = {{"", 1},
                                 {"B", 1},
                                 SPELLINGS("K", UINT64_C(1) << 10),
                                 SPELLINGS("M", UINT64_C(1) << 20),
                                 SPELLINGS("G", UINT64_C(1) << 30),
                                 SPELLINGS("T", UINT64_C(1) << 40),
                                 {0}};
    return parse_quantity(text, units, bytes);
}

bool quantity_parse_duration(const char *text, uint64_t *milliseconds) {
    static const unit units[] = {{"", 1000},   {"ms", 1},      {"s", 1000},
                                 {"m", 60000}, {"h", 3600000}, {0}};
    return parse_quantity(text, units, milliseconds);
}

quantity_size_text quantity_show_size(uint64_t bytes) {
    static const char *const names[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t step = 0;
    for (; amount >= 1024; step++) amount /= 1024;
    quantity_size_text shown;
    int decimals = amount == (double)(int)amount ? 0 : 1;
    (void)snprintf(shown.text, sizeof shown.text, "%.*f %s", decimals, amount, names[step]);
    return shown;
}
