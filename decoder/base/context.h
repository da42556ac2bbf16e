/* What every stage of one run shares: the memory budget, the limits and the problems.
 *
 * The context owns each block that it hands out, and closing it frees them all, so no stage needs
 * a clean-up path. A refused allocation reports the limit itself and stops the run: its caller
 * only has to give up. */
#ifndef PD_BASE_CONTEXT_H
#define PD_BASE_CONTEXT_H

#include <perfdecode/job.h>

#include "base/codes.h"
#include "common/bytes.h"

typedef struct pd_place {
    uint32_t part; /* the N of `data.N`, or PD_MAIN_PART */
    uint64_t offset;
} pd_place;

static inline pd_place pd_at(uint64_t offset) {
    return (pd_place){PD_MAIN_PART, offset};
}

typedef struct pd_context {
    pd_memory memory;
    pd_options options;
    pd_option_names option_names;
    struct pd_block *blocks;
    uint64_t held;
    pd_bytes arena; /* the unused end of the newest arena block */
    uint64_t compressed_bytes, expanded_bytes;
    /* Bytes that cost next to nothing to pass: stack dumps, and what a seek skips. They are held to
     * PD_STACK_EXPANSION times the expansion ratio. */
    uint64_t cheap_bytes;

    pd_status status;
    bool stopped;     /* by a fatal problem; later ones are its echoes, and are not kept */
    pd_place reached; /* how far reading has come, for limits, which belong to no one byte */
    pd_problem *problems;
    size_t problem_count, problem_capacity;
    pd_problem fatal;             /* apart from the rest, since it may be about memory */
    size_t latest[PD_CODE_COUNT]; /* by code: 1 + the index of its newest problem */
    size_t listed[PD_CODE_COUNT]; /* by code: how many problems it has */
    const char *latest_format[PD_CODE_COUNT];
} pd_context;

/* `options` may be NULL. */
void pd_context_open(pd_context *cx, const pd_memory *memory, const pd_options *options);
void pd_context_close(pd_context *cx);

/* Zeroed memory for `count` items, or NULL. */
void *pd_allocate(pd_context *cx, uint64_t count, size_t width);

/* Like realloc: new bytes are not zeroed, and on failure the block stays as it was. */
void *pd_resize(pd_context *cx, void *block, uint64_t count, size_t width);

/* Gives a block back before the context closes. NULL is allowed. */
void pd_release(pd_context *cx, void *block);

/* Zeroed, aligned to 8 and cheap, for small things that last until the context closes. */
void *pd_arena_allocate(pd_context *cx, size_t size);

/* A copy in the arena, with a NUL behind it. Empty if there is no memory. */
pd_bytes pd_keep(pd_context *cx, pd_bytes bytes);

/* Accounts for decompression. False, with the limit reported, once there has been too much. */
bool pd_charge_expansion(pd_context *cx, uint64_t compressed, uint64_t expanded);

/* Reports a problem. If one with its code differs only in numbers, that one's count rises instead.
 * The message is escaped and cut to length, so text from the file may go into it, by "%.*s" and
 * PD_TEXT. */
void pd_report(pd_context *cx, pd_code code, pd_place place, const char *format, ...) PD_PRINTF(4);

/* The same, for problems that are listed one by one, such as `length` skipped bytes. Past
 * PD_MAX_LISTED of one code, the last one counts the rest. */
void pd_report_each(pd_context *cx, pd_code code, pd_place place, uint64_t length,
                    const char *format, ...) PD_PRINTF(5);

enum { PD_MAX_LISTED = 1000 };

/* Sets the count of the problem that was last reported under `code`. */
void pd_recount(pd_context *cx, pd_code code, uint64_t count);

/* The arguments for a "%s%s" that names one of pd_option_names after some words. Where the caller
 * has no such option, the words are left out too. */
#define PD_OPTION(words, name) (name)[0] ? (words) : "", (name)

#define PD_TEXT(bytes)                                                                             \
    (int)pd_clamp((bytes).size, 160), (bytes).size ? (const char *)(bytes).data : ""

static inline bool pd_reported(const pd_context *cx, pd_code code) {
    return cx->listed[code] > 0;
}

/* NULL past the last. A fatal problem comes last. */
const pd_problem *pd_problem_at(const pd_context *cx, size_t index);

#endif
