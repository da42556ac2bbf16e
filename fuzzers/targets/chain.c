/* One zstd stream, flushed anywhere and cut anywhere into records of type 81 or 83, with others
 * between them, framed rightly or as either faulty writer does: it gives the records that went in.
 * The input is the generator's script.
 *
 * fuzz: seeds=scripts max_len=1024 */
#include "harness/fuzz.h"
#include "support/generator/expect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < FUZZ_SHORTEST_SCRIPT) return 0;
    tw_choices choices = fuzz_script(data, size);
    tw_layout layout = {.container = (pd_container)tw_below(&choices, 3), .attr_size = 144};
    layout.misalign = tw_below(&choices, 8);
    tw_any_chain(&choices, &layout);
    size_t chunk = tw_one_in(&choices, 2) ? fuzz_chunk(&choices, layout.chain << 12) : 0;
    tw_generator_options wanted = {.big_endian = tw_one_in(&choices, 2),
                                   .max_records = 24,
                                   .few_features = true,
                                   .perf_only = true};
    tw_model *model = tw_generate(&choices, wanted);
    const char *difference = test_first_difference(model, &layout, chunk, false);
    REQUIRE(!difference, difference);
    tw_model_free(model);
    return 0;
}
