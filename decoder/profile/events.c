#include "profile/events.h"

#include "base/interner.h"
#include "base/message_list.h"
#include "base/table.h"
#include "common/digits.h"
#include "container/event_names.h"
#include "records/off_cpu.h"

enum { SOFTWARE_TASK_CLOCK = 1 };

static bool counts_time(const pd_event *event) {
    return (event->attr.type == PD_TYPE_SOFTWARE && event->attr.config <= SOFTWARE_TASK_CLOCK) ||
           pd_is_off_cpu_event(event);
}

bool pd_list_event(pd_context *cx, pd_profile_events *events, const pd_event *event,
                   bool is_produced) {
    pd_profile_event entry = {pd_keep(cx, event->name), .merged_into = (uint32_t)events->count,
                              .is_produced = is_produced, .counts_time = counts_time(event)};
    return PD_APPEND(cx, events, entry);
}

/* `-e cycles,cycles` opens the same event twice on each PMU. So the first on one PMU pairs with the
 * first on another, and the second with the second. */
struct pairing {
    pd_context *cx;
    pd_buffer text;
    pd_interner names;    /* of PMUs, and of events without their PMU */
    pd_table occurrences; /* from a name and a PMU to how often they were met */
    pd_table first_event; /* from a name and an occurrence to the first such event with samples */
};

/* The number of a name such as "cycles:P"; PD_NONE if there is no memory. */
static uint32_t intern_merged_name(struct pairing *pairing, const pd_core_event *parts) {
    pd_context *cx = pairing->cx;
    PD_CLEAR(&pairing->text);
    bool added = pd_buffer_add(cx, &pairing->text, parts->terms) &&
                 pd_buffer_add(cx, &pairing->text, pd_string(parts->modifiers.size ? ":" : "")) &&
                 pd_buffer_add(cx, &pairing->text, parts->modifiers);
    return added ? pd_intern(cx, &pairing->names, pd_buffer_bytes(&pairing->text)) : PD_NONE;
}

static uint32_t next_occurrence(struct pairing *pairing, uint32_t name, uint64_t pmu) {
    uint32_t before = pd_table_get(&pairing->occurrences, name, pmu);
    uint32_t occurrence = before == PD_NONE ? 0 : before + 1;
    PD_IGNORE(pd_table_put(pairing->cx, &pairing->occurrences, name, pmu, occurrence));
    return occurrence;
}

static void pair_event(struct pairing *pairing, pd_profile_events *events, const pd_event *event) {
    pd_context *cx = pairing->cx;
    pd_core_event parts;
    if (!pd_parse_core_event(event, &parts) || !parts.terms.size) return;
    uint32_t name = intern_merged_name(pairing, &parts);
    uint64_t pmu =
        parts.pmu.size ? pd_intern(cx, &pairing->names, parts.pmu) : event->attr.config >> 32 << 32;
    uint32_t occurrence = next_occurrence(pairing, name, pmu);
    pd_profile_event *entry = &PD_AT(events, event->index);
    if (cx->stopped || !entry->weight.samples) return;

    uint32_t first = pd_table_get(&pairing->first_event, name, occurrence);
    if (first == PD_NONE) {
        PD_IGNORE(pd_table_put(cx, &pairing->first_event, name, occurrence, event->index));
        return;
    }
    PD_AT(events, first).name = PD_AT(&pairing->names.strings, name);
    pd_weight_add(&PD_AT(events, first).weight, entry->weight);
    entry->weight = (pd_weight){0};
    entry->merged_into = first;
}

bool pd_merge_hybrid_events(pd_context *cx, pd_profile_events *events,
                            const pd_recording *recording) {
    struct pairing pairing = {.cx = cx};
    for (size_t i = 0; i < recording->event_count; i++)
        pair_event(&pairing, events, recording->events[i]);
    return !cx->stopped;
}

uint32_t pd_busiest_event(const pd_profile_events *events) {
    uint32_t busiest = PD_NONE;
    uint64_t most = 0;
    for (uint32_t i = 0; i < events->count; i++) {
        if (PD_AT(events, i).weight.samples <= most || (PD_AT(events, i).is_produced && most))
            continue;
        most = PD_AT(events, i).weight.samples;
        busiest = i;
    }
    return busiest;
}

void pd_report_event_chosen(pd_context *cx, const pd_profile_events *events, uint32_t chosen) {
    pd_message_list others = {0};
    uint64_t samples = 0;
    for (size_t i = 0; i < events->count; i++) {
        const pd_profile_event *event = &PD_AT(events, i);
        samples += event->weight.samples;
        if (i != chosen && event->weight.samples)
            pd_list_add(&others, "%.*s (%s)", PD_TEXT(event->name),
                        pd_group_digits(event->weight.samples).text);
    }
    if (!others.length) return;
    const pd_profile_event *shown = &PD_AT(events, chosen);
    pd_report(cx, PD_CODE_EVENT_CHOSEN, pd_at(0),
              "showing %.*s, the event with most samples (%s of %s); left out: %s%s%s",
              PD_TEXT(shown->name), pd_group_digits(shown->weight.samples).text,
              pd_group_digits(samples).text, pd_list_text(&others),
              PD_OPTION("; choose another with ", cx->option_names.event));
}
