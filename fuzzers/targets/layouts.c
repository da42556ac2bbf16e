/* Every record, sample field and feature, in any layout and either byte order, decodes to the
 * values that were written. A zstd stream may be flushed and cut anywhere, and framed as the faulty
 * writers do. Damage of the kinds that the manual lists is reported, and costs no record that it
 * spares. The input is the generator's script.
 *
 * fuzz: seeds=scripts max_len=1024 tiny=1 */
#include "harness/fuzz.h"
#include "support/generator/expect.h"

enum { DATA_OFFSET_AT = 40, DATA_SIZE_AT = 48 };

typedef struct subject {
    tw_model *model;
    tw_layout layout;
    tw_choices *choices;
} subject;

static void check_values(subject *s) {
    size_t chunk = tw_one_in(s->choices, 2) ? fuzz_chunk(s->choices, s->layout.chain << 12) : 0;
    const char *difference =
        test_first_difference(s->model, &s->layout, chunk, tw_one_in(s->choices, 3));
    REQUIRE(!difference, difference);
}

/* Whether the reading has, in their order, the first `count` records that were written. */
static bool has_records(const test_reading *reading, const tw_recording *r, size_t count) {
    size_t next = 0;
    for (size_t i = 0; i < reading->record_count && next < count; i++) {
        const test_seen *seen = &reading->records[i];
        const tw_record *wanted = &r->records[next];
        size_t size = (size_t)tw_get(&r->data, wanted->offset + 6, 2);
        next += seen->type == wanted->type &&
                (wanted->split ||
                 seen->bytes_hash == test_hash(0, (pd_bytes){r->data.data + wanted->offset, size}));
    }
    return next == count;
}

static size_t count_of_type(const tw_recording *r, size_t count, uint32_t type) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) found += r->records[i].type == type;
    return found;
}

/* Reads the image, which has `count` records left, and frees it. Free the reading. */
static test_reading read_damaged(const subject *s, tw_image *image, size_t count) {
    const tw_recording *r = s->model->recording;
    test_source source = test_source_of(image);
    source.stream = !image->is_directory && tw_one_in(s->choices, 4);
    test_reading reading = fuzz_read(source);
    REQUIRE(has_records(&reading, r, count), "damage costs no record that it spares");
    REQUIRE(count < r->record_count || reading.samples == count_of_type(r, count, PD_RECORD_SAMPLE),
            "damage makes up no sample");
    tw_image_free(image);
    return reading;
}

static void require_reported(test_reading reading, const char *code) {
    REQUIRE(reading.verdict.status == PD_DAMAGED && test_problem(&reading.verdict, code), code);
    test_reading_free(&reading);
}

/* Only a pipe stream can end between two records with no sign of it. */
static void check_cut(subject *s) {
    const tw_recording *r = s->model->recording;
    tw_image image = tw_write(r, &s->layout);
    tw_buffer *file = &image.parts[0];
    size_t near =
        image.whole_at[tw_below(s->choices, r->record_count)] + 2 - tw_below(s->choices, 12);
    size_t cut = fuzz_cut(s->choices, file->size), whole = 0;
    if (tw_one_in(s->choices, 2)) cut = tw_least(near, file->size - 1);
    while (whole < r->record_count && image.whole_at[whole] <= cut) whole++;
    bool is_inside_record = s->layout.chain == TW_PLAIN && whole && !s->model->simpleperf &&
                            image.whole_at[whole - 1] < cut;
    file->size = cut;
    test_reading reading = read_damaged(s, &image, whole);
    REQUIRE(reading.verdict.status != PD_COMPLETE ||
                (s->layout.container == PD_CONTAINER_PIPE && !is_inside_record),
            "a cut is noticed");
    test_reading_free(&reading);
}

