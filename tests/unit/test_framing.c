/* Where a record starts and ends. */
#include "framing/frame.h"
#include "support/unit.h"
#include "support/writer/writer_buffer.h"

enum { BAD = 0, LARGEST_HELD = 256 << 20 };

typedef struct frame_case {
    uint32_t type;
    uint16_t misc, size;
    uint64_t first_word, chain_left;
    size_t framed_size; /* or BAD */
} frame_case;

static pd_framing parse(const frame_case *given, size_t available, pd_frame *frame) {
    tw_buffer bytes = {0};
    TW_PUT(&bytes, "4228", given->type, given->misc, given->size, given->first_word);
    pd_cursor c = pd_cursor_over(pd_bytes_at(bytes.data, available), false);
    pd_framing framing = pd_parse_frame(&(pd_framer){.chain_left = given->chain_left}, c, frame);
    tw_release(&bytes);
    return framing;
}

static const frame_case cases[] = {
    {PD_RECORD_SWITCH, 0, 7, 0, 0, BAD},
    {PD_RECORD_SWITCH, 0, 8, 0, 0, 8},
    /* simpleperf keeps the upper half of a size in `misc`. */
    {PD_RECORD_SIMPLEPERF_DEBUG, LARGEST_HELD >> 16, 0, 0, 0, LARGEST_HELD},
    {PD_RECORD_SIMPLEPERF_DEBUG, LARGEST_HELD >> 16, 1, 0, 0, BAD},

    {PD_RECORD_AUXTRACE, 0, 47, 0, 0, BAD},
    {PD_RECORD_AUXTRACE, 0, 48, UINT64_C(1) << 40, 0, 48},
    {PD_RECORD_AUXTRACE, 0, 48, (UINT64_C(1) << 40) + 1, 0, BAD},

    /* The tracing data follows a record of 12 to 16 bytes, and lies inside a longer one. */
    {PD_RECORD_HEADER_TRACING_DATA, 0, 11, 100, 0, BAD},
    {PD_RECORD_HEADER_TRACING_DATA, 0, 12, 100, 0, 112},
    {PD_RECORD_HEADER_TRACING_DATA, 0, 16, 100, 0, 116},
    {PD_RECORD_HEADER_TRACING_DATA, 0, 17, 5, 0, 17},
    {PD_RECORD_HEADER_TRACING_DATA, 0, 16, LARGEST_HELD, 0, LARGEST_HELD + 16},
    {PD_RECORD_HEADER_TRACING_DATA, 0, 16, LARGEST_HELD + 1, 0, BAD},

    /* A size that has wrapped around starts a chain, whose pieces have at most 65,535 bytes. */
    {PD_RECORD_COMPRESSED2, 0, 24, 8, 0, 24},
    {PD_RECORD_COMPRESSED2, 0, 24, 9, 0, BAD},
    {PD_RECORD_COMPRESSED2, 0, 65528, 65512, 0, 65528},
    {PD_RECORD_COMPRESSED2, 0, 0, 65513, 0, 65529},
    {PD_RECORD_COMPRESSED2, 0, 0, 65520, 0, 65535},
    {PD_RECORD_COMPRESSED2, 0, 16, UINT32_MAX, 0, 65535},
    {PD_RECORD_COMPRESSED2, 0, 16, UINT64_C(1) << 32, 0, BAD},
    {PD_RECORD_COMPRESSED2, 0, 8, UINT64_MAX - 7, 0, BAD},

    /* Inside a chain, only a piece that fits may come. */
    {PD_RECORD_COMPRESSED2, 0, 15, 0, 100, BAD},
    {PD_RECORD_COMPRESSED2, 0, 16, 0, 100, 16},
    {PD_RECORD_COMPRESSED2, 0, 100, 0, 100, 100},
    {PD_RECORD_COMPRESSED2, 0, 101, 0, 100, BAD},
    {PD_RECORD_SWITCH, 0, 8, 0, 100, BAD},
};

TEST(a_frame_is_found_up_to_each_bound_and_no_further) {
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        pd_frame frame;
        pd_framing framing = parse(&cases[i], 16, &frame);
        assert_int_not_equal(framing, PD_FRAME_SHORT);
        size_t size = framing == PD_FRAME_FOUND ? frame.size : BAD;
        if (size != cases[i].framed_size) fail_msg("case %zu has the size %zu", i, size);
    }
}

TEST(a_cut_header_asks_for_just_the_bytes_that_tell_the_size) {
    static const struct {
        frame_case frame;
        size_t needed;
    } headers[] = {{{.type = PD_RECORD_SWITCH, .size = 8}, 8},
                   {{.type = PD_RECORD_HEADER_TRACING_DATA, .size = 12}, 12},
                   {{.type = PD_RECORD_AUXTRACE, .size = 48}, 16},
                   {{.type = PD_RECORD_COMPRESSED2, .size = 16}, 16}};
    for (size_t i = 0; i < TW_COUNT(headers); i++) {
        pd_frame frame;
        assert_int_equal(parse(&headers[i].frame, headers[i].needed - 1, &frame), PD_FRAME_SHORT);
        assert_int_equal(frame.size, headers[i].needed);
        assert_int_equal(parse(&headers[i].frame, headers[i].needed, &frame), PD_FRAME_FOUND);
    }
}

TEST(a_data_size_of_0_is_a_writers_bug_only_if_a_payload_follows) {
    for (uint16_t size = 16; size <= 17; size++) {
        pd_frame frame;
        assert_int_equal(parse(&(frame_case){PD_RECORD_COMPRESSED2, .size = size}, 16, &frame),
                         PD_FRAME_FOUND);
        assert_int_equal(frame.misframing == PD_MISFRAMED_AIO, size > 16);
    }
}
