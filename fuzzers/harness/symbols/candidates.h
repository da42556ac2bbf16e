/* Several builds of one file, with copies of them in all the places that a search goes through. */
#ifndef FUZZERS_HARNESS_SYMBOLS_CANDIDATES_H
#define FUZZERS_HARNESS_SYMBOLS_CANDIDATES_H

#include "harness/symbols/elf_file.h"

enum { FUZZ_BUILDS = 3, FUZZ_MOST_COPIES = 8 };

typedef enum fuzz_subject {
    FUZZ_LIBRARY,
    FUZZ_VDSO,
    FUZZ_VMLINUX,
    FUZZ_KERNEL_MODULE,
    FUZZ_JIT_MAP,
    FUZZ_KALLSYMS
} fuzz_subject;

/* In the order of the search. */
typedef enum fuzz_source { FUZZ_GIVEN, FUZZ_INPUT, FUZZ_MACHINE, FUZZ_SERVER } fuzz_source;

typedef struct fuzz_build {
    pd_bytes id; /* may be empty */
    size_t word;
    fuzz_symbol function; /* its start is a position */
    /* One file, or a stripped one and its debug file. Those of no other build have their size. */
    tw_buffer *files[2];
    size_t file_count;
} fuzz_build;

typedef struct fuzz_copy {
    const fuzz_build *build;
    fuzz_source source;
    size_t branch;    /* 0 for the root, or 1 + the number of the recording in whose folder it is */
    const char *path; /* without what tools add to it */
    const char *name; /* of its member */
    bool is_renamed, is_replaced; /* so that no name leads to it */
    bool is_packed;               /* by `pack`, for just this path below its folder */
    bool is_unreadable, is_cut;
    /* Whose it is said to be, for kallsyms and a vdso. `perf record --kcore` says "the recorded".
     */
    const fuzz_build *kernel;
    bool is_in_kcore_dir;
} fuzz_copy;

typedef struct fuzz_candidates {
    fuzz_case *c;
    fuzz_subject subject;
    fuzz_build builds[FUZZ_BUILDS];
    fuzz_copy copies[FUZZ_MOST_COPIES];
    size_t count;
} fuzz_candidates;

/* Draws the builds and their copies, and offers them. */
void fuzz_offer_candidates(fuzz_candidates *all);

/* Where such a file may have been on the recorded machine. */
const char *fuzz_any_recorded_path(const fuzz_candidates *all);

#define FUZZ_MODULE_BASE UINT64_C(0xffffffffc0000000)
#define FUZZ_PACKED "perfdecode-symbols"

#endif
