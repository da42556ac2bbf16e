/* Numbers and raw bytes in the JSON of records. */
#include "support/fixtures/outputs.h"
#include "support/unit.h"

TEST(json_has_every_finite_number_and_no_other) {
    enum { UPDATE_SCALE = 1 };
    static const struct {
        uint64_t bits;
        const char *text;
    } cases[] = {{0x7fefffffffffffff, "\"scale\": 1.797693134862"},
                 {0xffefffffffffffff, "\"scale\": -1.797693134862"},
                 {0x7ff0000000000000, "\"scale\": null"},
                 {0xfff0000000000000, "\"scale\": null"},
                 {0x7ff8000000000000, "\"scale\": null"}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = fixture_new();
        TW_RECORD(r, PD_RECORD_EVENT_UPDATE, "888", UPDATE_SCALE, r->events[0].ids[0],
                  cases[i].bits);
        test_expect_part(r, (pd_job){.command = PD_COMMAND_RECORDS}, cases[i].text);
        tw_free(r);
    }
}

TEST(bytes_come_out_whole_at_any_length) {
    uint8_t raw[100];
    for (size_t i = 0; i < sizeof raw; i++) raw[i] = (uint8_t)(i * 7);
    for (size_t size = 4; size <= sizeof raw; size += 8) {
        tw_recording *r = tw_new(false);
        tw_add_event(r, "cycles", &(pd_attr){.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_RAW});
        fixture_sample(r, (tw_sample){.raw = {raw, size}});
        char expected[256] = "\"";
        for (size_t i = 0; i < size; i++) APPEND(expected, "%02x", raw[i]);
        APPEND(expected, "\"");
        test_expect_part(r, (pd_job){.command = PD_COMMAND_RECORDS}, expected);
        tw_free(r);
    }
}
