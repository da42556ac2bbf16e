#include "queries/pairing.h"

#include "queries/renames.h"
#include "queries/uneven_symbols.h"

/* False if the profile has no samples of such an event. One with just that name comes first. */
static bool show_event_like(pd_profile *profile, const pd_profile_event *other) {
    pd_context *cx = profile->cx;
    pd_buffer wanted = {0}, offered = {0};
    pd_bytes meaning = pd_event_meaning(cx, &wanted, other);
    uint32_t found = PD_NONE;
    for (uint32_t i = (uint32_t)profile->events.count; i--;) {
        const pd_profile_event *event = &PD_AT(&profile->events, i);
        if (event->weight.samples &&
            (pd_bytes_equal(event->name, other->name) ||
             (found == PD_NONE && pd_bytes_equal(pd_event_meaning(cx, &offered, event), meaning))))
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
    else if (!show_event_like(after, first) && !show_event_like(before, second) &&
             !job->filter.event[0])
        pd_report(cx, PD_CODE_EVENTS_DIFFER, pd_at(0),
                  "the recordings are of different events, %.*s and %.*s; record both in the same "
                  "way%s%s",
                  PD_TEXT(first->name), PD_TEXT(second->name),
                  PD_OPTION(", or give a name that fits both to ", cx->option_names.event));
    pd_profile *const sides[PD_SIDES] = {before, after};
    if (!cx->stopped) pd_follow_renames(sides);
    return !cx->stopped && pd_even_out_symbols(sides);
}
