/* Each of these makes one case from its choices, and requires the right answers. */
#ifndef FUZZERS_HARNESS_SYMBOLS_GENERATORS_H
#define FUZZERS_HARNESS_SYMBOLS_GENERATORS_H

#include "harness/symbols/questions.h"

/* The names of functions. */
fuzz_generator fuzz_try_program, fuzz_try_kernel_module, fuzz_try_candidates, fuzz_try_kallsyms,
    fuzz_try_perf_map, fuzz_try_jitdump, fuzz_try_simpleperf, fuzz_try_mangled_name,
    fuzz_try_costly_name;

/* Any bytes as a mangled name. */
void fuzz_try_raw_name(pd_bytes name);

/* Inlined functions and lines. */
fuzz_generator fuzz_try_dwarf, fuzz_try_injected_file, fuzz_try_go;

/* The compression of their files and sections. */
fuzz_generator fuzz_try_compressed;

/* Stacks. */
fuzz_generator fuzz_try_call_frames, fuzz_try_any_rules;

#endif
