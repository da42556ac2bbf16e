#include "common/keys.h"

#include <perfdecode/job.h>

#include "common/cursor.h"
#include "common/words.h"

#define ROW(name, ...) {#name, __VA_ARGS__},
const pd_key pd_keys[] = {PD_KEYS(ROW)};

bool pd_key_named(pd_bytes name, uint8_t *key) {
    for (*key = 0; *key < PD_KEY_COUNT; ++*key) {
        const pd_key *row = &pd_keys[*key];
        if (pd_bytes_are(name, row->name) || (row->aliases && pd_is_word_in(name, row->aliases)))
            return true;
    }
    return false;
}

const char *pd_parse_condition(pd_bytes text, pd_condition *condition) {
    pd_cursor c = pd_cursor_over(text, false);
    pd_bytes name = pd_take_until(&c, '=');
    *condition = (pd_condition){.text = pd_rest(&c)};
    if (name.size == text.size || !pd_key_named(name, &condition->key))
        return "needs KEY=VALUE, with a key among" PD_KEY_NAMES;
    const pd_key *key = &pd_keys[condition->key];
    if (pd_key_needs_lines(key)) return "cannot choose by a file or a line; sort by it instead";
    if (key->kind != PD_AS_NUMBER && key->kind != PD_AS_HEX) return NULL;
    condition->number = pd_take_number(&c, pd_accept(&c, "0x") ? 16 : 10);
    return c.failed || c.left ? "needs a number for that key" : NULL;
}
