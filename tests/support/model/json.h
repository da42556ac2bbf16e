/* Reads JSON into a tree. The text must be valid, which checks/clean_output.h can tell. */
#ifndef TESTS_SUPPORT_MODEL_JSON_H
#define TESTS_SUPPORT_MODEL_JSON_H

#include "support/model/text.h"

typedef struct model_json {
    const char *key; /* empty in an array */
    /* A number or literal as it was written. A string as model_spelled() gives it. */
    const char *text;
    pd_bytes bytes; /* of a string, with JSON's escapes undone */
    bool is_string;
    const struct model_json *first, *next;
    size_t count;
} model_json;

/* Takes one value, and the newline after it. */
const model_json *model_take_json(const char **rest);

/* A member or item that is not there has no text and no items, so that lookups can be chained. */
const model_json *model_member(const model_json *object, const char *key);
const model_json *model_item(const model_json *array, uint64_t index);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `item` is a name. */
#define MODEL_EACH(item, list) for (const model_json *item = (list)->first; item; item = item->next)

uint64_t model_number(const model_json *value);

static inline uint64_t model_number_in(const model_json *object, const char *key) {
    return model_number(model_member(object, key));
}

/* Requires a real that differs by rounding at most, or null if `expected` is infinite. */
void model_require_near(const model_json *found, double expected, const char *property);

/* The members with these keys, which spaces separate, as a MODEL_ROW. */
const char *model_members(const model_json *object, const char *keys);

/* A whole value on one line, without quotes or spaces, as in {a:1,b:[x,y]}. */
const char *model_flat(const model_json *value);

#endif
