/* The model works on strings, which is slow but easy to read and to print. All that it allocates
 * lasts until model_forget(). */
#ifndef TESTS_SUPPORT_MODEL_TEXT_H
#define TESTS_SUPPORT_MODEL_TEXT_H

#include <inttypes.h>
#include <string.h>

#include "support/checks/require.h"
#include "support/writer/writer_buffer.h"

/* Zeros. */
void *model_allocate(size_t count, size_t size);
#define MODEL_NEW(type, count) ((type *)model_allocate(count, sizeof(type)))

void model_forget(void);

static inline bool model_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static inline pd_bytes model_bytes_of(const char *text) {
    return (pd_bytes){(const uint8_t *)text, strlen(text)};
}

/* Whether `word` is among the words of `list`. */
bool model_is_listed(const char *word, const char *list, char separator);

const char *model_copy(const void *bytes, size_t size);
__attribute__((format(printf, 1, 2))) const char *model_format(const char *format, ...);

/* The strings one after the other; or, as the cells of a row, with a bar between them. */
const char *model_join(const char *between, const char *const *strings, size_t count);
#define MODEL_STRINGS(...)                                                                         \
    (const char *const[]){__VA_ARGS__}, TW_COUNT(((const char *const[]){__VA_ARGS__}))
#define MODEL_TEXT(...) model_join("", MODEL_STRINGS(__VA_ARGS__))
#define MODEL_ROW(...) model_join("|", MODEL_STRINGS(__VA_ARGS__))

const char *model_decimal(uint64_t number);
const char *model_signed(int64_t number);
const char *model_hex(uint64_t number);           /* as in 0x1f */
const char *model_grouped(uint64_t number);       /* as in 1,024 */
const char *model_duration(uint64_t nanoseconds); /* as in 1.50 ms */
const char *model_hex_bytes(pd_bytes bytes);
const char *model_percent(uint64_t part, uint64_t whole, int decimals);

#define MODEL_BIDI_MARK "\xe2\x80\x8f"

/* A name as results show it: controls, the bytes in `also`, and the stray byte and bidi mark that
 * the stories use, are spelled out. */
const char *model_spelled_with(const char *name, const char *also);

static inline const char *model_spelled(const char *name) {
    return model_spelled_with(name, "");
}

/* The same for any UTF-8, as JSON gives it once its own escapes are undone. */
const char *model_escaped(pd_bytes text);

const char *model_replaced(const char *text, char from, char to);

/* Takes the text before the next separator off `rest`, and the separator too. */
const char *model_take(const char **rest, char separator);

/* With each run of spaces made one, and none at either end. */
const char *model_squeezed(const char *line);

/* Prints both values before it fails. */
void model_require_same(const char *found, const char *expected, const char *property,
                        const char *file, int line);
#define REQUIRE_TEXT(found, expected, property)                                                    \
    model_require_same(found, expected, property, __FILE__, __LINE__)
#define REQUIRE_NUMBER(found, expected, property)                                                  \
    REQUIRE_TEXT(model_decimal(found), model_decimal(expected), property)

/* For where a search has failed: prints what was found, and what would have been right. */
_Noreturn void model_differ(const char *found, const char *expected, const char *property,
                            const char *file, int line);
#define MODEL_DIFFER(found, expected, property)                                                    \
    model_differ(found, expected, property, __FILE__, __LINE__)

/* Called before a check fails, to say what was being checked. */
extern void (*model_explain)(void);
_Noreturn void model_fail(const char *property, const char *file, int line);
#define MODEL_REQUIRE(condition, property)                                                         \
    ((condition) ? (void)0 : model_fail(property, __FILE__, __LINE__))

typedef struct model_weight {
    uint64_t samples, period;
} model_weight;

/* Adds a sample. The sum of the periods stops at UINT64_MAX. */
static inline void model_add_up_to_limit(model_weight *sum, uint64_t period) {
    sum->samples++;
    sum->period = period > UINT64_MAX - sum->period ? UINT64_MAX : sum->period + period;
}

/* Weights added up by a string. All zeros is an empty one. */
typedef struct model_tally {
    struct model_tally_entry {
        const char *key;
        model_weight weight;
        struct model_tally_entry *next;
    } * lists[64];
} model_tally;

void model_tally_add(model_tally *tally, const char *key, model_weight weight);
void model_require_same_tally(const model_tally *found, const model_tally *expected,
                              const char *property);

#endif
