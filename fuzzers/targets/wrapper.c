/* gzip or zstd around any bytes changes nothing, and a wrapper may be cut or changed anywhere.
 *
 * fuzz: seeds=recordings,generated,file dict=recording max_len=20000 */
#include "harness/fuzz.h"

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

static void read_harmed(tw_buffer *wrapped, test_source source, tw_choices *choices) {
    size_t at = tw_below(choices, wrapped->size);
    if (tw_one_in(choices, 2))
        wrapped->data[at] ^= (uint8_t)(1 + tw_below(choices, 255));
    else
        source.parts[0].size = at;
    test_reading harmed = fuzz_read(source);
    test_reading_free(&harmed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    tw_choices *choices = &input.choices;
    test_reading plain = fuzz_read(test_source_over(input.bytes));
    if (!plain.wrapper && input.bytes.size) {
        tw_buffer wrapped = {0};
        size_t first = input.bytes.size;
        if (tw_one_in(choices, 3)) first = 1 + tw_below(choices, first);
        wrap_in_two(&wrapped, input.bytes, first,
                    tw_one_in(choices, 2) ? PD_WRAPPER_GZIP : PD_WRAPPER_ZSTD);
        test_source source = test_source_over(tw_view(&wrapped));
        source.chunk = tw_one_in(choices, 2) ? fuzz_chunk(choices, size) : 0;
        source.stream = tw_one_in(choices, 2);
        if (tw_one_in(choices, 4))
            read_harmed(&wrapped, source, choices);
        else if (tw_one_in(choices, 4))
            fuzz_read_with_fault(source, choices);
        else if (plain.record_count)
            fuzz_require_same(&plain, source, "a wrapper changes nothing");
        tw_release(&wrapped);
    }
    test_reading_free(&plain);
    return 0;
}
