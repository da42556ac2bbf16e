#include "writers/flamegraph/comparison.h"

#include "queries/scale.h"

/* Each pair takes several passes over the rows. The page says of any further event that it is not
 * compared. */
enum { MOST_PAIRS = PD_OR_TINY(64, 2) };

static void put_noise(pd_json *json, const pd_profile *before, const pd_profile *after) {
    pd_noise noise;
    if (!pd_find_scale(before, after, &noise)) return;
    pd_json_object(json, after->weighs_by_samples ? "samples" : "period");
    pd_json_real(json, "scale", noise.scale);
    pd_json_real(json, "scale_variance", noise.scale_variance);
    pd_json_real(json, "period_ratio", noise.period_ratio);
    pd_json_real(json, "threshold", noise.threshold);
    pd_json_real(json, "drift", noise.drift);
    pd_json_real(json, "least_change", noise.least_change);
    pd_json_bool(json, "of_waits", noise.of_waits);
    pd_json_end(json);
}

/* The page lets its reader choose the weight, so the copies of the profiles take each in turn. */
static void put_pair(pd_json *json, pd_profile before, pd_profile after) {
    pd_json_object(json, NULL);
    pd_json_unsigned(json, "before", before.shown_event);
    pd_json_unsigned(json, "after", after.shown_event);
    before.weighs_by_samples = after.weighs_by_samples = false;
    put_noise(json, &before, &after);
    before.weighs_by_samples = after.weighs_by_samples = true;
    put_noise(json, &before, &after);
    pd_json_end(json);
}

/* The first event with samples and this name, other than the shown one. PD_NONE if there is none.
 */
static uint32_t other_event_named(const pd_profile *profile, pd_bytes name) {
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const pd_profile_event *event = &PD_AT(&profile->events, i);
        if (i != profile->shown_event && event->weight.samples && pd_bytes_equal(event->name, name))
            return i;
    }
    return PD_NONE;
}

void pd_page_put_pairs(pd_json *json, const pd_profile *before, const pd_profile *after) {
    pd_json_array(json, "pairs");
    pd_profile earlier = *before, later = *after;
    put_pair(json, earlier, later);
    for (uint32_t i = 0, tried = 1; i < after->events.count && tried < MOST_PAIRS; i++) {
        const pd_profile_event *event = &PD_AT(&after->events, i);
        if (!event->weight.samples || i == after->shown_event) continue;
        tried++;
        earlier.shown_event = other_event_named(before, event->name);
        later.shown_event = other_event_named(after, event->name);
        if (earlier.shown_event != PD_NONE && later.shown_event == i)
            put_pair(json, earlier, later);
    }
    pd_json_end(json);
}

void pd_page_put_matches(pd_json *json, pd_name_numbers *numbering, const pd_profile *profile) {
    pd_index_list numbers = pd_number_functions(numbering, profile);
    pd_json_array(json, "matches");
    for (size_t i = 0; i < numbers.count; i++) pd_json_unsigned(json, NULL, PD_AT(&numbers, i));
    pd_json_end(json);
    PD_VECTOR_RELEASE(numbering->cx, &numbers);
}
