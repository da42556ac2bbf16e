#include "common/keys.h"

#include <perfdecode/job.h>

#include "common/cursor.h"
#include "common/words.h"

enum { LONGEST_FIELD_KEY = 160 };

#define ROW(name, ...) {#name, __VA_ARGS__},
__extension__ const pd_key pd_keys[] = {
    PD_KEYS(ROW)[PD_KEY_COUNT... PD_KEY_ROWS - 1] = {PD_FIELD_KEY_PREFIX "NAME", PD_OF_TRACEPOINT,
                                                     PD_AS_FIELD, .help = "A tracepoint's field"}};

bool pd_key_named(pd_bytes name, uint8_t *key) {
    for (*key = 0; *key < PD_KEY_COUNT; ++*key) {
        const pd_key *row = &pd_keys[*key];
        if (pd_bytes_are(name, row->name) || (row->aliases && pd_is_word_in(name, row->aliases)))
            return true;
    }
    return false;
}

bool pd_key_or_field_named(pd_field_keys *fields, pd_bytes name, uint8_t *key) {
    pd_cursor c = pd_cursor_over(name, false);
    if (!pd_accept(&c, PD_FIELD_KEY_PREFIX)) return pd_key_named(name, key);
    if (!pd_take_identifier(&c).size || c.left || name.size > LONGEST_FIELD_KEY) return false;
    size_t number = 0;
    while (number < fields->count && !pd_bytes_equal(fields->items[number], name)) number++;
    if (number == PD_MAX_FIELD_KEYS) return false;
    if (number == fields->count) fields->items[fields->count++] = name;
    *key = (uint8_t)(PD_KEY_COUNT + number);
    return true;
}

const char *pd_parse_condition(pd_field_keys *fields, pd_bytes text, pd_condition *condition) {
    pd_cursor c = pd_cursor_over(text, false);
    pd_bytes name = pd_take_until(&c, '=');
    *condition = (pd_condition){.text = pd_rest(&c)};
    if (name.size == text.size || !pd_key_or_field_named(fields, name, &condition->key))
        return "needs KEY=VALUE, with a key among" PD_KEY_NAMES;
    const pd_key *key = &pd_keys[condition->key];
    if (pd_key_needs_lines(key)) return "cannot choose by a file or a line; sort by it instead";
    if (key->kind == PD_AS_BOOL) {
        condition->is_number = true;
        condition->number = pd_bytes_are(condition->text, "true");
        return pd_is_word_in(condition->text, "true false") ? NULL
                                                            : "needs true or false for that key";
    }
    bool is_negative = key->kind == PD_AS_FIELD && pd_accept(&c, "-");
    condition->number = pd_take_number(&c, pd_accept(&c, "0x") ? 16 : 10);
    if (is_negative) condition->number = 0 - condition->number;
    condition->is_number = !c.failed && !c.left;
    bool needs_number = key->kind == PD_AS_NUMBER || key->kind == PD_AS_HEX;
    return needs_number && !condition->is_number ? "needs a number for that key" : NULL;
}
