/* What repair keeps, joins and rewrites, also of an input that changes under it. */
#include <string.h>

#include "support/checks/repaired.h"
#include "support/fixtures/fixture.h"
#include "support/fixtures/opened.h"
#include "support/generator/repairable.h"
#include "support/unit.h"

/* A reader of the repaired file. */
static test_opened *repair(tw_recording *r, tw_layout layout) {
    test_opened *opened = test_prepare(r, layout);
    test_source source = test_source_of(&opened->image);
    test_result result = test_run(&(pd_job){.command = PD_COMMAND_REPAIR}, &source, NULL, NULL);
    tw_buffer *file = &opened->image.parts[0];
    tw_splice(file, 0, file->size, tw_view(&result.output));
    test_result_free(&result);
    return test_start(opened);
}

TEST(generated_recordings_keep_their_records_and_each_change_is_noted) {
    for (uint64_t seed = 0; seed < 1000; seed++) {
        tw_image image = tw_generate_repairable(&(tw_choices){.state = seed});
        test_source source = test_source_of(&image);
        test_result result = test_run(&(pd_job){.command = PD_COMMAND_REPAIR}, &source, NULL, NULL);
        if (result.status != PD_INVALID) test_check_repaired(test_source_of(&image), &result, NULL);
        test_result_free(&result);
        tw_image_free(&image);
    }
}

TEST(only_a_tracepoint_gets_a_stand_in_format) {
    for (uint32_t type = PD_TYPE_SOFTWARE; type <= PD_TYPE_TRACEPOINT; type++) {
        tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
        r->events[0].attr.type = type;
        tw_round(r);
        test_opened *repaired = repair(r, (tw_layout){0});
        assert_int_equal(
            pd_feature_bytes(repaired->reader, PD_FEATURE_TRACING_DATA, &(pd_bytes){0}),
            type == PD_TYPE_TRACEPOINT);
        test_close(repaired);
    }
}

TEST(an_attr_is_as_short_as_its_last_set_field_allows) {
    static const struct {
        pd_attr attr;
        size_t stored, repaired;
    } cases[] =
        {
            {{.config1 = 1}, 136, 64},          {{.config2 = 1}, 136, 72},
            {{.config2 = 1}, 72, 72},           {{.config2 = 1}, 71, 64},
            {{.sample_regs_user = 1}, 136, 96}, /* no perf has written 88 bytes */
            {{.config3 = 1}, 136, 136},
        };
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = tw_new(false);
        tw_add_event(r, NULL, &cases[i].attr);
        tw_round(r);
        test_opened *repaired = repair(r, (tw_layout){.attr_size = cases[i].stored});
        assert_string_equal(test_damage(repaired), "");
        assert_int_equal(pd_reader_recording(repaired->reader)->events[0]->attr.size,
                         cases[i].repaired);
        test_close(repaired);
    }
}

TEST(deferred_frames_are_joined_as_far_as_the_record_has_space) {
    enum { SIZE_AT = 6, COOKIE = 77, MOST_WORDS = (65528 - 24) / 8, DEFERRED = 4 };
    /* A record of MOST_WORDS is full. One word is held back for an id that repair may add. */
    static const struct {
        size_t words, joined;
        bool has_extra_byte;
    } cases[] = {{MOST_WORDS - 5, DEFERRED, false},
                 {MOST_WORDS - 5, 3, true},
                 {MOST_WORDS - 4, 3, false},
                 {MOST_WORDS - 1, 0, false},
                 {MOST_WORDS, 0, false}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = test_recording_of(PD_SAMPLE_TID | PD_SAMPLE_CALLCHAIN, false);
        size_t words = cases[i].words;
        uint64_t *chain = tw_keep(r, NULL, words * sizeof *chain);
        chain[words - 2] = PD_CONTEXT_USER_DEFERRED;
        chain[words - 1] = COOKIE;
        tw_add_sample(r, &(tw_sample){.callchain = {chain, words}});
        tw_fill(&r->data, 0, cases[i].has_extra_byte);
        tw_set(&r->data, SIZE_AT, 2, r->data.size);
        TW_RECORD(r, PD_RECORD_CALLCHAIN_DEFERRED, "888888", COOKIE, DEFERRED, 1, 2, 3, 4);
        test_opened *repaired = repair(r, (tw_layout){0});
        const pd_record *record = test_next(repaired, PD_RECORD_SAMPLE);
        assert_non_null(record);
        assert_int_equal(record->sample.callchain.count, words - 1 + cases[i].joined);
        assert_int_equal(pd_word_at(record->sample.callchain, words - 2), PD_CONTEXT_USER);
        test_close(repaired);
    }
}