static void check_gap(subject *s) {
    tw_recording *r = s->model->recording;
    /* Random bytes in a stack dump can pass for the newer records that show a stale one. */
    for (size_t i = 0; i < r->event_count; i++)
        if (r->events[i].attr.sample_type & PD_SAMPLE_STACK_USER) return;
    /* What follows an AUXTRACE is too far off to vouch for it. */
    if (r->record_count < 2 || count_of_type(r, r->record_count, PD_RECORD_AUXTRACE)) return;
    size_t after = 1 + tw_below(s->choices, r->record_count - 1),
           size = 8 + tw_below(s->choices, 300);
    tw_buffer junk = {0};
    static const uint8_t fillers[] = {0, 0xff, 'w'};
    tw_fill(&junk, TW_ANY(s->choices, fillers), size);
    if (junk.data[0] == 'w') junk.data[size - 1] = '\n';
    tw_splice(&r->data, r->records[after].offset, 0, tw_view(&junk));
    for (size_t i = after; i < r->record_count; i++) r->records[i].offset += size;
    tw_release(&junk);

    s->layout.chain = TW_PLAIN;
    tw_image image = tw_write(r, &s->layout);
    size_t start = image.whole_at[after - 1] - size;
    test_reading reading = read_damaged(s, &image, r->record_count);
    const pd_problem *gap = test_problem(&reading.verdict, "skipped-bytes");
    REQUIRE(gap && gap->offset == start && gap->length == size, "a gap is reported where it is");
    require_reported(reading, "skipped-bytes");
}

/* Adds a sample that has a stack dump, unless `stack` is empty. */
static void add_dump(tw_recording *r, uint64_t time, pd_bytes stack) {
    tw_add_sample(r, &(tw_sample){.pid = 1000,
                                  .tid = 1000,
                                  .time = time,
                                  .ip = 0x401234,
                                  .period = 1000,
                                  .user_stack = stack});
}

/* The unused part of a dump shows the ring buffer's last lap: from anywhere, or so that its records
 * run on from one dump into the next. After a lost header, the search passes over them. */
static void check_stale_records(subject *s) {
    enum { SAMPLES = 8, ROOM = 512, NOW = 1 << 30 };
    static const uint8_t unused[ROOM];
    const pd_attr attr = {.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_STACK_USER,
                          .sample_stack_user = ROOM};
    tw_recording *r = tw_new(false), *lap = tw_new(false);
    tw_add_event(r, "cycles", &attr);
    tw_add_event(lap, "cycles", &attr);
    bool runs_on = tw_one_in(s->choices, 2);
    for (uint64_t time = NOW / 2; lap->data.size < 2 * SAMPLES * ROOM; time++)
        add_dump(lap, time, (pd_bytes){unused, runs_on || tw_one_in(s->choices, 5) ? ROOM : 0});
    size_t phase = 8 * tw_below(s->choices, ROOM / 4);
    for (size_t i = 0; i < SAMPLES; i++) {
        size_t shown = runs_on ? r->data.size + phase : 8 * tw_below(s->choices, ROOM / 4);
        add_dump(r, NOW + i, (pd_bytes){lap->data.data + shown, ROOM});
    }
    tw_image image = tw_write(r, &(tw_layout){.container = s->layout.container});
    tw_set(&image.parts[0], image.whole_at[tw_below(s->choices, 2)], 8, 0);
    test_reading reading = fuzz_read(test_source_of(&image));
    REQUIRE(reading.samples == SAMPLES - 1, "stale records are told from true ones");
    require_reported(reading, "skipped-bytes");
    tw_image_free(&image);
    tw_free(lap);
    tw_free(r);
}

/* Where a record starts, if the sizes before it are true. */
static size_t any_header(subject *s, const tw_image *image) {
    size_t at = image->data_offset;
    for (size_t left = tw_below(s->choices, 16); left; left--) {
        size_t next = at + (size_t)tw_get(&image->parts[0], at + 6, 2);
        if (next + 8 > image->data_end) break;
        at = next;
    }
    return at;
}

/* A compressed stream breaks off, maybe inside a record. After a gap a new one starts. */
static void check_restart(subject *s) {
    enum { SAMPLES = 8, GAP = 24 };
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cycles", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    for (size_t i = 0; i < SAMPLES; i++) add_dump(r, 1 + i, (pd_bytes){0});
    tw_layout layout = {PD_CONTAINER_PIPE, .chain = TW_CHAIN_83, .push = 100, .cut = 64,
                        .choices = {.state = tw_below(s->choices, 256)}};
    tw_image image = tw_write(r, &layout);
    layout.cut = 0; /* no recorder splits the magic number that starts a stream */
    tw_image second = tw_write(r, &layout);
    tw_buffer *file = &image.parts[0];
    size_t whole = 0;
    file->size = any_header(s, &image);
    while (whole < SAMPLES && image.whole_at[whole] <= file->size) whole++;
    tw_fill(file, 0, GAP);
    tw_append(file, second.parts[0].data + second.data_offset,
              second.data_end - second.data_offset);
    test_reading reading = fuzz_read(test_source_of(&image));
    REQUIRE(reading.samples >= whole + SAMPLES, "a new stream is read from its first byte");
    require_reported(reading, "skipped-bytes");
    tw_image_free(&image);
    tw_image_free(&second);
    tw_free(r);
}

