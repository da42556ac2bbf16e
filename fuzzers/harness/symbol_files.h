/* For the targets that read symbol files: gives bytes as files, and checks how they are used. */
#ifndef FUZZERS_HARNESS_SYMBOL_FILES_H
#define FUZZERS_HARNESS_SYMBOL_FILES_H

#include "harness/fuzz.h"
#include "symbols/symbols.h"
#include "symbols/unwind/unwind.h"

/* Every request gets the same candidates. */
typedef struct fuzz_symbol_files {
    const pd_bytes *files;
    size_t file_count;
    bool hides_size;      /* as /proc does */
    pd_build_id build_id; /* to give with each file */
} fuzz_symbol_files;

/* Returns a digest of the stacks that it unwound. */
typedef uint64_t fuzz_queries(pd_symbols *symbols, tw_choices choices, void *context);

/* Puts the queries with and without fast paths, and a few more times with a fault: an allocation
 * or a read fails, or a file is swapped for the next. Requires that no file or memory is left
 * after. */
void fuzz_query_symbols(const fuzz_symbol_files *offered, tw_choices *choices,
                        fuzz_queries *queries, void *context);

/* Looks up a name, and requires that it is sound and stays the same. */
bool fuzz_look_up(pd_symbols *symbols, pd_module_symbols *module, uint64_t position);

/* Unwinds from `pc` over `stack`, with registers that the choices select. An address's second byte
 * from the top chooses what is mapped there: `module`, the vdso, JIT code or nothing. Returns a
 * digest. */
uint64_t fuzz_unwind(pd_symbols *symbols, pd_module_symbols *module, pd_architecture architecture,
                     bool is_32_bit, uint64_t pc, pd_bytes stack, tw_choices choices);

#endif
