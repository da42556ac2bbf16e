#include "support/model/json.h"

static const model_json nothing = {.key = "", .text = ""};

static void skip_spaces(const char **rest) {
    while (**rest == ' ') ++*rest;
}

static char *put_utf8(char *end, unsigned character) {
    if (character >= 0x800) *end++ = (char)(0xe0 | character >> 12);
    if (character >= 0x80)
        *end++ =
            (char)(character >= 0x800 ? 0x80 | (character >> 6 & 0x3f) : 0xc0 | character >> 6);
    *end++ = (char)(character >= 0x80 ? 0x80 | (character & 0x3f) : character);
    return end;
}

static pd_bytes take_string(const char **rest) {
    const char *start = *rest + 1, *close = start;
    while (*close != '"') close += *close == '\\' ? 2 : 1;
    *rest = close + 1;
    char *text = model_allocate((size_t)(close - start) + 1, 1), *end = text;
    for (const char *at = start; at < close; at++) {
        if (*at != '\\') {
            *end++ = *at;
        } else if (*++at == 'u') {
            end = put_utf8(end, (unsigned)strtoul(model_copy(at + 1, 4), NULL, 16));
            at += 4;
        } else {
            *end++ = (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
        }
    }
    return (pd_bytes){(const uint8_t *)text, (size_t)(end - text)};
}

/* NOLINTNEXTLINE(misc-no-recursion): results nest only a few levels deep. */
static model_json *take_value(const char **rest) {
    model_json *value = MODEL_NEW(model_json, 1);
    *value = nothing;
    skip_spaces(rest);
    char opening = **rest;
    if (opening == '"') {
        value->is_string = true;
        value->bytes = take_string(rest);
        value->text = model_spelled((const char *)value->bytes.data);
        return value;
    }
    if (opening != '{' && opening != '[') {
        const char *start = *rest;
        while (**rest && **rest != ',' && **rest != ']' && **rest != '}') ++*rest;
        value->text = model_copy(start, (size_t)(*rest - start));
        MODEL_REQUIRE(*value->text, "JSON has a value");
        return value;
    }
    ++*rest;
    for (const model_json **link = &value->first; **rest != '}' && **rest != ']'; value->count++) {
        *rest += **rest == ',';
        skip_spaces(rest);
        const char *key = opening == '{' ? (const char *)take_string(rest).data : "";
        *rest += opening == '{';
        model_json *item = take_value(rest);
        item->key = key;
        *link = item;
        link = &item->next;
    }
    ++*rest;
    return value;
}

const model_json *model_take_json(const char **rest) {
    const model_json *value = take_value(rest);
    *rest += **rest == '\n';
    return value;
}

const model_json *model_member(const model_json *object, const char *key) {
    MODEL_EACH(member, object) {
        if (*member->key == *key && model_equal(member->key, key)) return member;
    }
    return &nothing;
}

const model_json *model_item(const model_json *array, uint64_t index) {
    MODEL_EACH(item, array) {
        if (!index--) return item;
    }
    return &nothing;
}

uint64_t model_number(const model_json *value) {
    return strtoull(value->text, NULL, 0);
}

void model_require_near(const model_json *found, double expected, const char *property) {
    char *end;
    double error = __builtin_fabs(strtod(found->text, &end) - expected);
    if (__builtin_isinf(expected))
        REQUIRE_TEXT(found->text, "null", property);
    else if (end == found->text || error > 1e-9 * (1 + __builtin_fabs(expected)))
        REQUIRE_TEXT(MODEL_ROW(found->key, found->text), model_format("%.15g", expected), property);
}

const char *model_members(const model_json *object, const char *keys) {
    const char *cells[32];
    size_t count = 0;
    while (*keys && count < TW_COUNT(cells))
        cells[count++] = model_flat(model_member(object, model_take(&keys, ' ')));
    return model_join("|", cells, count);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
const char *model_flat(const model_json *value) {
    if (!value->count) return value->text;
    const char **items = MODEL_NEW(const char *, value->count);
    size_t count = 0;
    MODEL_EACH(item, value) {
        items[count++] = MODEL_TEXT(item->key, *item->key ? ":" : "", model_flat(item));
    }
    bool is_object = *value->first->key;
    return MODEL_TEXT(is_object ? "{" : "[", model_join(",", items, count), is_object ? "}" : "]");
}
