/* Where an event's name and ids come from, and which names a user may call it by. */
#include <string.h>

#include "common/cursor.h"
#include "container/event_names.h"
#include "support/fixtures/opened.h"
#include "support/unit.h"

/* The first, the last and the one past the last of each of the kernel's enumerations. */
TEST(an_event_with_no_name_is_named_by_its_attr) {
    static const struct {
        uint32_t type;
        uint64_t config;
        const char *name;
    } cases[] = {
        {PD_TYPE_HARDWARE, 0, "cycles"},
        {PD_TYPE_HARDWARE, 9, "ref-cycles"},
        {PD_TYPE_HARDWARE, 10, "pmu-0/config=0xa/"},
        {PD_TYPE_HARDWARE, UINT64_C(8) << 32 | 1, "instructions"},
        {PD_TYPE_SOFTWARE, 0, "cpu-clock"},
        {PD_TYPE_SOFTWARE, 11, "cgroup-switches"},
        {PD_TYPE_SOFTWARE, 12, "pmu-1/config=0xc/"},
        {PD_TYPE_SOFTWARE, UINT64_C(1) << 32, "pmu-1/config=0x100000000/"},
        {PD_TYPE_HW_CACHE, 0, "L1-dcache-loads"},
        {PD_TYPE_HW_CACHE, 0x10206, "node-prefetch-misses"},
        {PD_TYPE_HW_CACHE, 0x10207, "pmu-3/config=0x10207/"},
        {PD_TYPE_HW_CACHE, 0x10306, "pmu-3/config=0x10306/"},
        {PD_TYPE_HW_CACHE, 0x20006, "pmu-3/config=0x20006/"},
        {PD_TYPE_TRACEPOINT, 300, "tracepoint-300"},
        {PD_TYPE_RAW, 0x1a8, "r1a8"},
        {PD_TYPE_BREAKPOINT, 0, "mem:0x1000"},
        {PD_TYPE_BREAKPOINT + 1, 1, "pmu-6/config=0x1/"},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = tw_new(false);
        tw_add_event(
            r, NULL,
            &(pd_attr){.type = cases[i].type, .config = cases[i].config, .config1 = 0x1000});
        test_opened *opened = test_open(r, (tw_layout){0});
        assert_string_equal(test_event_name(opened, 0), cases[i].name);
        test_close(opened);
    }
}

TEST(a_name_matches_only_up_to_its_modifiers) {
    static const struct {
        const char *name, *wanted;
        pd_name_match match;
    } cases[] = {
        {"cycles", "cycles", PD_EXACT_MATCH},
        {"cycles:upp", "cycles", PD_LOOSE_MATCH},
        {"cycles/period=1/u", "cycles", PD_LOOSE_MATCH},
        {"cpu_core/cycles/P", "cycles", PD_LOOSE_MATCH},
        {"cpu_core/cycles/P", "cycles:P", PD_LOOSE_MATCH},
        {"cpu_core/cycles/P", "cycles:u", PD_NO_MATCH},
        {"cpu_core/cycles/P", "cycle", PD_NO_MATCH},
        {"uncore/cycles/P", "cycles:P", PD_NO_MATCH},
        {"cpu-clock", "cpu-cloc", PD_NO_MATCH}, /* its last letter is also a modifier */
        {"sched:sched_switch", "sched", PD_NO_MATCH},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        pd_event event = {.name = pd_string(cases[i].name)};
        assert_int_equal(pd_match_event_name(&event, cases[i].wanted), cases[i].match);
    }
}

TEST(a_long_name_is_cut_at_1024_bytes) {
    for (size_t length = 1023; length <= 1025; length++) {
        tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
        r->events[0].name = memset(tw_keep(r, NULL, length), 'n', length);
        test_opened *opened = test_open(r, (tw_layout){0});
        assert_int_equal(strlen(test_event_name(opened, 0)), tw_least(length, 1024));
        test_close(opened);
    }
}

static void add_event_type(tw_recording *r, uint64_t config, const char *name) {
    tw_buffer *body = tw_begin(r, PD_RECORD_HEADER_EVENT_TYPE, 0);
    tw_uint(body, 8, config);
    tw_text(body, name);
    tw_end(r);
}

TEST(the_first_event_type_names_every_event_of_its_tracepoint) {
    tw_recording *r = tw_new(false);
    for (int i = 0; i < 2; i++)
        tw_add_event(r, NULL, &(pd_attr){.type = PD_TYPE_TRACEPOINT, .config = 300});
    add_event_type(r, 300, "sched:first");
    add_event_type(r, 300, "sched:second");
    test_opened *opened = test_open(r, (tw_layout){.container = PD_CONTAINER_PIPE});
    test_read_on(opened);
    assert_string_equal(test_event_name(opened, 0), "sched:first");
    assert_string_equal(test_event_name(opened, 1), "sched:first");
    test_close(opened);
}

TEST(an_id_that_two_events_list_stays_with_the_first) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    uint64_t shared = r->events[0].ids[0];
    tw_add_event(r, NULL, &r->events[0].attr)->ids[1] = shared;
    test_opened *opened = test_open(r, (tw_layout){0});
    assert_int_equal(pd_event_of_id(opened->reader, shared)->index, 0);
    assert_int_equal(pd_reader_recording(opened->reader)->events[1]->id_count, 1);
    test_close(opened);
}

TEST(events_whose_samples_have_no_id_are_ambiguous) {
    static const uint64_t id_fields[] = {0, PD_SAMPLE_ID, PD_SAMPLE_IDENTIFIER};
    for (size_t i = 0; i < TW_COUNT(id_fields); i++) {
        tw_recording *r = test_recording_of(PD_SAMPLE_IP | PD_SAMPLE_PERIOD | id_fields[i], false);
        tw_add_event(r, NULL, &r->events[0].attr);
        tw_add_sample(r, &(tw_sample){.event = 1, .period = r->events[1].ids[0]});
        test_opened *opened = test_open(r, (tw_layout){0});
        assert_int_equal(test_next(opened, PD_RECORD_SAMPLE)->event->index, id_fields[i] != 0);
        assert_int_equal(test_says(opened, "no ids"), !id_fields[i]);
        test_close(opened);
    }
}
