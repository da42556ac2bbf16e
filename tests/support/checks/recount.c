#include "support/checks/recount.h"

#include "reader/reader.h"
#include "support/checks/require.h"

static void add_to(uint64_t *total, uint64_t more) {
    *total = more > UINT64_MAX - *total ? UINT64_MAX : *total + more;
}

static void add_sample(test_recount *recount, const pd_record *record) {
    uint64_t time = record->sample_id.time;
    recount->samples++;
    if (record->sample_id.fields & PD_SAMPLE_TIME && time < PD_OFF_CPU_END_TIME) {
        if (!recount->timed_samples++ || time < recount->first_time) recount->first_time = time;
        if (time > recount->last_time) recount->last_time = time;
    }
    if (!record->event || record->event->index >= TEST_RECOUNTED_EVENTS) return;
    recount->events[record->event->index].samples++;
    add_to(&recount->events[record->event->index].period, record->sample.period);
}

void test_recount_add(test_recount *recount, const pd_record *record) {
    bool by_bpf = record->misc & PD_MISC_LOST_SAMPLES_BPF;
    recount->records++;
    recount->sum_of_types += record->type;
    switch (record->type) {
    case PD_RECORD_SAMPLE: add_sample(recount, record); break;
    case PD_RECORD_LOST: add_to(&recount->lost_records, record->as.lost.count); break;
    case PD_RECORD_LOST_SAMPLES:
        add_to(by_bpf ? &recount->dropped_by_bpf : &recount->lost_samples, record->as.lost.count);
        break;
    case PD_RECORD_AUXTRACE: recount->aux_bytes += record->payload_size; break;
    default: break;
    }
}

static void check_events(const test_recount *recount, const pd_recording *recording) {
    for (size_t i = 0; i < recording->event_count && i < TEST_RECOUNTED_EVENTS; i++) {
        const pd_event *event = recording->events[i];
        /* The samples of perf record --off-cpu have their weight in their RAW data. */
        bool may_be_off_cpu =
            event->attr.type == PD_TYPE_SOFTWARE && event->attr.config == PD_SOFTWARE_BPF_OUTPUT;
        REQUIRE(event->samples == recount->events[i].samples &&
                    (may_be_off_cpu || event->period == recount->events[i].period),
                "an event's totals are those of its samples");
    }
}

void test_recount_check(const test_recount *recount, const pd_reader *reader) {
    if (pd_reader_status(reader) == PD_LIMIT) return;
    const pd_tally *tally = pd_reader_tally(reader);
    uint64_t sum_of_types = 0;
    for (size_t i = 0; i < tally->types.count; i++) {
        const pd_type_count *counted = &tally->types.items[i];
        REQUIRE(!i || counted[-1].type < counted->type, "each type is counted once, in order");
        sum_of_types += counted->type * counted->count;
    }
    /* A run that has stopped may have been refused the memory for the list of types. */
    REQUIRE(pd_reader_status(reader) == PD_INVALID ||
                (tally->records == recount->records && sum_of_types == recount->sum_of_types),
            "each record is counted under its type");
    REQUIRE(tally->samples == recount->samples && tally->aux_bytes == recount->aux_bytes,
            "samples and AUX data are counted");
    REQUIRE(tally->lost_records == recount->lost_records &&
                tally->lost_samples == recount->lost_samples &&
                tally->dropped_by_bpf == recount->dropped_by_bpf,
            "losses are counted");
    REQUIRE(!recount->timed_samples || (tally->first_time == recount->first_time &&
                                        tally->last_time == recount->last_time),
            "the first and last times are those of the samples");
    check_events(recount, pd_reader_recording(reader));
}
