/* Generated recordings decode to the values that were written, however they are stored. Each test
 * varies one thing, so that a failure names its cause; one varies all at once. */
#include "support/generator/expect.h"
#include "support/host/memory_host.h"
#include "support/unit.h"

enum { SEEDS = 150 };

typedef struct trial {
    uint64_t seed;
    tw_choices choices;
    tw_model *model;
} trial;

static void expect_same(const trial *t, tw_layout layout, size_t chunk, bool stream) {
    if (!layout.attr_size) layout.attr_size = t->model->least_attr_size;
    const char *difference = test_first_difference(t->model, &layout, chunk, stream);
    if (difference) fail_msg("seed %d: %s", (int)t->seed, difference);
}

/* Each seed gives one set of values, which is written in both byte orders. */
static void for_each_model(void (*check)(trial *), uint64_t seeds, bool perf_only) {
    for (uint64_t i = 0; i < seeds * 2; i++) {
        trial t = {.seed = i / 2, .choices = {.state = i / 2}};
        t.model = tw_generate(
            &t.choices,
            (tw_generator_options){.big_endian = i % 2, .max_records = 60, .perf_only = perf_only});
        check(&t);
        tw_model_free(t.model);
    }
}

static void as_plain_file(trial *t) {
    expect_same(t, (tw_layout){0}, 0, false);
}

TEST(fields_are_those_written_in_both_byte_orders) {
    for_each_model(as_plain_file, SEEDS * 4, false);
}

static void in_each_container(trial *t) {
    expect_same(t, (tw_layout){.container = PD_CONTAINER_PIPE}, 0, true);
    expect_same(t, (tw_layout){.container = PD_CONTAINER_DIRECTORY}, 0, false);
    expect_same(t, (tw_layout){.attrs_last = true}, 0, true);
    expect_same(t, (tw_layout){.short_header = true}, 0, false);
    expect_same(t, (tw_layout){.bitmap_32 = true}, 0, false);
    if (t->model->least_attr_size <= 104) expect_same(t, (tw_layout){.old_magic = true}, 0, false);
}

TEST(the_container_changes_nothing) {
    for_each_model(in_each_container, SEEDS, true);
}

static void with_larger_attrs(trial *t) {
    for (size_t size = t->model->least_attr_size; size < 400; size += size < 176 ? 8 : 104) {
        expect_same(t, (tw_layout){.attr_size = size}, 0, false);
        expect_same(t, (tw_layout){.container = PD_CONTAINER_PIPE, .attr_size = size}, 0, false);
    }
}

TEST(the_attr_size_changes_nothing) {
    for_each_model(with_larger_attrs, SEEDS / 10, true);
}

static void in_each_chain(trial *t) {
    for (tw_chain chain = TW_CHAIN_81; chain < TW_CHAIN_KINDS; chain++) {
        tw_layout layout = {.container = (pd_container)tw_below(&t->choices, 3)};
        tw_any_chain(&t->choices, &layout);
        layout.chain = chain;
        expect_same(t, layout, 0, false);
    }
}

TEST(compression_changes_nothing) {
    for_each_model(in_each_chain, SEEDS / 2, true);
}

static void in_each_wrapper(trial *t) {
    expect_same(t, (tw_layout){.wrapper = PD_WRAPPER_GZIP}, 0, t->seed % 2);
    expect_same(t, (tw_layout){.wrapper = PD_WRAPPER_ZSTD}, 0, t->seed % 2);
}

TEST(a_wrapper_changes_nothing) {
    for_each_model(in_each_wrapper, SEEDS / 3, false);
}

static void in_small_reads(trial *t) {
    for (size_t chunk = 1; chunk < 1000; chunk = chunk * 3 + 1) {
        expect_same(t, (tw_layout){.chain = (tw_chain)(t->seed % 3)}, chunk, false);
        expect_same(t, (tw_layout){.container = PD_CONTAINER_PIPE}, chunk, true);
    }
}

