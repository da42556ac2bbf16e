#include "writers/summary/event_table.h"

#include "writers/format/text.h"

enum { TEXT_ROWS = 12, STAT_TEXT_ROWS = 40 };

/* NULL unless samples have read the event's counter. */
static const pd_counter_total *counter_of(const pd_event_counts *counts, uint32_t event) {
    if (!counts || event >= counts->counters->totals.count) return NULL;
    const pd_counter_total *total = &PD_AT(&counts->counters->totals, event);
    return total->samples ? total : NULL;
}

static const pd_stat_event *stat_of(const pd_event_counts *counts, uint32_t event) {
    return counts ? pd_stat_of(counts->stat, event) : NULL;
}

void pd_report_capped_totals(pd_context *cx, const pd_recording *recording,
                             const pd_event_counts *counts) {
    for (uint32_t i = 0; i < recording->event_count; i++) {
        const pd_counter_total *counter = counter_of(counts, i);
        if (recording->events[i]->period == UINT64_MAX || (counter && counter->count == UINT64_MAX))
            pd_report(cx, PD_CODE_WEIGHT_OVERFLOW, pd_at(0),
                      "the periods of %.*s overflow when added up, so its total among the events "
                      "is only the largest number that 64 bits hold",
                      PD_TEXT(recording->events[i]->name));
    }
}

static void put_rest(pd_out *out, int indent, size_t count) {
    const char *option = out->cx->option_names.json;
    if (count)
        pd_out_format(out, "%*sand %zu more%s%s%s\n", indent, "", count,
                      PD_OPTION(", which ", option), option[0] ? " lists" : "");
}

/* If the events do not all fit, those without samples are left out. */
static void put_sampled_events(pd_out *out, const pd_recording *recording,
                               const pd_event_counts *counts) {
    pd_out_format(out, "\n%12s  %18s  Event\n", "Samples", "Period");
    size_t shown = 0;
    for (uint32_t i = 0; i < recording->event_count && shown < TEXT_ROWS; i++) {
        const pd_event *event = recording->events[i];
        const pd_counter_total *counter = counter_of(counts, i);
        if (!event->samples && !counter && recording->event_count > TEXT_ROWS) continue;
        pd_out_format(out, "%12s  %18s  ",
                      pd_group_digits(counter ? counter->samples : event->samples).text,
                      pd_group_digits(counter ? counter->count : event->period).text);
        pd_out_shortened(out, event->name);
        if (counter && !event->samples) pd_out_string(out, "  (read at its group's samples)");
        pd_out_char(out, '\n');
        shown++;
    }
    put_rest(out, 34, recording->event_count - shown);
}

static void put_stat_row(pd_out *out, const pd_event *event, const pd_stat_event *stat) {
    pd_stat_reading sum = stat ? stat->sum : (pd_stat_reading){0};
    uint64_t count = pd_scaled_count(sum);
    pd_out_format(out, "%18s  ", sum.running ? pd_group_digits(count).text : "not counted");
    pd_out_shortened(out, event->name);
    if (sum.running && stat->unit.size && stat->scale > 0 && stat->scale < 1e9) {
        pd_out_format(out, "  (%.2f ", (double)count * stat->scale);
        pd_out_shortened(out, stat->unit);
        pd_out_char(out, ')');
    }
    if (sum.running && sum.running < sum.enabled)
        pd_out_format(out, "  (scaled up from %.2f%% of the time)",
                      pd_share(sum.running, sum.enabled));
    pd_out_char(out, '\n');
}

static void put_counted_events(pd_out *out, const pd_recording *recording,
                               const pd_event_counts *counts) {
    pd_out_format(out, "\n%18s  Event\n", "Count");
    size_t shown = pd_clamp(recording->event_count, STAT_TEXT_ROWS);
    for (uint32_t i = 0; i < shown; i++)
        put_stat_row(out, recording->events[i], stat_of(counts, i));
    put_rest(out, 20, recording->event_count - shown);
}

void pd_event_table_text(pd_out *out, const pd_recording *recording,
                         const pd_event_counts *counts) {
    if (!recording->event_count) return;
    bool has_counts = counts && counts->stat->latest.count;
    if (!has_counts || counts->samples) put_sampled_events(out, recording, counts);
    if (has_counts) put_counted_events(out, recording, counts);
}

static void put_json_stat(pd_json *json, const pd_stat_event *stat) {
    pd_json_unsigned(json, "count", pd_scaled_count(stat->sum));
    pd_json_unsigned(json, "raw_count", stat->sum.value);
    pd_json_unsigned(json, "enabled_ns", stat->sum.enabled);
    pd_json_unsigned(json, "running_ns", stat->sum.running);
    if (stat->unit.size) pd_json_text(json, "unit", stat->unit);
    if (stat->scale > 0) pd_json_real(json, "scale", stat->scale);
}

void pd_event_table_json(pd_json *json, const pd_recording *recording,
                         const pd_event_counts *counts) {
    pd_json_array(json, "events");
    for (uint32_t i = 0; recording && i < recording->event_count; i++) {
        const pd_event *event = recording->events[i];
        const pd_counter_total *counter = counter_of(counts, i);
        const pd_stat_event *stat = stat_of(counts, i);
        pd_json_object(json, NULL);
        pd_json_text(json, "name", event->name);
        pd_json_unsigned(json, "samples", event->samples);
        pd_json_unsigned(json, "period", event->period);
        if (counter) {
            pd_json_unsigned(json, "count", counter->count);
            pd_json_unsigned(json, "count_samples", counter->samples);
        } else if (stat) {
            put_json_stat(json, stat);
        }
        pd_json_end(json);
    }
    pd_json_end(json);
}
