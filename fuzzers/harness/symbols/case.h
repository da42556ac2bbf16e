/* One case for the targets that read symbol files: the choices that make it, the files that it
 * offers, and the memory of its generator.
 *
 * A generator first draws a plain model, such as a list of functions. It then writes that model in
 * its format, in any of the ways that the format allows. So the right answers are known, and the
 * generator shares no code with the parser. */
#ifndef FUZZERS_HARNESS_SYMBOLS_CASE_H
#define FUZZERS_HARNESS_SYMBOLS_CASE_H

#include <string.h>

#include "common/compiler.h"
#include "harness/fuzz.h"

typedef enum fuzz_condition {
    FUZZ_SOUND,  /* every answer must be right */
    FUZZ_LOSSY,  /* a file is cut or missing, or passes a cap: an answer is right, or absent */
    FUZZ_DAMAGED /* bytes are changed, so any answer will do */
} fuzz_condition;

typedef struct fuzz_file {
    pd_file_kind kind;
    const char *path; /* NULL answers to any */
    pd_bytes content;
    pd_build_id build_id; /* what the host knows of its kernel */
    bool hides_size;      /* as /proc does */
    pd_file_place place;
} fuzz_file;

enum { FUZZ_MOST_FILES = 32 };

typedef struct fuzz_case {
    tw_choices choices;
    fuzz_condition condition;
    bool loss_is_invisible; /* nothing in the files shows it, so no warning is due */
    fuzz_file files[FUZZ_MOST_FILES];
    size_t file_count;

    /* The questions are put for so many recordings that share their symbols, as those of a merge
     * do. 0 stands for one that shares nothing. */
    size_t shared_count;
    struct fuzz_input_bundle {
        pd_bytes unpacked; /* empty if there is none. Its first members are those recordings */
        bool is_merged;
        bool is_opened_anew; /* for each recording, as if it were another input */
    } input;

    size_t sweep;
    tw_choices sweep_offsets;
    struct fuzz_block *blocks;
    struct fuzz_owned_buffer *buffers;
} fuzz_case;

typedef void fuzz_generator(fuzz_case *c);

/* A script is a byte for fuzz_swept, a byte that picks a generator, a byte that picks the
 * condition, four bytes of seed, and then any number of choices. */
void fuzz_run_script(pd_bytes script, fuzz_generator *const generators[], size_t count);

void fuzz_case_free(fuzz_case *c);

#define FUZZ_BELOW(c, count) tw_below(&(c)->choices, count)
#define FUZZ_ONE_IN(c, count) tw_one_in(&(c)->choices, count)
#define FUZZ_ANY(c, array) TW_ANY(&(c)->choices, array)
#define FUZZ_PICK(c, ...) fuzz_pick(c, TW_WORDS(__VA_ARGS__))
uint64_t fuzz_pick(fuzz_case *c, tw_words values);

/* A small size, count or id, from 0 to `most`. Scripts that count up in their first byte take each
 * such number through all its values. */
size_t fuzz_swept(fuzz_case *c, size_t most);

/* A number of up to `bits` bits, in which every length is as likely. */
uint64_t fuzz_bits(fuzz_case *c, unsigned bits);

/* Fills `order` with the numbers below `count`. */
void fuzz_shuffle(fuzz_case *c, size_t *order, size_t count);

/* All that these return lasts as long as the case. */
void *fuzz_zeros(fuzz_case *c, size_t size);
tw_buffer *fuzz_buffer(fuzz_case *c, bool big_endian);
const char *fuzz_text(fuzz_case *c, const char *format, ...) PD_PRINTF(2);
/* `stem` and `number`, and at times letters that make it up to `longest` bytes long. In a
 * damaged case it may be about as long as any limit of the decoder. */
const char *fuzz_name(fuzz_case *c, const char *stem, size_t number, size_t longest);

void fuzz_put_bytes(tw_buffer *out, const tw_buffer *bytes);
void fuzz_uleb(tw_buffer *out, uint64_t number);
void fuzz_sleb(tw_buffer *out, int64_t number);

/* In a damaged case, one time in `odds`, this changes a few fields of a part of a file, or cuts
 * it. */
void fuzz_maybe_damage(fuzz_case *c, tw_buffer *part, size_t odds);

/* An index into a table. In a damaged case it may be any up to `most`, which should lie just
 * beyond that table. */
uint64_t fuzz_maybe_wrong(fuzz_case *c, uint64_t index, size_t most);

/* In a lossy case this cuts a file at any byte, most often near its end. */
void fuzz_maybe_cut(fuzz_case *c, tw_buffer *file);

/* Now and then, this makes the case one of a merge. */
static inline void fuzz_maybe_merge(fuzz_case *c) {
    c->shared_count = FUZZ_ONE_IN(c, 5) ? 2 : 0;
}

/* Files of one kind, place and path are candidates in the order of these calls. */
fuzz_file *fuzz_offer(fuzz_case *c, pd_file_kind kind, const char *path, pd_bytes content);

#endif
