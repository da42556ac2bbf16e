/* The mutator, as AFL++ calls it: a library named in AFL_CUSTOM_MUTATOR_LIBRARY. */
#include <stdlib.h>

#include "mutator/mutator.h"

typedef struct afl_mutator {
    fuzz_mutator mutator;
    tw_buffer input;
} afl_mutator;

void *afl_custom_init(void *afl, unsigned seed) {
    (void)afl;
    afl_mutator *s = calloc(1, sizeof *s);
    if (s) s->mutator.dice.state = seed;
    return s;
}

size_t afl_custom_fuzz(afl_mutator *s, const uint8_t *data, size_t size, uint8_t **out,
                       const uint8_t *other, size_t other_size, size_t max_size) {
    (void)other;
    (void)other_size;
    s->input.size = 0;
    tw_append(&s->input, data, size);
    do fuzz_mutate(&s->mutator, &s->input);
    while (tw_one_in(&s->mutator.dice, 3));
    if (!s->input.size) tw_uint(&s->input, 1, 0);
    *out = s->input.data;
    return tw_least(s->input.size, max_size);
}

void afl_custom_deinit(afl_mutator *s) {
    tw_release(&s->input);
    free(s);
}
