#include "writers/summary/longest.h"

#include <inttypes.h>

#include "common/digits.h"
#include "writers/format/text.h"

static size_t listed_count(const pd_production *production) {
    return pd_clamp(production->longest.count, PD_LISTED_SPANS);
}

static void put_span(pd_out *out, const pd_listed_span *span) {
    pd_out_format(out, "%8s  at %s  ", pd_format_duration(span->length).text,
                  pd_format_time(span->start).text);
    pd_out_shortened(out, span->thread_name);
    pd_out_format(out, "  (tid %" PRId32 ")%s", span->tid, span->detail.size ? "  " : "");
    pd_out_shortened(out, span->detail);
    pd_out_char(out, '\n');
}

bool pd_longest_text(pd_out *out, const pd_timeline *timeline) {
    bool has_any = false;
    for (size_t i = 0; i < PD_PRODUCER_COUNT; i++) {
        const pd_production *production = &timeline->productions[i];
        if (!production->longest.count) continue;
        has_any = true;
        pd_out_format(out, "\n%s, of %s\n", production->producer->longest_heading,
                      pd_group_digits(production->longest.count).text);
        for (size_t k = 0; k < listed_count(production); k++)
            put_span(out, &production->longest.listed[k]);
    }
    return has_any;
}

void pd_longest_json(pd_json *json, const pd_timeline *timeline) {
    pd_json_array(json, "longest");
    for (size_t i = 0; i < PD_PRODUCER_COUNT; i++) {
        const pd_production *production = &timeline->productions[i];
        for (size_t k = 0; k < listed_count(production); k++) {
            const pd_listed_span *span = &production->longest.listed[k];
            pd_json_object(json, NULL);
            pd_json_text(json, "event", production->producer->event.name);
            pd_json_unsigned(json, "start_time", span->start);
            pd_json_unsigned(json, "duration_ns", span->length);
            pd_json_text(json, "thread", span->thread_name);
            pd_json_signed(json, "tid", span->tid);
            pd_json_text(json, "detail", span->detail);
            pd_json_end(json);
        }
    }
    pd_json_end(json);
}