typedef struct changing_file {
    test_source source;
    pd_bytes later;
    size_t changes_at; /* this read, counting from 1 */
} changing_file;

static int64_t read_changing(void *context, uint32_t part, uint64_t offset, void *buffer,
                             size_t size) {
    changing_file *file = context;
    if (file->source.reads + 1 == file->changes_at) file->source.parts[0] = file->later;
    return test_source_input(&file->source).read(&file->source, part, offset, buffer, size);
}

/* Its samples are those of its last event. */
static tw_image pipe_of_events(uint32_t count) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    while (r->event_count < count) tw_add_event(r, NULL, &r->events[0].attr);
    for (int i = 0; i < 4; i++) tw_add_sample(r, &(tw_sample){.event = count - 1});
    tw_image image = tw_write(r, &(tw_layout){.container = PD_CONTAINER_PIPE});
    tw_free(r);
    return image;
}

TEST(a_file_that_gains_an_event_at_any_read_gives_a_sound_result_or_a_problem) {
    tw_image first = pipe_of_events(1), later = pipe_of_events(2);
    size_t sound = 0, failed = 0;
    for (size_t read = 1, reads = 1; read <= reads; read++) {
        changing_file file = {test_source_of(&first), tw_view(&later.parts[0]), read};
        test_heap heap = {0};
        test_result result = {0};
        pd_host host = {.memory = test_heap_memory(&heap),
                        .input = {.context = &file, .read = read_changing, .seekable = true},
                        .output = test_result_sink(&result)};
        if (pd_run(&(pd_job){.command = PD_COMMAND_REPAIR}, &host) == PD_COMPLETE) {
            test_source output = test_source_over(tw_view(&result.output));
            test_result verdict =
                test_run(&(pd_job){.command = PD_COMMAND_CHECK}, &output, NULL, NULL);
            assert_int_equal(verdict.status, PD_COMPLETE);
            test_result_free(&verdict);
            sound++;
        }
        failed += test_problem(&result, "cannot-repair") != NULL;
        reads = file.source.reads;
        test_result_free(&result);
    }
    assert_true(sound && failed);
    tw_image_free(&first);
    tw_image_free(&later);
}

TEST(only_an_attr_of_over_128_bytes_is_said_to_be_too_new) {
    for (uint64_t is_too_new = 0; is_too_new < 2; is_too_new++) {
        tw_recording *r = tw_new(false);
        tw_add_event(r, NULL, &(pd_attr){.sig_data = 1, .config3 = is_too_new});
        tw_round(r);
        test_result result = fixture_run(r, (pd_job){.command = PD_COMMAND_REPAIR}, NULL);
        assert_int_equal(test_problem_saying(&result, "will refuse the file") != NULL, is_too_new);
        test_result_free(&result);
        tw_free(r);
    }
}

TEST(build_ids_from_records_are_kept_if_their_path_can_be_one) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    for (size_t length = 4095; length <= 4096; length++) {
        tw_buffer *body = tw_begin(r, PD_RECORD_HEADER_BUILD_ID, PD_CPUMODE_USER);
        TW_PUT(body, "4888", 0, 1, 2, 0);
        tw_fill(body, 'p', length);
        tw_uint(body, 1, 0);
        tw_end(r);
    }
    tw_round(r);
    test_opened *repaired = repair(r, (tw_layout){.container = PD_CONTAINER_PIPE});
    const pd_recording *recording = pd_reader_recording(repaired->reader);
    assert_int_equal(recording->file_id_count, 1);
    assert_int_equal(recording->file_ids[0].filename.size, 4095);
    test_close(repaired);
}

