#include "support/generator/expect_names.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/bytes.h"

enum { NAME_SIZE = 200 };

/* Word `index` of a list, as the arguments of "%.*s". It is empty past the end. */
typedef struct word {
    int size;
    const char *text;
} word;

static word word_at(const char *list, uint64_t index) {
    for (; index && *list; index--) list += strcspn(list, " ") + 1;
    return (word){(int)strcspn(list, " "), list};
}

/* The names are those of `perf list`. False if it has none for this counter. */
static bool name_generic(const pd_attr *attr, char *name) {
    static const char hardware[] =
        "cycles instructions cache-references cache-misses branches branch-misses bus-cycles "
        "stalled-cycles-frontend stalled-cycles-backend ref-cycles ";
    static const char software[] =
        "cpu-clock task-clock page-faults context-switches cpu-migrations minor-faults "
        "major-faults alignment-faults emulation-faults dummy bpf-output cgroup-switches ";
    static const char caches[] = "L1-dcache L1-icache LLC dTLB iTLB branch node ";
    static const char *const outcomes[] = {"loads stores prefetches ",
                                           "load-misses store-misses prefetch-misses "};
    uint32_t without_pmu = (uint32_t)attr->config, result = without_pmu >> 16;
    if (attr->type == PD_TYPE_HW_CACHE && result < TW_COUNT(outcomes)) {
        word cache = word_at(caches, without_pmu & 0xff);
        word outcome = word_at(outcomes[result], without_pmu >> 8 & 0xff);
        (void)snprintf(name, NAME_SIZE, "%.*s-%.*s", cache.size, cache.text, outcome.size,
                       outcome.text);
        return cache.size && outcome.size;
    }
    word found = attr->type == PD_TYPE_HARDWARE   ? word_at(hardware, without_pmu)
                 : attr->type == PD_TYPE_SOFTWARE ? word_at(software, attr->config)
                                                  : word_at("", 0);
    (void)snprintf(name, NAME_SIZE, "%.*s", found.size, found.text);
    return found.size;
}

static void name_from_attr(const pd_attr *attr, char *name) {
    if (attr->type == PD_TYPE_TRACEPOINT)
        (void)snprintf(name, NAME_SIZE, "tracepoint-%" PRIu64, attr->config);
    else if (attr->type == PD_TYPE_RAW)
        (void)snprintf(name, NAME_SIZE, "r%" PRIx64, attr->config);
    else if (attr->type == PD_TYPE_BREAKPOINT)
        (void)snprintf(name, NAME_SIZE, "mem:0x%" PRIx64, attr->config1);
    else if (!name_generic(attr, name))
        (void)snprintf(name, NAME_SIZE, "pmu-%" PRIu32 "/config=0x%" PRIx64 "/", attr->type,
                       attr->config);

    uint64_t excluded = attr->flags & (PD_ATTR_EXCLUDE_USER | PD_ATTR_EXCLUDE_KERNEL);
    const char *level = excluded == PD_ATTR_EXCLUDE_KERNEL ? "u"
                        : excluded == PD_ATTR_EXCLUDE_USER ? "k"
                                                           : "";
    int precise_ip = (int)(attr->flags >> 15 & 3);
    size_t used = strlen(name);
    if (*level || precise_ip)
        (void)snprintf(name + used, NAME_SIZE - used, ":%s%.*s", level, precise_ip, "ppp");
}

/* The last EVENT_UPDATE with a name comes first, then the features, then the first
 * HEADER_EVENT_TYPE of a tracepoint, and then the attr. */
bool test_is_named_rightly(const pd_event *event, const tw_model *model, const bool *was_read,
                           bool is_described) {
    enum { UPDATE_OF_NAME = 2 };
    const tw_recording *r = model->recording;
    const tw_event *written = &r->events[event->index];
    const tw_value *updated = NULL, *typed = NULL;
    for (size_t i = 0; i < r->record_count; i++) {
        const tw_record *record = &r->records[i];
        if (!was_read[i]) continue;
        uint64_t first_word = tw_get(&r->data, record->offset + 8, 8);
        if (record->type == PD_RECORD_EVENT_UPDATE && first_word == UPDATE_OF_NAME &&
            record->sample.event == event->index && tw_last_value(model, i)->bytes.size)
            updated = tw_last_value(model, i);
        if (record->type == PD_RECORD_HEADER_EVENT_TYPE && written->format.size &&
            first_word == written->attr.config && !typed)
            typed = tw_last_value(model, i);
        is_described |= record->type == PD_RECORD_SIMPLEPERF_TRACING_DATA && written->format.size;
    }
    if (updated) return tw_same(event->name, updated->bytes);
    if (is_described) return pd_bytes_are(event->name, written->name);
    if (typed && typed->bytes.size) return tw_same(event->name, typed->bytes);
    char name[NAME_SIZE];
    name_from_attr(&written->attr, name);
    return pd_bytes_are(event->name, name);
}
