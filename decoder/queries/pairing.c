#include "queries/pairing.h"

#include "common/cursor.h"
#include "common/words.h"
#include "queries/renames.h"

/* Adds those of an event's modifiers that decide what is counted. False if the word is something
 * else, such as the second half of "sched:sched_switch". */
static bool add_modifiers(pd_context *cx, pd_buffer *meaning, pd_bytes word) {
    for (pd_cursor c = pd_cursor_over(word, false); c.left;)
        if (!strchr("ukhIGHpPSDWebR", pd_u8(&c))) return false;
    for (const char *level = "ukhG"; *level && word.size; level++)
        if (memchr(word.data, *level, word.size))
            PD_IGNORE(pd_buffer_add(cx, meaning, pd_bytes_at(level, 1)));
    return true;
}

static bool tells_how_to_sample(pd_bytes term) {
    pd_cursor c = pd_cursor_over(term, false);
    return pd_is_word_in(pd_take_until(&c, '='), "period freq call-graph stack-size max-stack");
}

/* An event's name without what only tells how to sample it. "cycles:ppp", "cycles:P" and
 * "cycles/period=9/" give the same, and "cycles:u" does not. */
static pd_bytes meaning_of(pd_context *cx, pd_buffer *meaning, pd_bytes name) {
    PD_CLEAR(meaning);
    for (pd_cursor c = pd_cursor_over(name, false); c.left;) {
        pd_bytes word = pd_take_word(&c, ":/,");
        if (tells_how_to_sample(word) || (meaning->count && add_modifiers(cx, meaning, word)))
            continue;
        PD_IGNORE(pd_buffer_add(cx, meaning, word) && pd_buffer_add(cx, meaning, pd_string("/")));
    }
    return pd_buffer_bytes(meaning);
}

/* False if the profile has no samples of such an event. One with just that name comes first. */
static bool show_event_like(pd_profile *profile, pd_bytes name) {
    pd_context *cx = profile->cx;
    pd_buffer wanted = {0}, offered = {0};
    pd_bytes meaning = meaning_of(cx, &wanted, name);
    uint32_t found = PD_NONE;
    for (uint32_t i = (uint32_t)profile->events.count; i--;) {
        const pd_profile_event *event = &PD_AT(&profile->events, i);
        if (event->weight.samples &&
            (pd_bytes_equal(event->name, name) ||
             (found == PD_NONE && pd_bytes_equal(meaning_of(cx, &offered, event->name), meaning))))
            found = i;
    }
    PD_VECTOR_RELEASE(cx, &wanted);
    PD_VECTOR_RELEASE(cx, &offered);
    if (found != PD_NONE) profile->shown_event = found;
    return found != PD_NONE;
}

bool pd_pair_profiles(pd_profile *before, pd_profile *after, const pd_job *job) {
    pd_context *cx = before->cx;
    const pd_profile_event *first = pd_shown_event(before), *second = pd_shown_event(after);
    if (!first || !second)
        pd_report(cx, PD_CODE_NOTHING_TO_COMPARE, pd_at(0), "there are no samples to compare %s",
                  first    ? "in the later recording"
                  : second ? "in the earlier recording"
                           : "in either recording");
    /* If both events answer to the name that the user gave, they are the user's choice. */
    else if (!show_event_like(after, first->name) && !show_event_like(before, second->name) &&
             !job->filter.event[0])
        pd_report(cx, PD_CODE_EVENTS_DIFFER, pd_at(0),
                  "the recordings are of different events, %.*s and %.*s; record both in the same "
                  "way%s%s",
                  PD_TEXT(first->name), PD_TEXT(second->name),
                  PD_OPTION(", or give a name that fits both to ", cx->option_names.event));
    else
        pd_follow_renames((pd_profile *[]){before, after});
    return !cx->stopped;
}
