#include "profile/sampling_faults.h"

#include "common/digits.h"
#include "timeline/events.h"

/* An outlier's period is at least 2 to this power times that of every ordinary sample. */
enum { OUTLIER_GAP = 10 };

/* Throttling lasts until the next tick of the scheduler. */
enum { SHORTEST_TICK = 1000000 };

void pd_note_throttling(pd_sampling *sampling, const pd_reader *reader, const pd_record *record) {
    if (record->type != PD_RECORD_THROTTLE && record->type != PD_RECORD_UNTHROTTLE) return;
    pd_cursor body = pd_record_body(reader, record);
    uint64_t time = pd_u64(&body);
    pd_skip(&body, sizeof(uint64_t)); /* the id */
    uint64_t stream = pd_u64(&body);
    uint32_t number = pd_table_number(sampling->cx, &sampling->number_of_stream, 0, stream);
    if (number == PD_NONE ||
        !PD_EXTEND(sampling->cx, &sampling->throttled_since, (size_t)number + 1))
        return;
    uint64_t *since = &PD_AT(&sampling->throttled_since, number);
    if (record->type == PD_RECORD_UNTHROTTLE && *since && time > *since)
        sampling->throttled_time = pd_add_capped(sampling->throttled_time, time - *since);
    sampling->throttles += record->type == PD_RECORD_THROTTLE;
    *since = record->type == PD_RECORD_THROTTLE ? time : 0;
}

bool pd_add_period_histogram(pd_sampling *sampling, uint32_t event) {
    if (!PD_EXTEND(sampling->cx, &sampling->periods, (size_t)event + 1)) return false;
    PD_AT(&sampling->periods, event) = pd_allocate(sampling->cx, 1, sizeof(pd_period_histogram));
    return PD_AT(&sampling->periods, event);
}

/* A counter is often throttled for a moment while the kernel finds its period, which does no harm.
 * So this warns only from 1% of the recording's time. */
static void report_throttling(const pd_sampling *sampling, const pd_tally *tally) {
    uint64_t duration = tally->last_time - pd_min(tally->first_time, tally->last_time);
    uint64_t time =
        pd_max(sampling->throttled_time, pd_multiply_capped(sampling->throttles, SHORTEST_TICK));
    if (!sampling->throttles || time < duration / 100) return;
    pd_report(sampling->cx, PD_CODE_THROTTLED, pd_at(0),
              "the kernel throttled the sampling %s time%s, and took no samples meanwhile, so busy "
              "code may count for too little; record at a lower rate, as with `perf record -F 999`",
              pd_group_digits(sampling->throttles).text, sampling->throttles == 1 ? "" : "s");
}

/* The samples above the highest wide gap in the histogram, if they are few beside those below. */
static pd_weight find_outliers(const pd_period_histogram *histogram, pd_weight *ordinary) {
    pd_weight outliers = {0};
    size_t bin = PD_COUNT_OF(histogram->bins);
    for (size_t empty = 0; bin && (empty < OUTLIER_GAP || !outliers.samples);) {
        pd_weight_add(&outliers, histogram->bins[--bin]);
        empty = histogram->bins[bin].samples ? 0 : empty + 1;
    }
    while (bin) pd_weight_add(ordinary, histogram->bins[--bin]);
    bool are_few = outliers.samples == 1 ? ordinary->samples >= 10
                                         : ordinary->samples / 100 >= outliers.samples;
    return are_few ? outliers : (pd_weight){0};
}

static void report_outliers(const pd_sampling *sampling, const pd_reader *reader, uint32_t number) {
    const pd_event *event = pd_event_numbered(reader, number);
    /* The period of these is a quantity that they measure, which may have any size. */
    if (pd_is_produced(number) || event->attr.type == PD_TYPE_TRACEPOINT ||
        pd_is_off_cpu_event(event))
        return;
    pd_weight ordinary = {0};
    pd_weight outliers = find_outliers(PD_AT(&sampling->periods, number), &ordinary);
    if (!outliers.samples || outliers.period < ordinary.period / 10) return;
    pd_report(sampling->cx, PD_CODE_OUTLYING_PERIOD, pd_at(0),
              "%s of the %s samples of %.*s %s %.1f%% of its weight, by a period over 1,000 times "
              "that of any other, as a faulty counter gives%s%s",
              pd_group_digits(outliers.samples).text,
              pd_group_digits(outliers.samples + ordinary.samples).text, PD_TEXT(event->name),
              outliers.samples == 1 ? "holds" : "hold",
              100 / (1 + (double)ordinary.period / (double)outliers.period),
              PD_OPTION("; count each sample once with ", sampling->cx->option_names.weight));
}

void pd_report_sampling_faults(const pd_sampling *sampling, const pd_reader *reader,
                               const pd_profile *profile) {
    if (profile->rows.count) report_throttling(sampling, pd_reader_tally(reader));
    for (uint32_t i = 0;
         i < sampling->periods.count && !profile->weighs_by_samples && !profile->weight_key.size;
         i++)
        if (PD_AT(&sampling->periods, i)) report_outliers(sampling, reader, i);
}
