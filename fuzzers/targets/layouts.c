/* Every record, sample field and feature, in any layout and both byte orders, decodes to the values
 * that were written. The input is the generator's script.
 *
 * fuzz: seeds=scripts max_len=1024 */
#include "harness/fuzz.h"
#include "support/generator/expect.h"

static void check_byte_order(tw_choices choices, bool big_endian) {
    tw_generator_options wanted = {.big_endian = big_endian, .max_records = 24};
    wanted.samples_only = tw_one_in(&choices, 3);
    wanted.few_features = tw_one_in(&choices, 2);
    tw_model *model = tw_generate(&choices, wanted);
    tw_layout layout = tw_any_layout(&choices, model);
    if (layout.chain == TW_CHAIN_WRAPPED) layout.chain = TW_PLAIN; /* slow; `chain` has it */
    size_t chunk = tw_one_in(&choices, 2) ? fuzz_chunk(&choices, 0) : 0;
    const char *difference = test_first_difference(model, &layout, chunk, tw_one_in(&choices, 3));
    REQUIRE(!difference, difference);
    tw_model_free(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < FUZZ_SHORTEST_SCRIPT) return 0;
    check_byte_order(fuzz_script(data, size), false);
    check_byte_order(fuzz_script(data, size), true);
    return 0;
}
