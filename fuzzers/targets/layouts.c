/* Every record, sample field and feature, in any layout and either byte order, decodes to the
 * values that were written. A zstd stream may be flushed and cut anywhere, and framed as the faulty
 * writers do. Damage of the kinds that the manual lists costs exactly the records and features that
 * it must, and is reported where it is. The input is the generator's script.
 *
 * fuzz: seeds=scripts max_len=1024 tiny=1 */
#include <string.h>

#include "harness/batches.h"
#include "support/generator/expect.h"

static void read_anyhow(test_source source) {
    test_reading reading = fuzz_read(source);
    test_reading_free(&reading);
}

/* A text-mode transfer is reported if, by chance, each LF of a damaged recording follows a CR, or
 * its start is valid UTF-8. */
static bool may_pass_for_text(const tw_damaged *d) {
    const tw_buffer *file = &d->image.parts[0];
    if (!d->cost.problem_count || d->cost.status == PD_INVALID) return false;
    if (memmem(file->data, file->size, "\r\n", 2)) return true;
    for (size_t at = 1; at + 4 < tw_least(file->size, 1024); at++)
        if (file->data[at] >= 0xf8 || (file->data[at] >> 6 == 2 && file->data[at - 1] < 0x80))
            return false;
    return true;
}

/* Now and then, the properties that hold for any bytes are checked too. */
static void compare(tw_damaged *d, bool is_known) {
    test_source source = tw_source_of_damaged(d);
    /* Short reads are slow under ASan, which poisons the rest of a buffer after each. */
    if (tw_one_in(d->choices, 8)) source.chunk = fuzz_chunk(d->choices, d->layout.chain << 12);
    source.stream = !source.is_directory && tw_one_in(d->choices, 3);
    is_known &= !may_pass_for_text(d);
    const char *difference =
        is_known ? test_first_difference_in(d->model, &d->layout, &d->image, source, &d->cost)
                 : NULL;
    REQUIRE(!difference, difference);
    if (!is_known || tw_one_in(d->choices, 32))
        read_anyhow(source);
    else if (tw_one_in(d->choices, 16))
        fuzz_require_same_in_batches(source, d->choices);
}

static bool spare(tw_damaged *d) {
    d->image = tw_write(d->model->recording, &d->layout);
    return true;
}

/* A record of any type, under any framing, claims a size near that of its own header. */
static bool shrink_any_record(tw_damaged *d) {
    enum { FULL_PIECE = 65519 };
    static const size_t sizes[] = {0, 0, 7, 8, 11, 12, 15, 16, 17, 47};
    if (d->layout.chain == TW_PLAIN && tw_one_in(d->choices, 2)) d->layout.chain = TW_CHAIN_AIO;
    tw_write_for_damage(d);
    size_t at = d->image.data_offset;
    if (d->layout.chain != TW_CHAIN_WRAPPED)
        at = tw_boundary_before(&d->image, at + tw_below(d->choices, d->image.data_end - at));
    else if (tw_one_in(d->choices, 2))
        at += 16 + FULL_PIECE;
    tw_set(&d->image.parts[0], at + 6, 2, TW_ANY(d->choices, sizes));
    return false;
}

static size_t count_samples(const tw_recording *r) {
    size_t count = 0;
    for (size_t i = 0; i < r->record_count; i++) count += r->records[i].type == PD_RECORD_SAMPLE;
    return count;
}

static bool has_tracepoints(const tw_recording *r) {
    for (size_t i = 0; i < r->event_count; i++)
        if (r->events[i].format.size) return true;
    return false;
}

/* The machine and the tracepoint formats are those of the first stream, so only the kernel's other
 * records must have the same fields. */
static bool ends_with(const test_reading *both, const test_reading *second, bool compares_fields) {
    if (both->record_count < second->record_count) return false;
    const test_seen *seen = both->records + both->record_count - second->record_count;
    for (const test_seen *alone = second->records; seen < both->records + both->record_count;
         seen++, alone++)
        if (seen->bytes_hash != alone->bytes_hash ||
            (compares_fields && seen->type < PD_RECORD_HEADER_ATTR &&
             seen->fields_hash != alone->fields_hash))
            return false;
    return true;
}

