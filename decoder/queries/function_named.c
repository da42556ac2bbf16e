#include "queries/function_named.h"

#include "base/message_list.h"
#include "common/cursor.h"
#include "common/digits.h"
#include "common/paths.h"

/* A match is a score: the higher, the better. */
typedef unsigned match;
static const match NO_MATCH = 0, PART = 1, LAST_COMPONENTS = 2, WHOLE = 3;

static match match_of(const pd_function *function, pd_bytes wanted) {
    if (pd_bytes_equal(function->name, wanted) || pd_bytes_equal(function->mangled_name, wanted))
        return WHOLE;
    match best = NO_MATCH;
    for (pd_cursor c = pd_cursor_over(function->name, false); c.left > wanted.size;) {
        pd_cursor from_start = c;
        uint8_t before = pd_u8(&c);
        pd_cursor here = c;
        if (pd_bytes_equal(pd_take_bytes(&from_start, wanted.size), wanted)) best = PART;
        if (!pd_bytes_equal(pd_take_bytes(&here, wanted.size), wanted)) continue;
        best = !here.left && (before == ':' || before == '.') ? LAST_COMPONENTS : PART;
    }
    return best;
}

/* Takes "#2" from the end. 0 if there is none. */
static uint32_t take_ordinal(pd_bytes *name) {
    pd_bytes head = *name;
    while (head.size && !pd_drop_suffix(&head, "#")) head.size--;
    pd_cursor rest = pd_after(pd_cursor_over(*name, false), head.size);
    uint32_t ordinal;
    if (!head.size || !pd_is_numbered(pd_rest(&rest), "#", "", &ordinal) || !ordinal) return 0;
    *name = head;
    return ordinal;
}

const pd_group *pd_function_named(const pd_profile *profile, const pd_groups *functions,
                                  pd_bytes name) {
    pd_bytes wanted = name;
    uint32_t ordinal = take_ordinal(&wanted), count = 0;
    match best = PART;
    for (size_t i = 0; i < functions->count; i++)
        best = (match)pd_max(
            best, match_of(&PD_AT(&profile->functions, PD_AT(functions, i).value), wanted));

    const pd_group *found = NULL;
    pd_message_list candidates = {0};
    for (size_t i = 0; i < functions->count; i++) {
        const pd_group *group = &PD_AT(functions, i);
        const pd_function *function = &PD_AT(&profile->functions, group->line.function);
        if (match_of(function, wanted) != best) continue;
        found = group;
        if (++count == ordinal) return found;
        pd_list_add(
            &candidates, "#%u %.*s in %.*s (%.2f%%)", count, PD_TEXT(function->name),
            PD_TEXT(pd_module_of_function(profile, group->line.function)->short_name),
            pd_share(pd_weigh(profile, group->total), pd_weigh(profile, pd_whole_weight(profile))));
    }
    if (count == 1 && !ordinal) return found;
    if (count && !ordinal)
        pd_report(profile->cx, PD_CODE_SEVERAL_FUNCTIONS, pd_at(0),
                  "%u functions match: %s; choose one as in %.*s#2", count,
                  pd_list_text(&candidates), PD_TEXT(wanted));
    else
        pd_report(profile->cx, PD_CODE_NO_SUCH_FUNCTION, pd_at(0),
                  "no stack has a function named %.*s", PD_TEXT(name));
    return NULL;
}
