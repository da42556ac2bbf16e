#include "container/event_names.h"

#include "common/cursor.h"

bool pd_is_core_pmu(pd_bytes name) {
    static const char prefixes[][8] = {"cpu_", "armv7_", "armv8_", "armv9_", "apple_"};
    for (size_t i = 0; i < PD_COUNT_OF(prefixes); i++)
        if (pd_starts_with(name, prefixes[i])) return true;
    return false;
}

/* A generic event names its PMU in the upper half of its config. */
static bool has_pmu_in_config(const pd_attr *attr) {
    return (attr->type == PD_TYPE_HARDWARE || attr->type == PD_TYPE_HW_CACHE) && attr->config >> 32;
}

bool pd_parse_core_event(const pd_event *event, pd_core_event *parts) {
    pd_cursor c = pd_cursor_over(event->name, false);
    pd_bytes pmu = pd_take_until(&c, '/');
    if (pd_is_core_pmu(pmu) && c.left) {
        parts->pmu = pmu;
        parts->terms = pd_take_until(&c, '/');
        parts->modifiers = pd_rest(&c);
        return true;
    }
    *parts = (pd_core_event){.terms = event->name};
    return has_pmu_in_config(&event->attr);
}

bool pd_is_clock_event(const pd_event *event) {
    enum { TASK_CLOCK = 1 };
    return event->attr.type == PD_TYPE_SOFTWARE && event->attr.config <= TASK_CLOCK;
}

/* A PMU has its own number for cycles, so there only the name tells, as in
 * "armv8_pmuv3/cpu_cycles/".
 */
static bool is_named_cycles(const pd_event *event) {
    return pd_match_event_name(event, "cycles") != PD_NO_MATCH ||
           pd_match_event_name(event, "cpu-cycles") != PD_NO_MATCH ||
           pd_match_event_name(event, "cpu_cycles") != PD_NO_MATCH;
}

bool pd_measures_cpu_time(const pd_event *event) {
    enum { CPU_CYCLES = 0 };
    bool is_cycles =
        event->attr.type == PD_TYPE_HARDWARE && (uint32_t)event->attr.config == CPU_CYCLES;
    return pd_is_clock_event(event) || is_cycles || is_named_cycles(event);
}

/* Nothing, ":upp" or "/period=1/u"; but not the second half of "sched:sched_switch". */
static bool is_modifiers(pd_cursor rest) {
    if (pd_peek(&rest) == '/') return true;
    if (rest.left && !pd_accept(&rest, ":")) return false;
    while (rest.left)
        if (!strchr("ukhIGHpPSDWebR", pd_u8(&rest))) return false;
    return true;
}

/* "cycles:P" is how a profile calls "cpu_core/cycles/P" and "cpu_atom/cycles/P" together. */
static bool is_merged_name(const pd_event *event, const char *wanted) {
    pd_core_event parts;
    if (!pd_parse_core_event(event, &parts)) return false;
    pd_cursor c = pd_cursor_over(pd_string(wanted), false);
    return pd_bytes_equal(pd_take_bytes(&c, parts.terms.size), parts.terms) && pd_accept(&c, ":") &&
           pd_bytes_equal(pd_rest(&c), parts.modifiers);
}

pd_name_match pd_match_event_name(const pd_event *event, const char *wanted) {
    if (pd_bytes_are(event->name, wanted)) return PD_EXACT_MATCH;
    pd_cursor rest = pd_cursor_over(event->name, false);
    if (pd_accept(&rest, wanted) && is_modifiers(rest)) return PD_LOOSE_MATCH;

    rest = pd_cursor_over(event->name, false);
    (void)pd_take_until(&rest, '/');
    bool follows_pmu = pd_accept(&rest, wanted) && strchr("/:,", pd_peek(&rest));
    return follows_pmu || is_merged_name(event, wanted) ? PD_LOOSE_MATCH : PD_NO_MATCH;
}