/* A record of any type claims a size near that of its own header. */
static void check_small_size(subject *s) {
    const tw_recording *r = s->model->recording;
    tw_image image = tw_write(r, &s->layout);
    if (image.data_offset < image.data_end)
        tw_set(&image.parts[0], any_header(s, &image) + 6, 2, tw_below(s->choices, 25));
    test_reading reading = fuzz_read(test_source_of(&image));
    REQUIRE(reading.event_count >= r->event_count, "damage to a record costs no event");
    test_reading_free(&reading);
    tw_image_free(&image);
}

static void check_unfinished(subject *s) {
    s->layout.container = PD_CONTAINER_FILE;
    s->layout.unfinished = true;
    tw_image image = tw_write(s->model->recording, &s->layout);
    require_reported(read_damaged(s, &image, s->model->recording->record_count),
                     "unfinished-recording");
}

static void check_wrong_range(subject *s) {
    s->layout.container = PD_CONTAINER_FILE;
    s->layout.short_header = false;
    tw_image image = tw_write(s->model->recording, &s->layout);
    tw_buffer *file = &image.parts[0];
    /* An offset before the records could be that of records which were zeroed. */
    if (tw_one_in(s->choices, 2))
        tw_set(file, DATA_OFFSET_AT, 8,
               image.data_offset + 1 + tw_below(s->choices, 2 * file->size));
    else
        tw_set(file, DATA_SIZE_AT, 8, 1 + tw_below(s->choices, 2 * file->size));
    bool is_right = tw_get(file, DATA_OFFSET_AT, 8) == image.data_offset &&
                    tw_get(file, DATA_SIZE_AT, 8) == image.data_end - image.data_offset;
    if (is_right)
        tw_image_free(&image);
    else
        require_reported(read_damaged(s, &image, s->model->recording->record_count), "bad-section");
}

static void check_joined(subject *s) {
    const tw_recording *r = s->model->recording;
    tw_image image = tw_write(r, &s->layout), second = tw_write(r, &s->layout);
    if (s->layout.container == PD_CONTAINER_FILE)
        tw_fill(&image.parts[0], 0, tw_below(s->choices, 200));
    size_t start = image.parts[0].size;
    tw_append(&image.parts[0], second.parts[0].data, second.parts[0].size);
    test_reading reading = fuzz_read(test_source_of(&image));
    const pd_problem *joined = test_problem(&reading.verdict, "joined-recordings");
    size_t streams = s->layout.container == PD_CONTAINER_PIPE ? 2 : 1;
    REQUIRE(joined && joined->offset == start, "a second recording is found");
    REQUIRE(reading.event_count == streams * r->event_count &&
                reading.usable_samples ==
                    streams * count_of_type(r, r->record_count, PD_RECORD_SAMPLE),
            "a second pipe stream is read too, and a second file is not");
    test_reading_free(&reading);
    tw_image_free(&image);
    tw_image_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const damages[])(subject *) = {
        check_cut,         check_stale_records, check_gap,     check_unfinished,
        check_wrong_range, check_joined,        check_restart, check_small_size};
    if (size < FUZZ_SHORTEST_SCRIPT) return 0;
    tw_choices choices = fuzz_script(data, size);
    size_t damage = tw_below(&choices, 2 * TW_COUNT(damages));
    tw_generator_options wanted = {.big_endian = tw_one_in(&choices, 2), .max_records = 24};
    wanted.perf_only = wanted.big_endian && damage < TW_COUNT(damages); /* simpleperf never is */
    wanted.samples_only = tw_one_in(&choices, 4);
    wanted.few_features = tw_one_in(&choices, 2);
    subject s = {tw_generate(&choices, wanted), .choices = &choices};
    s.layout = tw_any_layout(&choices, s.model);
    /* That chain takes 64 KiB, and so is slow. */
    if (s.layout.chain == TW_CHAIN_WRAPPED && !tw_one_in(&choices, 2)) s.layout.chain = TW_CHAIN_83;
    if (damage < TW_COUNT(damages)) {
        if (s.layout.container == PD_CONTAINER_DIRECTORY) s.layout.container = PD_CONTAINER_FILE;
        s.layout.wrapper = PD_WRAPPER_NONE;
        s.layout.attrs_last = false;
        damages[damage](&s);
    } else {
        check_values(&s);
    }
    tw_model_free(s.model);
    return 0;
}
