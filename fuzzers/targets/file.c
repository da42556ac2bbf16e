/* Any bytes as a recording, or as the parts of a directory. The size of reads changes nothing, nor
 * does a stream that cannot seek, a wrapper, or taking samples in batches. A prefix gives a prefix
 * of the records. Any allocation or read may fail.
 *
 * fuzz: seeds=recordings,generated,directories dict=recording max_len=140000 tiny=1 */
#include "harness/batches.h"
#include "harness/prefixes.h"

typedef void property(test_source source, const test_reading *whole, tw_choices *choices);

static void in_pieces(test_source source, const test_reading *whole, tw_choices *choices) {
    source.chunk = fuzz_chunk(choices, source.parts[0].size);
    if (tw_one_in(choices, 3))
        fuzz_read_with_fault(source, choices);
    else
        fuzz_require_same(whole, source, "the size of reads changes nothing");
    if (tw_one_in(choices, 2)) source.chunk = 0;
    if (whole->samples > 1) fuzz_require_same_in_batches(source, choices);
}

static void as_stream(test_source source, const test_reading *whole, tw_choices *choices) {
    source.stream = true;
    source.chunk = fuzz_chunk(choices, source.parts[0].size);
    source.no_spool = whole->container == PD_CONTAINER_PIPE;
    if (tw_one_in(choices, 4)) {
        source.no_spool = tw_one_in(choices, 4);
        fuzz_read_with_fault(source, choices);
    } else {
        fuzz_require_same(whole, source, "a stream reads as its file does");
    }
}

static void cut_short(test_source source, const test_reading *whole, tw_choices *choices) {
    fuzz_require_prefix(source.parts[0], whole, choices);
}

/* In two members or frames, as `cat` makes them. */
static void wrap_in_two(tw_buffer *out, pd_bytes bytes, size_t first, pd_wrapper wrapper) {
    tw_buffer second = {0};
    tw_append(out, bytes.data, first);
    tw_wrap(out, wrapper);
    if (first == bytes.size) return;
    tw_append(&second, bytes.data + first, bytes.size - first);
    tw_wrap(&second, wrapper);
    tw_append(out, second.data, second.size);
    tw_release(&second);
}

/* A wrapper in one piece shows any cut, and gzip has a checksum. */
static void read_harmed(tw_buffer *wrapped, test_source source, const test_reading *whole,
                        bool is_one_piece, tw_choices *choices) {
    size_t at = fuzz_cut(choices, wrapped->size);
    bool is_changed = tw_one_in(choices, 2);
    if (is_changed)
        wrapped->data[at] ^= (uint8_t)(1 + tw_below(choices, 255));
    else
        source.parts[0].size = at;
    test_reading harmed = fuzz_read(source);
    if (harmed.verdict.status == PD_COMPLETE && is_changed)
        REQUIRE(harmed.wrapper != PD_WRAPPER_GZIP || whole->verdict.status == PD_LIMIT ||
                    test_same_reading(&harmed, whole),
                "changed content of a gzip wrapper is noticed");
    else if (harmed.verdict.status == PD_COMPLETE)
        REQUIRE(!is_one_piece, "a cut wrapper is noticed");
    test_reading_free(&harmed);
}

static void in_wrapper(test_source source, const test_reading *whole, tw_choices *choices) {
    pd_bytes file = source.parts[0];
    if (whole->wrapper || !file.size) return;
    tw_buffer wrapped = {0};
    size_t first = tw_one_in(choices, 3) ? 1 + tw_below(choices, file.size) : file.size;
    wrap_in_two(&wrapped, file, first, tw_one_in(choices, 2) ? PD_WRAPPER_GZIP : PD_WRAPPER_ZSTD);
    source.parts[0] = tw_view(&wrapped);
    source.chunk = tw_one_in(choices, 2) ? fuzz_chunk(choices, file.size) : 0;
    source.stream = tw_one_in(choices, 2);
    if (tw_one_in(choices, 4))
        read_harmed(&wrapped, source, whole, first == file.size, choices);
    else if (tw_one_in(choices, 4))
        fuzz_read_with_fault(source, choices);
    else if (whole->record_count)
        fuzz_require_same(whole, source, "a wrapper changes nothing");
    tw_release(&wrapped);
}

static void without_last_part(test_source source, const test_reading *whole, tw_choices *choices) {
    (void)choices;
    if (source.part_count-- <= 2) return;
    test_reading fewer = fuzz_read(source);
    REQUIRE(whole->verdict.status == PD_INVALID || whole->verdict.status == PD_LIMIT ||
                test_is_prefix(&fewer, whole),
            "the last part changes nothing before it");
    test_reading_free(&fewer);
}

static void in_any_job(test_source source, const test_reading *whole, tw_choices *choices) {
    (void)whole;
    fuzz_run_any_job(source, choices, JOB_FOR_ALL, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static property *const of_file[] = {in_pieces, as_stream, cut_short, in_wrapper};
    static property *const of_directory[] = {in_pieces, without_last_part, in_any_job};
    fuzz_input input = fuzz_split(data, size);
    test_source source = fuzz_directory(input.bytes);
    /* A directory may have lost all but its file `data`. */
    source.is_directory =
        source.part_count > 1 || (input.choices.script.size && fuzz_selects(&input, 63, 64));
    property *const *properties = source.is_directory ? of_directory : of_file;
    size_t count = source.is_directory ? TW_COUNT(of_directory) : TW_COUNT(of_file);
    test_reading whole = fuzz_read(source);
    for (size_t i = 0; i < count; i++) {
        tw_choices choices = input.choices;
        if (fuzz_selects(&input, i, count)) properties[i](source, &whole, &choices);
    }
    test_reading_free(&whole);
    return 0;
}
