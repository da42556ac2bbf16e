/* The order of a history's steps, and the span of time that they fill. */
#include "support/history/replay.h"

#define MINUTE UINT64_C(60000000000)

static uint64_t rank_of(const history *h, const history_step *step) {
    return h->has_only_file_order || !history_is_time(step->at.time) ? 0 : step->at.time;
}

void replay_sort(replay *r) {
    for (size_t i = 0; i < r->h->count; i++) {
        const history_step *step = r->h->steps[i];
        size_t at = i;
        for (; at && rank_of(r->h, r->steps[at - 1]) > rank_of(r->h, step); at--)
            r->steps[at] = r->steps[at - 1];
        r->steps[at] = step;
    }
}

static void widen(pd_interval *span, uint64_t time) {
    if (!span->start || time < span->start) span->start = time;
    if (time > span->end) span->end = time;
}

/* By more than a minute, and more than ten times the span's length. */
static bool is_far(pd_interval span, uint64_t time) {
    uint64_t distance = time < span.start ? span.start - time : time - span.end;
    bool is_outside = span.end && (time < span.start || time > span.end);
    return is_outside && distance > MINUTE && (distance - 1) / 10 >= span.end - span.start;
}

/* Of two records in a row in one buffer, the later bears out that the recording had begun, and the
 * earlier that it had not ended. Without a CPU field, each event's records count as a buffer. */
void replay_find_extent(replay *r) {
    uint64_t first[ROLES * HISTORY_RINGS] = {0}, last[ROLES * HISTORY_RINGS] = {0};
    pd_interval later = {0}, earlier = {0}, checked = {0};
    for (size_t i = 0; i < r->h->count; i++) {
        const tw_sample *at = &r->h->steps[i]->at;
        if (!at->time || at->time >= HISTORY_END_OF_TIME) continue;
        size_t buffer = r->h->steps[i]->ring + (at->cpu < 0 ? at->event * HISTORY_RINGS : 0);
        if (first[buffer]) {
            widen(&later, at->time > last[buffer] ? at->time : last[buffer]);
            widen(&earlier, at->time > last[buffer] ? last[buffer] : at->time);
        } else {
            first[buffer] = at->time;
        }
        last[buffer] = at->time;
    }
    widen(&checked, later.start);
    widen(&checked, earlier.end);
    r->extent = r->with_far_ends = checked;
    for (size_t i = 0; i < 2 * TW_COUNT(first); i++) {
        uint64_t time = (i % 2 ? first : last)[i / 2];
        if (time) widen(&r->with_far_ends, time);
        if (time && !is_far(checked, time)) widen(&r->extent, time);
    }
}

bool replay_is_stray(const replay *r, uint64_t time) {
    return is_far(r->with_far_ends, time);
}