/* A second pipe stream reads as it does alone, even if its ids are those of the first. A second
 * file is not read. */
static void check_joined(tw_damaged *d, tw_generator_options wanted) {
    tw_write_for_damage(d);
    wanted.max_records = 6;
    wanted.perf_only = true;
    tw_model *model = tw_one_in(d->choices, 2) ? tw_generate(d->choices, wanted) : d->model;
    tw_layout layout = {d->layout.container, .attr_size = model->least_attr_size};
    layout.chain = (tw_chain)tw_below(d->choices, TW_CHAIN_WRAPPED);
    tw_image second = tw_write(model->recording, &layout);
    tw_buffer *file = &d->image.parts[0];
    bool is_pipe = layout.container == PD_CONTAINER_PIPE;
    if (tw_one_in(d->choices, 2)) tw_fill(file, 0, (is_pipe ? 8 : 0) + tw_below(d->choices, 200));
    size_t start = file->size;
    tw_append(file, second.parts[0].data, second.parts[0].size);

    test_source source = test_source_of(&second);
    test_reading both = fuzz_read(test_source_of(&d->image)),
                 alone = test_read(&source, NULL, NULL);
    const pd_problem *joined = test_problem(&both.verdict, "joined-recordings");
    REQUIRE(joined && joined->offset == start, "a second recording is found");
    REQUIRE(both.event_count ==
                    d->model->recording->event_count + (is_pipe ? alone.event_count : 0) &&
                both.usable_samples ==
                    count_samples(d->model->recording) + (is_pipe ? alone.samples : 0),
            "a second pipe stream is read too, and a second file is not");
    REQUIRE(!is_pipe || ends_with(&both, &alone, !has_tracepoints(model->recording)),
            "a second pipe stream reads as it does alone");
    test_reading_free(&both);
    test_reading_free(&alone);
    tw_image_free(&second);
    if (model != d->model) tw_model_free(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static tw_damage *const damages[] = {
        tw_cut_anywhere,  tw_expose_stale_records, tw_spoil_records,    tw_leave_unfinished,
        tw_misplace_data, tw_spoil_records,        tw_interrupt_stream, shrink_any_record,
        tw_spoil_records, tw_interrupt_stream,     tw_spoil_header,     tw_spoil_attr_size,
        tw_spoil_feature, tw_add_stray_bytes,      tw_lose_part,        tw_cut_anywhere};
    enum { JOINED = TW_COUNT(damages), KINDS = 26 };
    if (size < FUZZ_SHORTEST_SCRIPT) return 0;
    tw_choices choices = fuzz_script(data, size);
    size_t kind = tw_below(&choices, KINDS);
    tw_generator_options wanted = {.big_endian = tw_one_in(&choices, 2), .max_records = 24};
    wanted.easy_to_salvage = kind < JOINED;
    wanted.unusual = kind > JOINED && tw_one_in(&choices, 2);
    wanted.perf_only = wanted.big_endian && kind <= JOINED; /* simpleperf never is */
    wanted.samples_only = tw_one_in(&choices, 4);
    wanted.few_features = tw_one_in(&choices, 2);
    tw_damaged d = {&choices, .model = tw_generate(&choices, wanted)};
    d.layout = tw_any_layout(&choices, d.model);
    /* That chain takes 64 KiB, and so is slow. */
    if (d.layout.chain == TW_CHAIN_WRAPPED && !tw_one_in(&choices, 4)) d.layout.chain = TW_CHAIN_83;
    if (kind == JOINED)
        check_joined(&d, wanted);
    else
        compare(&d, (kind < JOINED ? damages[kind] : spare)(&d));
    tw_image_free(&d.image);
    tw_model_free(d.model);
    return 0;
}
