#include "timeline/filter.h"

#include "base/choice.h"
#include "base/message_list.h"
#include "common/cursor.h"
#include "common/digits.h"
#include "timeline/clock.h"
#include "timeline/waits.h"

bool pd_narrows_event(const pd_filter *wanted) {
    return wanted->comm[0] || wanted->pids.count || wanted->tids.count || wanted->cpus.count ||
           wanted->from || wanted->to;
}

pd_sample_filter pd_sample_filter_for(const pd_filter *wanted) {
    bool chooses = wanted->event[0] || pd_narrows_event(wanted);
    return (pd_sample_filter){.wanted = wanted,
                              .keeps_all = !chooses,
                              .wants_waits = strcmp(wanted->event, PD_OFF_CPU_NAME) == 0};
}

/* In pipe mode, events can arrive at any time. False if there is no memory. */
static PD_MUST_USE bool match_new_events(pd_sample_filter *filter, pd_context *cx,
                                         const pd_recording *recording) {
    const char *name = filter->wanted->event;
    while (filter->events.count < recording->event_count) {
        const pd_event *event = recording->events[filter->events.count];
        pd_name_match match = name[0] && !(filter->wants_waits && pd_is_off_cpu_event(event))
                                  ? pd_match_event_name(event, name)
                                  : PD_EXACT_MATCH;
        if (!PD_APPEND(cx, &filter->events, (pd_filtered_event){.match = match})) return false;
        if (match > filter->best_match) filter->best_match = match;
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

static bool keeps_name(pd_sample_filter *filter, const pd_machine *machine, uint32_t name) {
    while (filter->keeps_name.count <= name) {
        pd_bytes next = PD_AT(&machine->names.strings, filter->keeps_name.count);
        if (!PD_APPEND(machine->cx, &filter->keeps_name, is_listed(next, filter->wanted->comm)))
            return false;
    }
    return PD_AT(&filter->keeps_name, name);
}

static bool keeps_time(pd_sample_filter *filter, pd_entry *sample, bool is_wait) {
    const pd_filter *wanted = filter->wanted;
    if (!filter->first_time && pd_is_time(sample->time)) filter->first_time = sample->time;
    uint64_t from = pd_add_capped(wanted->from, wanted->from_is_relative ? filter->first_time : 0);
    uint64_t to = wanted->to
                      ? pd_add_capped(wanted->to, wanted->to_is_relative ? filter->first_time : 0)
                      : UINT64_MAX;
    if (!is_wait) return sample->time >= from && sample->time <= to;
    uint64_t start = pd_max(sample->time - sample->as.sample.period, from),
             end = pd_min(sample->time, to);
    sample->time = end;
    sample->as.sample.period = end - start;
    return start <= end;
}

bool pd_filter_keeps(pd_sample_filter *filter, const pd_machine *machine,
                     const pd_recording *recording, pd_entry *sample, uint32_t named_thread,
                     bool is_wait) {
    if (!match_new_events(filter, machine->cx, recording)) return false;
    const pd_filter *wanted = filter->wanted;
    const pd_named_thread *thread = &PD_AT(&machine->named_threads, named_thread);
    bool keeps = keeps_time(filter, sample, is_wait) &&
                 (is_wait || keeps_event(filter, sample->event)) &&
                 pd_is_chosen(&wanted->pids, (uint32_t)thread->pid) &&
                 pd_is_chosen(&wanted->tids, (uint32_t)thread->tid) &&
                 pd_is_chosen(&wanted->cpus, (uint32_t)sample->as.sample.cpu) &&
                 (!wanted->comm[0] || keeps_name(filter, machine, thread->name));
    if (is_wait)
        filter->waits++;
    else
        PD_AT(&filter->events, sample->event).samples++;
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

static struct event_split split_events(const pd_sample_filter *filter,
                                       const pd_recording *recording) {
    struct event_split split = {0};
    for (size_t i = 0; i < filter->events.count; i++) {
        uint64_t samples = PD_AT(&filter->events, i).samples;
        if (!samples) continue;
        if (keeps_event(filter, i)) {
            split.kept_samples += samples;
            split.kept_fields |= recording->events[i]->attr.sample_type;
        } else {
            pd_list_add(&split.left_out, "%.*s", PD_TEXT(recording->events[i]->name));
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

void pd_report_filtered(pd_sample_filter *filter, pd_context *cx, const pd_recording *recording) {
    if (filter->wants_waits && !filter->waits && !filter->best_match)
        pd_report(cx, PD_CODE_NOTHING_MATCHED, pd_at(0),
                  "the recording does not show when threads waited; make one with `perf record -g "
                  "--switch-events -e context-switches/period=1/`, or with --off-cpu");
    /* The samples that give waits their stacks are not left out. */
    if (filter->wants_waits && !filter->best_match) filter->offered = filter->waits;
    if (filter->kept == filter->offered) return;
    struct event_split split = split_events(filter, recording);
    if (filter->wants_waits && !filter->best_match)
        split = (struct event_split){filter->waits, UINT64_MAX, .left_out = {.length = 0}};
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
