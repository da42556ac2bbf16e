#include "support/model/text.h"

#include <stdarg.h>

#include "support/checks/clean_output.h"

enum { BLOCK = 32 << 10 };

static struct block {
    struct block *previous;
    size_t used, size;
    uint64_t words[];
} * latest;

void (*model_explain)(void);

void *model_allocate(size_t count, size_t size) {
    size_t words = (count * size + 7) / 8;
    if (!latest || words > latest->size - latest->used) {
        size_t room = words > BLOCK / 8 ? words : BLOCK / 8;
        struct block *block = calloc(1, sizeof *block + room * 8);
        if (!block) abort();
        *block = (struct block){latest, 0, room};
        latest = block;
    }
    latest->used += words;
    return latest->words + latest->used - words;
}

void model_forget(void) {
    while (latest) {
        struct block *block = latest;
        latest = block->previous;
        free(block);
    }
}

bool model_is_listed(const char *word, const char *list, char separator) {
    while (*list)
        if (model_equal(model_take(&list, separator), word)) return true;
    return false;
}

const char *model_copy(const void *bytes, size_t size) {
    char *copy = model_allocate(size + 1, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

const char *model_format(const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    REQUIRE(size >= 0 && (size_t)size < sizeof text, "the model's text fits");
    return model_copy(text, (size_t)size);
}

const char *model_join(const char *between, const char *const *strings, size_t count) {
    size_t gap = strlen(between), size = 1;
    for (size_t i = 0; i < count; i++) size += strlen(strings[i]) + gap;
    char *text = model_allocate(size, 1), *end = text;
    for (size_t i = 0; i < count; i++) {
        for (const char *at = i ? between : ""; *at;) *end++ = *at++;
        for (const char *at = strings[i]; *at;) *end++ = *at++;
    }
    return text;
}

/* Writes from the last digit backwards, and so leaves room for a prefix. */
static char *digits(uint64_t number, unsigned base, bool in_groups) {
    char *start = (char *)model_allocate(32, 1) + 31;
    for (size_t count = 0; !count || number; count++, number /= base) {
        if (in_groups && count && count % 3 == 0) *--start = ',';
        *--start = "0123456789abcdef"[number % base];
    }
    return start;
}

const char *model_decimal(uint64_t number) {
    return digits(number, 10, false);
}

const char *model_signed(int64_t number) {
    return number < 0 ? MODEL_TEXT("-", model_decimal(0 - (uint64_t)number))
                      : model_decimal((uint64_t)number);
}

const char *model_hex(uint64_t number) {
    char *start = digits(number, 16, false);
    *--start = 'x';
    *--start = '0';
    return start;
}

const char *model_hex_bytes(pd_bytes bytes) {
    char *text = model_allocate(2 * bytes.size + 1, 1);
    for (size_t i = 0; i < 2 * bytes.size; i++)
        text[i] = "0123456789abcdef"[bytes.data[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return text;
}

const char *model_grouped(uint64_t number) {
    return digits(number, 10, true);
}

const char *model_percent(uint64_t part, uint64_t whole, int decimals) {
    return model_format("%.*f%%", decimals, whole ? 100.0 * (double)part / (double)whole : 0.0);
}

/* Three digits, and a unit. */
const char *model_duration(uint64_t nanoseconds) {
    const char *units = "ns us ms s", *unit = model_take(&units, ' ');
    double number = (double)nanoseconds;
    for (; number >= 999.5 && *units; unit = model_take(&units, ' ')) number /= 1000;
    int decimals = nanoseconds < 1000 || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2;
    return model_format("%.*f %s", decimals, number, unit);
}

static bool is_spelled(uint8_t byte, const char *also) {
    return byte < 0x20 || byte == 0x7f || byte == 0xff || (*also && strchr(also, byte));
}

const char *model_spelled_with(const char *name, const char *also) {
    const char *at = name;
    while (*at && !is_spelled((uint8_t)*at, also) && *at != '\xe2') at++;
    if (!*at) return name;
    char *text = model_allocate(strlen(name) + 1, 4), *end = text;
    for (at = name; *at; at++) {
        if (!strncmp(at, MODEL_BIDI_MARK, 3)) {
            end += snprintf(end, 7, "\\u200f");
            at += 2;
        } else if (is_spelled((uint8_t)*at, also)) {
            end += snprintf(end, 5, "\\x%02x", (uint8_t)*at);
        } else {
            *end++ = *at;
        }
    }
    return text;
}

const char *model_escaped(pd_bytes text) {
    char *escaped = model_allocate(text.size + 1, 4), *end = escaped;
    while (text.size) {
        const uint8_t *start = text.data;
        uint32_t point = test_take_code_point(&text);
        bool breaks_line = point == '\n' || point == '\t' || point == 0x2028 || point == 0x2029;
        if (!breaks_line && !test_is_forbidden(point))
            while (start < text.data) *end++ = (char)*start++;
        else if (text.data == start + 1)
            end += snprintf(end, 5, "\\x%02x", *start);
        else
            end += snprintf(end, 7, "\\u%04x", (uint16_t)point);
    }
    return escaped;
}

const char *model_replaced(const char *text, char from, char to) {
    if (!strchr(text, from)) return text;
    char *copy = (char *)model_copy(text, strlen(text));
    for (char *at = copy; (at = strchr(at, from));) *at = to;
    return copy;
}

const char *model_take(const char **rest, char separator) {
    const char *start = *rest, *end = start;
    while (*end && *end != separator) end++;
    *rest = end + (*end != 0);
    return model_copy(start, (size_t)(end - start));
}

const char *model_squeezed(const char *line) {
    char *text = model_allocate(strlen(line) + 1, 1), *end = text;
    for (; *line; line++)
        if (*line != ' ' || (end > text && line[1] && line[1] != ' ')) *end++ = *line;
    return text;
}

void model_fail(const char *property, const char *file, int line) {
    if (model_explain) model_explain();
    property_failed(property, file, line);
}

void model_differ(const char *found, const char *expected, const char *property, const char *file,
                  int line) {
    (void)fprintf(stderr, "found:    %s\nexpected: %s\n", found, expected);
    model_fail(property, file, line);
}

void model_require_same(const char *found, const char *expected, const char *property,
                        const char *file, int line) {
    if (!model_equal(found, expected)) model_differ(found, expected, property, file, line);
}

static size_t list_of(const model_tally *tally, const char *key) {
    size_t sum = 0;
    while (*key) sum += (uint8_t)*key++;
    return sum % TW_COUNT(tally->lists);
}

static struct model_tally_entry *find(const model_tally *tally, const char *key) {
    struct model_tally_entry *entry = tally->lists[list_of(tally, key)];
    while (entry && !model_equal(entry->key, key)) entry = entry->next;
    return entry;
}

void model_tally_add(model_tally *tally, const char *key, model_weight weight) {
    struct model_tally_entry *entry = find(tally, key);
    if (!entry) {
        struct model_tally_entry **list = &tally->lists[list_of(tally, key)];
        entry = MODEL_NEW(struct model_tally_entry, 1);
        *entry = (struct model_tally_entry){.key = key, .next = *list};
        *list = entry;
    }
    entry->weight.samples += weight.samples;
    entry->weight.period += weight.period;
}

/* The first entry that the other tally lacks, or has with another weight. */
static const char *first_difference(const model_tally *tally, const model_tally *other) {
    for (size_t i = 0; i < TW_COUNT(tally->lists); i++)
        for (const struct model_tally_entry *entry = tally->lists[i]; entry; entry = entry->next) {
            const struct model_tally_entry *twin = find(other, entry->key);
            if (!twin || memcmp(&twin->weight, &entry->weight, sizeof entry->weight) != 0)
                return MODEL_ROW(entry->key, model_decimal(entry->weight.samples),
                                 model_decimal(entry->weight.period));
        }
    return "";
}

void model_require_same_tally(const model_tally *found, const model_tally *expected,
                              const char *property) {
    REQUIRE_TEXT(first_difference(found, expected), first_difference(expected, found), property);
}
