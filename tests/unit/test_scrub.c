/* What --scrub leaves of generated recordings that are full of secrets. */
#include "support/checks/scrubbed.h"
#include "support/generator/scrubbing/pair.h"
#include "support/generator/secrets.h"
#include "support/unit.h"

TEST(no_secret_is_left_and_every_stack_is) {
    for (uint64_t seed = 0; seed < 600; seed++) {
        test_check_secrets_are_gone((tw_choices){.state = seed});
        test_check_scrubbed_samples((tw_choices){.state = seed});
        test_check_scrubbed_bundle((tw_choices){.state = seed});
    }
}

TEST(each_part_of_a_recording_is_scrubbed_as_the_manual_says) {
    for (uint64_t seed = 0; seed < 3000; seed++)
        test_check_scrubbed_values((tw_choices){.state = seed});
}

static test_result pack(tw_secrets *secrets, const tw_image *image, test_heap *heap) {
    test_source source = test_source_of(image);
    pd_files files = test_files_provider(&secrets->files);
    return test_run(&(pd_job){PD_COMMAND_PACK, .scrub = true}, &source, heap, &files);
}

/* Without the memory for debug information, pack goes on and says so. */
TEST(a_refused_allocation_never_passes_unnoticed) {
    for (uint64_t seed = 0; seed < 4; seed++) {
        tw_secrets secrets = tw_generate_secrets((tw_choices){.state = seed}, 0);
        tw_image image = tw_write(secrets.recording, &(tw_layout){0});
        test_heap counted = {0};
        test_result whole = pack(&secrets, &image, &counted);
        for (size_t refused = 1; refused <= counted.requests; refused++) {
            test_result result = pack(&secrets, &image, &(test_heap){.refuse_at = refused});
            assert_true(result.status == PD_LIMIT || result.problem_count > whole.problem_count ||
                        tw_same(tw_view(&result.output), tw_view(&whole.output)));
            assert_int_equal(secrets.files.open_count, 0);
            test_result_free(&result);
        }
        test_result_free(&whole);
        tw_image_free(&image);
        tw_free(secrets.recording);
    }
}

TEST(no_failed_read_of_the_recording_passes_unnoticed) {
    for (uint64_t seed = 0; seed < 4; seed++) {
        tw_secrets secrets = tw_generate_secrets((tw_choices){.state = seed}, 0);
        tw_image image = tw_write(secrets.recording, &(tw_layout){0});
        pd_files files = test_files_provider(&secrets.files);
        for (size_t failed = 1, is_last = false; !is_last; failed++) {
            test_source source = test_source_of(&image);
            source.fail_at = failed;
            test_result result =
                test_run(&(pd_job){PD_COMMAND_PACK, .scrub = true}, &source, NULL, &files);
            is_last = source.reads < failed;
            assert_int_equal(result.status == PD_COMPLETE, is_last);
            test_result_free(&result);
        }
        tw_image_free(&image);
        tw_free(secrets.recording);
    }
}

static pd_status scrub(const tw_recording *r, test_heap *heap) {
    tw_image image = tw_write(r, &(tw_layout){0});
    test_source source = test_source_of(&image);
    test_result result = test_run(&(pd_job){PD_COMMAND_REPAIR, .scrub = true}, &source, heap, NULL);
    pd_status status = result.status;
    test_result_free(&result);
    tw_image_free(&image);
    return status;
}

TEST(any_refused_allocation_ends_the_scrubbing_of_a_recording) {
    for (uint64_t seed = 0; seed < 24; seed++) {
        tw_scrubbed_pair pair = tw_generate_scrubbed_pair((tw_choices){.state = seed});
        test_heap counted = {0};
        assert_int_equal(scrub(pair.original, &counted), PD_COMPLETE);
        for (size_t refused = 1; refused <= counted.requests; refused++)
            assert_int_equal(scrub(pair.original, &(test_heap){.refuse_at = refused}), PD_LIMIT);
        tw_free(pair.original);
        tw_free(pair.scrubbed);
    }
}

TEST(more_samples_of_a_tracepoint_take_no_more_memory) {
    tw_recording *r = tw_new(false);
    tw_add_tracepoint(r, "sched:one", 300, "");
    test_heap heaps[2] = {0};
    for (size_t round = 0; round < TW_COUNT(heaps); round++) {
        for (size_t i = 0; i < 20000; i++)
            tw_add_sample(r, &(tw_sample){.raw = TW_BYTES("twelve bytes")});
        assert_int_equal(scrub(r, &heaps[round]), PD_COMPLETE);
    }
    assert_int_equal(heaps[1].peak, heaps[0].peak);
    tw_free(r);
}
