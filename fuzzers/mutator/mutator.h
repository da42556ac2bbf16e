/* Changes a recording as a recording: a field, record, attr or feature at a time, inside zstd
 * streams and wrappers too, and then mends the sizes and offsets around the change. Both engines
 * use it, beside their own mutations of bytes. */
#ifndef FUZZERS_MUTATOR_MUTATOR_H
#define FUZZERS_MUTATOR_MUTATOR_H

#include "support/generator/generator.h"

typedef struct fuzz_mutator {
    tw_choices choices;
    /* Optional. The engine's own mutation, which knows its dictionary and the values compared. */
    size_t (*mutate_bytes)(uint8_t *data, size_t size, size_t max_size);
} fuzz_mutator;

/* For an input that is no recording, it changes one integer or stretches a piece. */
void fuzz_mutate(fuzz_mutator *m, tw_buffer *input);

/* Now and then this picks a small number in the input, or a choice in a script. That call and the
 * next ones replace their input by one with each low value there in turn, and return true. */
bool fuzz_sweep(tw_choices *choices, tw_buffer *input);

/* The rest is for the mutator's own files. */

/* Changes the integer at `at` to one that parsers get wrong. `space` bytes follow it. */
void fuzz_edit_integer(fuzz_mutator *m, tw_buffer *bytes, size_t at, size_t width, size_t space);

/* Changes one integer, or some bytes, in a range. */
void fuzz_edit_range(fuzz_mutator *m, tw_buffer *bytes, size_t start, size_t size);

/* These change a body whose length its container will record anew: any, or a feature's, where it
 * is mostly the counts that matter. */
typedef void fuzz_body_edit(fuzz_mutator *m, tw_buffer *body);
void fuzz_edit_body(fuzz_mutator *m, tw_buffer *body);
void fuzz_edit_feature(fuzz_mutator *m, tw_buffer *body);

void fuzz_edit_attr(fuzz_mutator *m, tw_buffer *bytes, size_t start);

/* Changes a run of records. */
void fuzz_edit_records(fuzz_mutator *m, tw_buffer *run);

/* Changes a file or pipe-mode recording. False if it is neither. */
bool fuzz_edit_container(fuzz_mutator *m, tw_buffer *file);
bool fuzz_is_container(const tw_buffer *file);

#endif
