#include "timeline/filter.h"

#include "base/choice.h"
#include "base/message_list.h"
#include "common/cursor.h"
#include "common/digits.h"
#include "timeline/clock.h"

bool pd_narrows_event(const pd_filter *wanted) {
    return wanted->comm[0] || wanted->pids.count || wanted->tids.count || wanted->cpus.count ||
           wanted->from || wanted->to;
}

pd_sample_filter pd_sample_filter_for(const pd_filter *wanted) {
    pd_sample_filter filter = {.wanted = wanted,
                               .keeps_all = !wanted->event[0] && !pd_narrows_event(wanted),
                               .producer = PD_NONE};
    for (uint32_t i = 0; i < PD_PRODUCER_COUNT; i++)
        if (pd_bytes_are(pd_producers[i]->event.name, wanted->event)) filter.producer = i;
    return filter;
}

static pd_name_match match_of(const pd_sample_filter *filter, const pd_reader *reader,
                              uint32_t number) {
    const pd_event *event = pd_event_numbered(reader, number);
    if (!filter->wanted->event[0] || number == filter->producer) return PD_EXACT_MATCH;
    const pd_producer *producer =
        filter->producer == PD_NONE ? NULL : pd_producers[filter->producer];
    if (producer && producer->is_recorded_as && producer->is_recorded_as(event))
        return PD_EXACT_MATCH;
    return pd_match_event_name(event, filter->wanted->event);
}

/* In pipe mode, events can arrive at any time. False if there is no memory. */
static PD_MUST_USE bool match_new_events(pd_sample_filter *filter, pd_context *cx,
                                         const pd_reader *reader) {
    while (filter->events.count < pd_event_count(pd_reader_recording(reader))) {
        pd_name_match match = match_of(filter, reader, (uint32_t)filter->events.count);
        if (!PD_APPEND(cx, &filter->events, (pd_filtered_event){.match = match})) return false;
        if (match == PD_EXACT_MATCH || !filter->best_match) filter->best_match = match;
    }
    return true;
}

static bool keeps_event(const pd_sample_filter *filter, size_t event) {
    return filter->best_match && PD_AT(&filter->events, event).match == filter->best_match;
}

/* The whole list is tried too, for a name with a comma in it. */
static bool is_listed(pd_bytes name, const char *list) {
    for (pd_cursor rest = pd_cursor_over(pd_string(list), false); rest.left;)
        if (pd_bytes_equal(pd_take_until(&rest, ','), name)) return true;
    return pd_bytes_are(name, list);
}

static bool keeps_name(pd_sample_filter *filter, const pd_process_table *processes, uint32_t name) {
    while (filter->keeps_name.count <= name) {
        pd_bytes next = PD_AT(&processes->names.strings, filter->keeps_name.count);
        if (!PD_APPEND(processes->cx, &filter->keeps_name, is_listed(next, filter->wanted->comm)))
            return false;
    }
    return PD_AT(&filter->keeps_name, name);
}

static bool keeps_time(pd_sample_filter *filter, pd_entry *sample, bool is_span) {
    const pd_filter *wanted = filter->wanted;
    if (!filter->first_time && pd_is_time(sample->time)) filter->first_time = sample->time;
    uint64_t from = pd_add_capped(wanted->from, wanted->from_is_relative ? filter->first_time : 0);
    uint64_t to = wanted->to
                      ? pd_add_capped(wanted->to, wanted->to_is_relative ? filter->first_time : 0)
                      : UINT64_MAX;
    if (!is_span) return sample->time >= from && sample->time <= to;
    uint64_t start = pd_max(sample->time - sample->as.sample.period, from),
             end = pd_min(sample->time, to);
    sample->time = end;
    sample->as.sample.period = end - start;
    return start <= end;
}

/* A sample that has no CPU has -1, which must not pass for the highest number. */
static bool keeps_cpu(const pd_choice *cpus, int32_t cpu) {
    return cpu == -1 ? !cpus->count : pd_is_chosen(cpus, (uint32_t)cpu);
}

bool pd_filter_keeps(pd_sample_filter *filter, const pd_process_table *processes,
                     const pd_reader *reader, pd_entry *sample, uint32_t event,
                     uint32_t named_thread) {
    if (!match_new_events(filter, processes->cx, reader)) return false;
    bool is_span = pd_is_produced(event) && pd_producers[event]->measures_spans;
    const pd_filter *wanted = filter->wanted;
    const pd_named_thread *thread = &PD_AT(&processes->named_threads, named_thread);
    bool keeps = keeps_time(filter, sample, is_span) && keeps_event(filter, event) &&
                 pd_is_chosen(&wanted->pids, (uint32_t)thread->pid) &&
                 pd_is_chosen(&wanted->tids, (uint32_t)thread->tid) &&
                 keeps_cpu(&wanted->cpus, sample->as.sample.cpu) &&
                 (!wanted->comm[0] || keeps_name(filter, processes, thread->name));
    PD_AT(&filter->events, event).samples++;
    filter->offered++;
    filter->kept += keeps;
    return keeps;
}

