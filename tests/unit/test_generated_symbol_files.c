/* Runs the generators of the fuzz target function_names on fixed seeds. Its corpus keeps only the
 * scripts that reach new code, and many wrong answers need no new code. */
#include "harness/symbols/generators.h"
#include "support/unit.h"

static void try_seeds(fuzz_generator *generator, uint32_t count) {
    for (uint32_t seed = 0; seed < count; seed++) {
        tw_buffer script = {0};
        TW_PUT(&script, "1114", seed / 4, 0, seed, seed);
        fuzz_run_script(tw_view(&script), &generator, 1);
        tw_release(&script);
    }
}

TEST(programs) {
    try_seeds(fuzz_try_program, 2000);
}

TEST(kernel_modules) {
    try_seeds(fuzz_try_kernel_module, 1000);
}

TEST(searches_among_several_builds) {
    try_seeds(fuzz_try_candidates, 1500);
}

TEST(kallsyms) {
    try_seeds(fuzz_try_kallsyms, 1500);
}

TEST(perf_maps) {
    try_seeds(fuzz_try_perf_map, 300);
}

TEST(jitdumps) {
    try_seeds(fuzz_try_jitdump, 1000);
}

TEST(tables_of_simpleperf) {
    try_seeds(fuzz_try_simpleperf, 400);
}
