/* What the caller gives the library: memory, input and limits.
 *
 * Zero each struct before filling it in. Later versions put new members in the `reserved` space,
 * and zero will mean what happens today, so a program keeps working with a newer shared library. */
#ifndef PERFDECODE_HOST_H
#define PERFDECODE_HOST_H

#include <perfdecode/bytes.h>

#define PD_VERSION "0.3.0"

#ifdef __cplusplus
#define PD_API extern "C" __attribute__((visibility("default")))
#else
#define PD_API extern __attribute__((visibility("default")))
#endif

typedef struct pd_memory {
    void *context;
    /* Like realloc: allocates when `block` is NULL, and returns NULL on failure, leaving the block
     * alone. A `new_size` of 0 frees. Blocks must be aligned as malloc aligns them. */
    void *(*resize)(void *context, void *block, size_t old_size, size_t new_size);
} pd_memory;

typedef struct pd_input {
    void *context;
    /* Reads up to `size` bytes at `offset`. Returns their count, 0 at the end, or -1 on failure.
     * Short reads are fine. Part 0 is the file itself, or a directory's `data`; part i is
     * `data.N` with N = part_numbers[i - 1]. `offset + size` never exceeds INT64_MAX. */
    int64_t (*read)(void *context, uint32_t part, uint64_t offset, void *buffer, size_t size);
    /* When false, each read starts where the last one ended, until `spool` succeeds. */
    bool seekable;
    /* Optional. Makes an input that is not seekable readable at any offset, by storing `consumed`
     * (all that was read so far) and then the rest. File-mode recordings and repair need it. */
    bool (*spool)(void *context, pd_bytes consumed);

    /* For a `perf record --threads` directory: the N of each `data.N`, in rising order. */
    bool is_directory;
    uint32_t part_count;
    const uint32_t *part_numbers;

    /* Optional. Unpacks an input that is an archive, once it can seek. Part 0 is then the unpacked
     * bundle, whose size this gives. docs/library.md has its format. */
    bool (*unpack)(void *context, uint64_t *size);

    /* Optional: the value of the key `recording`, and the input's name in a merge's problems. For
     * the first input, pd_job.input_name stands in. Never opened. */
    const char *name;
    /* Optional: why the host could not open this input. Nothing is then read, and a merge leaves
     * the input out. */
    const char *failure;
    void *reserved[32 / sizeof(void *) - 3];
} pd_input;

/* A limit that is left zero has its default. The two members on expansion make up one limit: set
 * max_expansion alone for a fixed number of bytes, or expansion_ratio alone for a pure ratio. */
typedef struct pd_limits {
    uint64_t max_memory; /* bytes held at any one time */
    /* Decompressed bytes: max_expansion, plus expansion_ratio for each compressed byte of the
     * input itself. Layers inside others share that, and add nothing to it.
     * The user stacks in samples, which are nearly alike, may take PD_STACK_EXPANSION times that
     * ratio. */
    uint64_t max_expansion;
    uint64_t expansion_ratio;
} pd_limits;

#define PD_DEFAULT_LIMITS                                                                          \
    { UINT64_C(2) << 30, UINT64_C(256) << 20, 1000 }

/* Limits that no option changes. */
enum { PD_MAX_ZSTD_WINDOW = 128 << 20, PD_MAX_EVENTS = 65536, PD_MAX_PARTS = 4096 };
enum { PD_STACK_EXPANSION = 20 };

/* The stack that any input can be read in, and the stack that demangling long names takes. */
enum { PD_MIN_STACK = 256 << 10, PD_FULL_STACK = 4 << 20 };

/* A piece of work that shares nothing with the rest of the library while it runs. */
typedef struct pd_executor_task {
    void (*run)(struct pd_executor_task *task);
    const void *series; /* tasks with the same one must run one at a time, in their order */
    struct pd_executor_task *next; /* this and `state` are for the executor's own use */
    int state;
} pd_executor_task;

/* Runs tasks, usually on another thread. The library calls both functions on the caller's thread.
 * A task calls nothing of the host's, and needs 64 KiB of stack. */
typedef struct pd_executor {
    void *context;
    void (*submit)(void *context, pd_executor_task *task);
    /* Returns once `task` has run, which may be long ago. NULL stands for all tasks. */
    void (*wait)(void *context, pd_executor_task *task);
} pd_executor;

/* Decompresses a zlib stream in one call, as libdeflate does. Returns true only if the stream is
 * whole, has the right checksum and gives exactly `size` bytes, which is never 0. `scratch` is
 * PD_INFLATER_SCRATCH bytes for its own use. */
typedef bool pd_inflater(void *scratch, pd_bytes stream, void *content, size_t size);
enum { PD_INFLATER_SCRATCH = 32 << 10 };

typedef struct pd_options {
    pd_limits limits;
    bool strict; /* stop at the first damage, with PD_INVALID */
    /* Keys the hash tables, so that a file cannot make them slow. Pass a random number; no result
     * depends on it. */
    uint64_t seed;
    bool no_fast_paths; /* for tests: slower code, with the same results */
    /* The stack that pd_run may use. Below PD_FULL_STACK, long C++ names stay mangled. 0 stands for
     * PD_FULL_STACK if the host gives symbol files, and else for PD_MIN_STACK. */
    uint64_t stack_size;
    /* Optional. With it, a file from `perf record -z` is decompressed ahead of its reader, in up to
     * 32 MiB. The results are the same. */
    const pd_executor *executor;
    /* Optional. It is tried first on compressed ELF sections, and zlib reads what it refuses. */
    pd_inflater *inflater;
    void *reserved[64 / sizeof(void *) - 2];
} pd_options;

#endif