/* The events that have samples, by whether the filter keeps them. */
struct event_split {
    uint64_t kept_samples;
    uint64_t kept_fields; /* PD_SAMPLE_ bits that any of the kept events has */
    pd_message_list left_out;
};

static struct event_split split_events(const pd_sample_filter *filter, const pd_reader *reader,
                                       uint32_t first, size_t end) {
    struct event_split split = {0};
    for (uint32_t i = first; i < end; i++) {
        uint64_t samples = PD_AT(&filter->events, i).samples;
        if (!samples) continue;
        const pd_event *event = pd_event_numbered(reader, i);
        if (keeps_event(filter, i)) {
            split.kept_samples += samples;
            split.kept_fields |= event->attr.sample_type;
        } else {
            pd_list_add(&split.left_out, "%.*s", PD_TEXT(event->name));
        }
    }
    return split;
}

/* False if the samples have each field that the filter asks about. */
static bool report_missing_field(const pd_filter *wanted, pd_context *cx, uint64_t fields) {
    const struct {
        const char *name;
        uint64_t bit;
        bool is_needed;
    } all[] = {
        {"CPU", PD_SAMPLE_CPU, wanted->cpus.count},
        {"time", PD_SAMPLE_TIME, wanted->from || wanted->to},
        {"thread", PD_SAMPLE_TID, wanted->pids.count || wanted->tids.count || wanted->comm[0]}};
    const char *missing = NULL;
    pd_message_list usable = {0};
    pd_list_add(&usable, "event");
    for (size_t i = 0; i < PD_COUNT_OF(all); i++) {
        if (fields & all[i].bit)
            pd_list_add(&usable, "%s", all[i].name);
        else if (all[i].is_needed)
            missing = all[i].name;
    }
    if (missing)
        pd_report(cx, PD_CODE_NOTHING_MATCHED, pd_at(0),
                  "the samples were recorded without a %s field, so none can be chosen by it; they "
                  "can be chosen by: %s",
                  missing, pd_list_text(&usable));
    return missing;
}

void pd_report_filtered(pd_sample_filter *filter, pd_context *cx, const pd_reader *reader) {
    if (filter->keeps_all || !match_new_events(filter, cx, reader)) return;
    uint32_t producer = filter->producer;
    bool is_produced =
        producer != PD_NONE && !pd_is_recorded(pd_producers[producer], pd_reader_recording(reader));
    /* The recorded samples that a producer works from are not left out. */
    if (is_produced) filter->offered = PD_AT(&filter->events, producer).samples;
    if (is_produced && !filter->offered)
        pd_report(cx, PD_CODE_NOTHING_MATCHED, pd_at(0), "%s",
                  pd_producers[producer]->is_possible(pd_reader_recording(reader))
                      ? "the recording allows this event, but has no sample of it"
                      : pd_producers[producer]->if_impossible);
    if (filter->kept == filter->offered) return;
    struct event_split split =
        is_produced ? split_events(filter, reader, producer, producer + 1)
                    : split_events(filter, reader, PD_PRODUCER_COUNT, filter->events.count);
    pd_grouped offered = pd_group_digits(filter->offered);
    if (filter->kept)
        pd_report(cx, PD_CODE_FILTERED, pd_at(0), "the filters keep %s of the %s samples%s%s%s",
                  pd_group_digits(filter->kept).text, offered.text,
                  split.left_out.length ? "; events left out: " : "", pd_list_text(&split.left_out),
                  pd_narrows_event(filter->wanted) ? "; shares are of the chosen samples" : "");
    else if (!split.kept_samples)
        pd_report(cx, PD_CODE_NOTHING_MATCHED, pd_at(0),
                  "the recording has no %s \"%.*s\"; the events with samples are: %s",
                  filter->best_match ? "samples of the event" : "event named",
                  PD_TEXT(pd_string(filter->wanted->event)), pd_list_text(&split.left_out));
    else if (!report_missing_field(filter->wanted, cx, split.kept_fields))
        pd_report(cx, PD_CODE_NOTHING_MATCHED, pd_at(0),
                  "none of the %s samples passes the filters; summary lists the events and threads",
                  offered.text);
}