TEST(no_deferred_marker_is_left_even_where_it_is_all_that_a_chain_has) {
    enum { COOKIE = 77 };
    tw_recording *r = test_recording_of(PD_SAMPLE_TID | PD_SAMPLE_CALLCHAIN, false);
    tw_add_sample(r, &(tw_sample){.callchain = TW_WORDS(PD_CONTEXT_USER_DEFERRED, COOKIE)});
    TW_RECORD(r, PD_RECORD_CALLCHAIN_DEFERRED, "8888", COOKIE, 2, PD_CONTEXT_USER_DEFERRED, COOKIE);
    test_opened *repaired = repair(r, (tw_layout){0});
    pd_words chain = test_next(repaired, PD_RECORD_SAMPLE)->sample.callchain;
    assert_int_equal(chain.count, 1);
    assert_int_equal(pd_word_at(chain, 0), PD_CONTEXT_USER);
    test_close(repaired);
}

TEST(records_without_trailers_get_none) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    r->events[0].attr.flags = 0;
    tw_comm(r, 1, 1, "app", false);
    test_opened *repaired = repair(r, (tw_layout){0});
    assert_non_null(test_next(repaired, PD_RECORD_COMM));
    test_close(repaired);
}

TEST(a_long_trace_is_copied_whole_under_the_highest_limit_on_expansion) {
    enum { TRACE = 40000 };
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    TW_RECORD(r, PD_RECORD_AUXTRACE, "8884444", TRACE, 0, 0, 0, 0, 0, 0);
    tw_fill(&r->data, 7, TRACE);
    tw_image image = tw_write(r, &(tw_layout){.wrapper = PD_WRAPPER_GZIP});
    test_source source = test_source_of(&image);
    pd_job job = {PD_COMMAND_REPAIR, .options.limits.max_expansion = UINT64_MAX};
    test_result result = test_run(&job, &source, NULL, NULL);
    assert_int_equal(result.status, PD_COMPLETE);
    assert_true(result.output.size > TRACE);
    test_result_free(&result);
    tw_image_free(&image);
    tw_free(r);
}

TEST(perfs_own_records_are_kept_with_their_spare_bytes_and_no_build_ids_are_made_up) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    TW_RECORD(r, PD_RECORD_STAT_ROUND, "888", 1, 5, 0);
    tw_begin(r, PD_RECORD_FINISHED_INIT, 0);
    tw_end(r);
    test_opened *repaired = repair(r, (tw_layout){0});
    assert_string_equal(test_next_text(repaired, PD_RECORD_STAT_ROUND),
                        "misc=0 kind=1 time=5 extra_size=8 ");
    assert_non_null(test_next(repaired, PD_RECORD_FINISHED_INIT));
    assert_false(pd_feature_bytes(repaired->reader, PD_FEATURE_BUILD_ID, &(pd_bytes){0}));
    test_close(repaired);
}

TEST(the_largest_sample_is_kept) {
    enum { WORDS = (65528 - 24) / 8 };
    tw_recording *r = test_recording_of(PD_SAMPLE_IDENTIFIER | PD_SAMPLE_CALLCHAIN, false);
    tw_add_sample(r,
                  &(tw_sample){.callchain = {tw_keep(r, NULL, WORDS * sizeof(uint64_t)), WORDS}});
    test_opened *repaired = repair(r, (tw_layout){0});
    assert_int_equal(test_read_on(repaired), 1);
    test_close(repaired);
}

TEST(nothing_is_dropped_from_a_sound_recording) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, 0x2000);
    for (int is_sound = 1; is_sound >= 0; is_sound--) {
        test_result result = fixture_run(r, (pd_job){.command = PD_COMMAND_REPAIR}, NULL);
        assert_int_equal(test_problem(&result, "repair-dropped") == NULL, is_sound);
        test_result_free(&result);
        tw_feature(r, 100);
    }
    tw_free(r);
}
