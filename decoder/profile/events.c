#include "profile/events.h"

#include "base/interner.h"
#include "base/message_list.h"
#include "base/table.h"
#include "common/cursor.h"
#include "common/digits.h"
#include "common/words.h"
#include "container/event_names.h"
#include "records/off_cpu.h"

static pd_profile_event described(pd_context *cx, const pd_profile_events *events,
                                  const pd_event *event) {
    return (pd_profile_event){pd_keep(cx, event->name), .merged_into = (uint32_t)events->count,
                              .is_tracepoint = event->attr.type == PD_TYPE_TRACEPOINT,
                              .counts_time = pd_is_clock_event(event)};
}

bool pd_list_event(pd_context *cx, pd_profile_events *events, const pd_event *event) {
    pd_profile_event entry = described(cx, events, event);
    entry.stack_event = event->index;
    entry.measures_cpu_time = pd_measures_cpu_time(event);
    entry.measures_spans = pd_is_off_cpu_event(event);
    entry.counts_time |= entry.measures_spans;
    return PD_APPEND(cx, events, entry);
}

bool pd_list_produced_event(pd_context *cx, pd_profile_events *events,
                            const pd_production *production) {
    const pd_producer *producer = production->producer;
    pd_profile_event entry = described(cx, events, &producer->event);
    entry.stack_event = production->stack_event;
    entry.is_produced = true;
    entry.measures_spans = producer->measures_spans;
    entry.lacks_callers = producer->splits_branch_stacks;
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

/* Adds those of an event's modifiers that decide what is counted. False if the word is something
 * else, such as the second half of "sched:sched_switch". */
static bool add_modifiers(pd_context *cx, pd_buffer *meaning, pd_bytes word) {
    for (pd_cursor c = pd_cursor_over(word, false); c.left;)
        if (!strchr("ukhIGHpPSDWebR", pd_u8(&c))) return false;
    for (const char *level = "ukhG"; *level && word.size; level++)
        if (memchr(word.data, *level, word.size))
            PD_IGNORE(pd_buffer_add(cx, meaning, pd_bytes_at(level, 1)));
    return true;
}

static bool tells_how_to_sample(pd_bytes term) {
    pd_cursor c = pd_cursor_over(term, false);
    return pd_is_word_in(pd_take_until(&c, '='), "period freq call-graph stack-size max-stack");
}

pd_bytes pd_event_meaning(pd_context *cx, pd_buffer *meaning, const pd_profile_event *event) {
    PD_CLEAR(meaning);
    pd_cursor c = pd_cursor_over(event->name, false), after_pmu = c;
    if (pd_is_core_pmu(pd_take_until(&after_pmu, '/')) && after_pmu.left) c = after_pmu;
    for (size_t i = 0; c.left; i++) {
        pd_bytes word = pd_take_word(&c, ":/,");
        bool is_name = i < (event->is_tracepoint ? 2U : 1U);
        if (!is_name && (tells_how_to_sample(word) || add_modifiers(cx, meaning, word))) continue;
        PD_IGNORE(pd_buffer_add(cx, meaning, word) && pd_buffer_add(cx, meaning, pd_string("/")));
    }
    return pd_buffer_bytes(meaning);
}

/* To most readers "hot" means time, even where page faults or switches have more samples. */
static unsigned preference_for(const pd_profile_event *event) {
    return event->measures_cpu_time ? 2 : event->is_produced ? 0 : 1;
}

static bool is_preferred(const pd_profile_event *event, const pd_profile_event *other) {
    int order = pd_order(preference_for(event), preference_for(other));
    return order ? order > 0 : event->weight.samples > other->weight.samples;
}

uint32_t pd_default_event(const pd_profile_events *events) {
    uint32_t best = PD_NONE;
    for (uint32_t i = 0; i < events->count; i++) {
        const pd_profile_event *event = &PD_AT(events, i);
        if (event->weight.samples && (best == PD_NONE || is_preferred(event, &PD_AT(events, best))))
            best = i;
    }
    return best;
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
              "showing %.*s (%s of %s samples); left out: %s%s%s", PD_TEXT(shown->name),
              pd_group_digits(shown->weight.samples).text, pd_group_digits(samples).text,
              pd_list_text(&others), PD_OPTION("; choose another with ", cx->option_names.event));
}
