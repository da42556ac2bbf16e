/* Reading takes no memory and no input that it has no use for. */
#include "reader/reader.h"
#include "reader/salvage.h"
#include "support/fixtures/opened.h"
#include "support/unit.h"

typedef struct cost {
    size_t requests, peak;
    uint64_t bytes_read;
} cost;

static cost cost_of(test_opened *prepared) {
    assert_string_equal(test_damage(test_start(prepared)), "");
    cost total = {prepared->heap.requests, prepared->heap.peak, prepared->source.bytes_read};
    test_close(prepared);
    return total;
}

static cost cost_of_renaming(size_t times) {
    enum { UPDATE_NAME = 2 };
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    for (size_t i = 0; i < times; i++) {
        tw_buffer *body = tw_begin(r, PD_RECORD_EVENT_UPDATE, 0);
        TW_PUT(body, "88", UPDATE_NAME, r->events[0].ids[0]);
        tw_fill(body, 'n', 1000);
        tw_text(body, "");
        tw_end(r);
    }
    return cost_of(test_prepare(r, (tw_layout){0}));
}

TEST(a_name_that_is_repeated_is_kept_once) {
    assert_int_equal(cost_of_renaming(600).requests, cost_of_renaming(500).requests);
}

static cost cost_of_frames(size_t count) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    tw_buffer *body = tw_begin(r, PD_RECORD_COMPRESSED, 0);
    /* Each has the smallest window, and one empty block. */
    for (size_t i = 0; i < count; i++) TW_PUT(body, "41121", 0xfd2fb528, 0, 0, 1, 0);
    tw_end_bare(r);
    return cost_of(test_prepare(r, (tw_layout){0}));
}

TEST(zstd_frames_of_one_window_size_share_a_decoder) {
    assert_int_equal(cost_of_frames(10).requests, cost_of_frames(1).requests);
}

TEST(an_empty_compressed_record_needs_no_buffer) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    tw_round(r);
    assert_int_equal(cost_of_frames(0).requests, cost_of(test_prepare(r, (tw_layout){0})).requests);
}

static uint64_t bytes_read_with_event_types(uint32_t event_type, size_t size) {
    enum { EVENT_TYPES_AT = 56 };
    tw_recording *r = tw_new(false);
    tw_add_event(r, NULL, &(pd_attr){.type = event_type});
    tw_round(r);
    test_opened *opened = test_prepare(r, (tw_layout){0});
    tw_buffer *file = &opened->image.parts[0];
    tw_set(file, EVENT_TYPES_AT, 8, file->size);
    tw_set(file, EVENT_TYPES_AT + 8, 8, size);
    tw_fill(file, 0, size);
    return cost_of(opened).bytes_read;
}

TEST(event_types_are_read_only_for_tracepoints_and_up_to_the_event_limit) {
    enum { ENTRY = 72, MOST = PD_MAX_EVENTS * ENTRY };
    static const size_t sizes[] = {ENTRY, MOST + ENTRY};
    for (size_t i = 0; i < TW_COUNT(sizes); i++)
        assert_int_equal(bytes_read_with_event_types(PD_TYPE_TRACEPOINT, sizes[i]) -
                             bytes_read_with_event_types(PD_TYPE_SOFTWARE, sizes[i]),
                         tw_least(sizes[i], MOST));
}

TEST(a_window_keeps_to_its_read_size_and_asks_for_nothing_after_the_end) {
    enum { READ_SIZE = 64 << 10, FILE_SIZE = 8 * READ_SIZE };
    tw_buffer file = {0};
    tw_fill(&file, 1, FILE_SIZE);
    for (uint64_t end = FILE_SIZE - 1; end <= FILE_SIZE + 1; end++) {
        test_heap heap = {0};
        pd_memory memory = test_heap_memory(&heap);
        pd_context cx;
        pd_context_open(&cx, &memory, NULL);
        test_source host = test_source_over(tw_view(&file));
        pd_input input = test_source_input(&host);
        pd_source source;
        assert_true(pd_source_open(&source, &cx, &input));
        pd_window window = {.source = &source, .end = end, .read_size = READ_SIZE};

        assert_true(pd_window_skip(&window, tw_least(end, FILE_SIZE)));
        assert_false(pd_window_need(&window, 1));
        assert_int_equal(window.capacity, READ_SIZE);
        assert_int_equal(window.input_ended, end > FILE_SIZE);
        size_t reads = host.reads;
        assert_false(pd_window_need(&window, 1));
        assert_int_equal(host.reads, reads);
        pd_context_close(&cx);
    }
    tw_release(&file);
}

/* Searches the bytes for hidden records, and frees them. */
static uint64_t steps_to_search(tw_buffer *bytes) {
    test_opened *opened = test_open(test_recording_of(TW_USUAL_FIELDS, false), (tw_layout){0});
    pd_scanner scanner = {.meta = pd_reader_metadata(opened->reader),
                          .window = {.unread = pd_cursor_over(tw_view(bytes), false),
                                     .read_offset = bytes->size,
                                     .input_ended = true}};
    assert_false(pd_hides_records(&scanner, 0, bytes->size / 2));
    test_close(opened);
    tw_release(bytes);
    return scanner.search_steps;
}

TEST(the_search_for_records_tries_no_place_in_a_run_of_zeros) {
    tw_buffer zeros = {0};
    tw_fill(&zeros, 0, 1 << 16);
    assert_int_equal(steps_to_search(&zeros), 0);
}

TEST(the_search_among_crafted_headers_keeps_to_its_budget) {
    enum { SIZE = 1 << 20, LARGEST = 65528, ONE_TRY = 1024 };
    tw_buffer headers = {0};
    while (headers.size < SIZE) TW_PUT(&headers, "422", PD_RECORD_BPF_METADATA, 0, LARGEST);
    assert_in_range(steps_to_search(&headers), PD_SPARE_SEARCH_STEPS,
                    PD_SPARE_SEARCH_STEPS + SIZE / 2 / 8 + ONE_TRY);
}