TEST(the_size_of_reads_changes_nothing) {
    for_each_model(in_small_reads, SEEDS / 5, true);
}

static void at_each_alignment(trial *t) {
    for (size_t misalign = 1; misalign < 8; misalign++) {
        expect_same(t, (tw_layout){.misalign = misalign}, 0, false);
        expect_same(t, (tw_layout){.container = PD_CONTAINER_PIPE, .misalign = misalign}, 0, true);
    }
}

TEST(alignment_changes_nothing) {
    for_each_model(at_each_alignment, SEEDS / 5, true);
}

static void in_any_layout(trial *t) {
    tw_layout layout = tw_any_layout(&t->choices, t->model);
    size_t chunk = tw_below(&t->choices, 300);
    expect_same(t, layout, chunk, tw_one_in(&t->choices, 2));
}

TEST(all_of_these_together_change_nothing) {
    for_each_model(in_any_layout, SEEDS * 2, false);
}

TEST(unusual_values_and_forms_change_nothing) {
    for (uint64_t seed = 0; seed < SEEDS * 4; seed++) {
        trial t = {seed, .choices = {.state = seed}};
        t.model = tw_generate(&t.choices,
                              (tw_generator_options){seed % 2, .max_records = 30, .unusual = true});
        in_any_layout(&t);
        tw_model_free(t.model);
    }
}

TEST(damage_costs_what_it_must_and_no_more) {
    static tw_damage *const damages[] = {
        tw_cut_anywhere,    tw_leave_unfinished, tw_misplace_data,       tw_spoil_header,
        tw_spoil_attr_size, tw_spoil_feature,    tw_add_stray_bytes,     tw_lose_part,
        tw_spoil_records,   tw_interrupt_stream, tw_expose_stale_records};
    for (size_t kind = 0; kind < TW_COUNT(damages); kind++) {
        size_t known = 0;
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            tw_choices choices = {.state = seed};
            tw_generator_options wanted = {seed % 2, .max_records = 24, .perf_only = true,
                                           .easy_to_salvage = true};
            tw_damaged d = {&choices, .model = tw_generate(&choices, wanted)};
            d.layout = tw_any_layout(&choices, d.model);
            if (damages[kind](&d)) {
                const char *difference = test_first_difference_in(
                    d.model, &d.layout, &d.image, tw_source_of_damaged(&d), &d.cost);
                if (difference)
                    fail_msg("damage %d, seed %d: %s", (int)kind, (int)seed, difference);
                known++;
            }
            tw_image_free(&d.image);
            tw_model_free(d.model);
        }
        assert_in_range(known, SEEDS / 4, SEEDS);
    }
}

static void with_each_read_failing(trial *t) {
    tw_image image = tw_write(t->model->recording, &(tw_layout){.attr_size = 144});
    for (size_t failing = 1, reads = 1; failing <= reads; failing++) {
        test_source source = test_source_of(&image);
        source.fail_at = failing;
        test_result result = test_run(&(pd_job){.command = PD_COMMAND_REPAIR}, &source, NULL, NULL);
        if (source.reads >= failing) assert_int_not_equal(result.status, PD_COMPLETE);
        if (source.reads > reads) reads = source.reads;
        test_result_free(&result);
    }
    tw_image_free(&image);
}

TEST(repair_notices_a_failed_read_in_any_of_its_passes) {
    for_each_model(with_each_read_failing, 1, true);
}

TEST(the_comparison_notices_a_changed_value) {
    tw_model *model =
        tw_generate(&(tw_choices){.state = 1}, (tw_generator_options){.max_records = 60});
    size_t last = model->recording->record_count - 1;
    while (!model->records[last].count) last--;
    model->values[model->records[last].first] = (tw_value){.width = 8, .number = 0x123456789};
    assert_non_null(test_first_difference(model, &(tw_layout){.attr_size = 144}, 0, false));
    tw_model_free(model);
}
