/* Every prefix of a recording gives a prefix of its records, with each one that is whole, and says
 * that it was cut wherever that can be known. The writer tells where each record becomes whole. */
#include <stdlib.h>

#include "support/generator/generator.h"
#include "support/host/reading.h"
#include "support/unit.h"

enum { FILES_OF_EACH_KIND = 2 };

typedef struct subject {
    const tw_recording *r;
    tw_layout layout;
    tw_image image;
    test_reading whole;
    size_t part; /* the one that is cut: the last */
} subject;

/* Those that the model knows, and not those that its layout adds. */
static size_t count_own(const subject *s, const test_reading *reading) {
    size_t count = 0;
    for (const test_seen *seen = reading->records,
                         *end = seen ? seen + reading->record_count : NULL;
         seen != end; seen++)
        count += seen->type != PD_RECORD_COMPRESSED && seen->type != PD_RECORD_COMPRESSED2 &&
                 seen->type != PD_RECORD_FINISHED_ROUND &&
                 (seen->part != PD_MAIN_PART || seen->offset >= s->image.data_offset);
    return count;
}

static size_t count_whole(const subject *s, size_t cut) {
    size_t count = 0;
    for (size_t i = 0; i < s->r->record_count; i++) {
        const tw_record *record = &s->r->records[i];
        bool in_earlier_part = s->image.is_directory && record->part < s->part;
        count += record->type != PD_RECORD_FINISHED_ROUND &&
                 (in_earlier_part || s->image.whole_at[i] <= cut);
    }
    return count;
}

static bool is_between_records(const subject *s, size_t cut) {
    uint32_t part = s->part ? (uint32_t)s->part - 1 : PD_MAIN_PART;
    for (size_t i = 0; i < s->whole.record_count; i++)
        if (s->whole.records[i].part == part && s->whole.records[i].offset == cut) return true;
    return false;
}

static void check_prefix(const subject *s, size_t cut) {
    test_source source = test_source_of(&s->image);
    source.parts[s->part].size = cut;
    source.stream = s->layout.container == PD_CONTAINER_PIPE;
    test_reading prefix = test_read(&source, NULL, NULL);
    size_t got = count_own(s, &prefix), wanted = count_whole(s, cut);
    if (!test_is_prefix(&prefix, &s->whole)) fail_msg("cut at %zu: not a prefix", cut);
    if (s->layout.chain == TW_PLAIN ? got != wanted : got < wanted)
        fail_msg("cut at %zu: %zu records, but %zu are whole", cut, got, wanted);
    bool undetectable = s->layout.container != PD_CONTAINER_FILE && is_between_records(s, cut);
    if (!undetectable && prefix.verdict.status != (prefix.record_count ? PD_DAMAGED : PD_INVALID))
        fail_msg("cut at %zu: %s", cut, pd_status_name(prefix.verdict.status));
    test_reading_free(&prefix);
}

/* Most of a mis-framed chain is filler, in which one cut is like another. */
static size_t next_cut(const subject *s, size_t cut) {
    const tw_buffer *part = &s->image.parts[s->part];
    size_t zeros = 0;
    while (s->layout.chain == TW_CHAIN_WRAPPED && cut + zeros < part->size &&
           !part->data[cut + zeros])
        zeros++;
    return cut + 1 + (zeros > 200 ? zeros / 4 : 0);
}

static tw_model *generate_with_many_records(uint64_t *seed, bool big_endian, size_t least) {
    tw_generator_options wanted = {.big_endian = big_endian,
                                   .max_records = least + 4,
                                   .few_features = true,
                                   .perf_only = true};
    for (;;) {
        tw_model *model = tw_generate(&(tw_choices){.state = ++*seed}, wanted);
        if (model->recording->record_count >= least) return model;
        tw_model_free(model);
    }
}

static void check_every_prefix(tw_layout layout, bool big_endian) {
    bool slow = layout.chain == TW_CHAIN_WRAPPED;
    uint64_t seed = 1000 * (layout.chain + 5 * layout.container + 15 * (uint64_t)big_endian);
    for (size_t i = 0; i < (slow ? 1 : FILES_OF_EACH_KIND); i++) {
        tw_model *model = generate_with_many_records(&seed, big_endian, slow ? 3 : 14);
        subject s = {model->recording, .layout = layout};
        s.layout.attr_size = model->least_attr_size;
        s.layout.level = (int)i;
        s.layout.push = 300;
        s.layout.cut = 120;
        s.layout.rounds_between = true;
        s.image = tw_write(s.r, &s.layout);
        s.part = s.image.part_count - 1;
        test_source source = test_source_of(&s.image);
        s.whole = test_read(&source, NULL, NULL);
        assert_int_equal(count_own(&s, &s.whole), count_whole(&s, SIZE_MAX));
        for (size_t cut = 0; cut < s.image.parts[s.part].size; cut = next_cut(&s, cut))
            check_prefix(&s, cut);
        test_reading_free(&s.whole);
        tw_image_free(&s.image);
        tw_model_free(model);
    }
}

TEST(plain_file) {
    check_every_prefix((tw_layout){0}, false);
}

TEST(chain_of_type_81) {
    check_every_prefix((tw_layout){.chain = TW_CHAIN_81}, false);
}

TEST(chain_of_type_83) {
    check_every_prefix((tw_layout){.chain = TW_CHAIN_83}, false);
}

TEST(misframed_chains) {
    check_every_prefix((tw_layout){.chain = TW_CHAIN_AIO}, false);
    check_every_prefix((tw_layout){.chain = TW_CHAIN_WRAPPED}, false);
}

TEST(pipe_stream) {
    check_every_prefix((tw_layout){.container = PD_CONTAINER_PIPE}, false);
    check_every_prefix((tw_layout){.container = PD_CONTAINER_PIPE, .chain = TW_CHAIN_83}, false);
}

TEST(part_of_a_directory) {
    check_every_prefix((tw_layout){.container = PD_CONTAINER_DIRECTORY}, false);
    check_every_prefix((tw_layout){.container = PD_CONTAINER_DIRECTORY, .chain = TW_CHAIN_81},
                       false);
}

TEST(big_endian) {
    check_every_prefix((tw_layout){0}, true);
    check_every_prefix((tw_layout){.container = PD_CONTAINER_PIPE, .chain = TW_CHAIN_81}, true);
}
