#include "writers/summary/activity.h"

#include "profile/stack_faults.h"
#include "timeline/events.h"

enum { BUCKETS_PER_COLUMN = 2, HEIGHTS = 8 };

static bool can_show(const pd_producer *producer, const pd_recording *recording) {
    return producer->heading &&
           (pd_is_recorded(producer, recording) || producer->is_possible(recording));
}

/* `perf record -d` records a data_src with any event, but only memory samples have a weight too. */
static bool has_memory_samples(const pd_recording *recording) {
    for (size_t i = 0; i < recording->event_count; i++) {
        uint64_t fields = recording->events[i]->attr.sample_type;
        if (recording->events[i]->samples && fields & PD_SAMPLE_DATA_SRC &&
            fields & (PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT))
            return true;
    }
    return false;
}

static uint64_t column_at(const pd_profile *profile, uint32_t bucket) {
    return profile->activity.samples[bucket] + profile->activity.samples[bucket + 1];
}

static void put_bars(pd_out *out, const pd_profile *profile) {
    static const char bars[HEIGHTS + 1][4] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    uint64_t most = 0;
    for (uint32_t i = 0; i < profile->activity.bucket_count; i += BUCKETS_PER_COLUMN)
        most = pd_max(most, column_at(profile, i));
    if (!most) return;
    pd_out_string(out, "Activity  ");
    for (uint32_t i = 0; i < profile->activity.bucket_count; i += BUCKETS_PER_COLUMN)
        pd_out_string(out, bars[(column_at(profile, i) * HEIGHTS + most - 1) / most]);
    pd_out_format(out, "  (%.3g s each)\n",
                  (double)((uint64_t)BUCKETS_PER_COLUMN << profile->activity.bucket_bits) / 1e9);
}

void pd_activity_text(pd_out *out, const pd_profile *profile, const pd_recording *recording,
                      const pd_filter *filter) {
    if (profile->activity.bucket_count > BUCKETS_PER_COLUMN) put_bars(out, profile);
    if (PD_AT(&profile->recordings, 0).lacks_stacks)
        pd_out_string(out, "Stacks    none; " PD_STACKS_ADVICE "\n");
    const char *option = out->cx->option_names.event;
    for (size_t i = 0; i < PD_PRODUCER_COUNT; i++) {
        const pd_producer *producer = pd_producers[i];
        if (!can_show(producer, recording) || pd_bytes_are(producer->event.name, filter->event))
            continue;
        pd_out_format(out, "%-10srecorded; see them with %s %.*s", producer->heading,
                      option[0] ? option : "the event", PD_TEXT(producer->event.name));
        if (producer->spelling) pd_out_format(out, ", or `%s`", producer->spelling);
        pd_out_char(out, '\n');
    }
    if (has_memory_samples(recording))
        pd_out_string(out,
                      "Memory    accesses recorded; see them with `mem report`, or by the keys "
                      "memory and address\n");
}

void pd_activity_json(pd_json *json, const pd_profile *profile, const pd_recording *recording) {
    if (PD_AT(&profile->recordings, 0).lacks_stacks)
        pd_json_string(json, "no_stacks", PD_STACKS_ADVICE);
    for (size_t i = 0; i < PD_PRODUCER_COUNT; i++)
        if (pd_producers[i]->json_key)
            pd_json_bool(json, pd_producers[i]->json_key, can_show(pd_producers[i], recording));
    pd_json_bool(json, "memory_samples", has_memory_samples(recording));
    pd_json_array(json, "derived_events");
    for (size_t i = 0; i < PD_PRODUCER_COUNT; i++)
        if (can_show(pd_producers[i], recording))
            pd_json_text(json, NULL, pd_producers[i]->event.name);
    pd_json_end(json);
    if (!profile->activity.bucket_count) return;
    pd_json_object(json, "activity");
    pd_json_unsigned(json, "start_time", profile->activity.start_time);
    pd_json_unsigned(json, "bucket_ns", UINT64_C(1) << profile->activity.bucket_bits);
    pd_json_array(json, "samples");
    for (uint32_t i = 0; i < profile->activity.bucket_count; i++)
        pd_json_unsigned(json, NULL, profile->activity.samples[i]);
    pd_json_end(json);
    pd_json_end(json);
}
