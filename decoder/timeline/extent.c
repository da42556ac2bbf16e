#include "timeline/extent.h"

#include "records/off_cpu.h"
#include "timeline/clock.h"

/* A time is far from a span if it is away by a minute, and by ten times the span's length. */
#define FAR_NANOSECONDS UINT64_C(60000000000)
enum { FAR_LENGTHS = 10 };

/* `span` may be zeros, which stands for an empty one. */
static void widen(pd_interval *span, uint64_t start, uint64_t end) {
    span->start = span->start ? pd_min(span->start, start) : start;
    span->end = pd_max(span->end, end);
}

void pd_extent_note(pd_extent *extent, const pd_sample_id *record) {
    uint64_t time = record->time;
    if (!pd_is_time(time) || time >= PD_OFF_CPU_END_TIME) return;
    /* An event has an id of its own in each buffer. */
    uint8_t slot = (uint8_t)(record->cpu >= 0 ? (uint64_t)record->cpu : record->id);
    uint64_t last = extent->buffers[slot].last;
    if (last)
        widen(&extent->checked, pd_max(last, time), pd_min(last, time));
    else
        extent->buffers[slot].first = time;
    extent->buffers[slot].last = time;
}

static bool is_far(pd_interval span, uint64_t time) {
    uint64_t far = pd_max(FAR_NANOSECONDS, pd_multiply_capped(span.end - span.start, FAR_LENGTHS));
    return span.end &&
           (pd_add_capped(time, far) < span.start || time > pd_add_capped(span.end, far));
}

static pd_interval with_outermost_records(const pd_extent *extent, bool even_if_far) {
    pd_interval checked = {pd_min(extent->checked.start, extent->checked.end),
                           pd_max(extent->checked.start, extent->checked.end)};
    pd_interval span = checked;
    for (size_t i = 0; i < PD_COUNT_OF(extent->buffers); i++) {
        uint64_t first = extent->buffers[i].first, last = extent->buffers[i].last;
        if (first && (even_if_far || !is_far(checked, first))) widen(&span, first, first);
        if (last && (even_if_far || !is_far(checked, last))) widen(&span, last, last);
    }
    return span;
}

pd_interval pd_extent_span(const pd_extent *extent) {
    return with_outermost_records(extent, false);
}

/* A buffer's last record may truly end a very long wait, so it is never called corrupt. */
bool pd_is_stray_time(const pd_extent *extent, uint64_t time) {
    if (!pd_is_time(time) || (time >= extent->checked.start && time <= extent->checked.end))
        return false;
    return is_far(with_outermost_records(extent, true), time);
}
