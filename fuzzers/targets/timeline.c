/* Threads, forks and maps, spread over ring buffers, rounds and directory parts: each sample gets
 * what a plain model gave it. The input is the simulation's script.
 *
 * fuzz: seeds=scripts max_len=2048 */
#include "harness/fuzz.h"
#include "support/generator/simulation.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tw_choices choices = fuzz_script(data, size);
    bool cramped = tw_one_in(&choices, 8);
    test_simulation simulation = test_simulate(&choices, 1 + tw_below(&choices, 200), cramped);
    const char *fault = test_check_simulation(&simulation, cramped ? 3 << 20 : 0);
    REQUIRE(!fault, fault);
    test_simulation_free(&simulation);
    return 0;
}
