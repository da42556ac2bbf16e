/* The mutator, as AFL++ calls it: a library named in AFL_CUSTOM_MUTATOR_LIBRARY. */
#include <stdlib.h>

#include "mutator/mutator.h"
#include "support/host/memory_host.h"

typedef struct afl_mutator {
    fuzz_mutator mutator;
    tw_buffer input;
    tw_buffer *seeds;
    size_t seed_count;
} afl_mutator;

void *afl_custom_init(void *afl, unsigned seed) {
    (void)afl;
    afl_mutator *s = calloc(1, sizeof *s);
    if (s) s->mutator.choices.state = seed;
    return s;
}

/* Seeds have no parent. The answer is whether the file was changed. */
uint8_t afl_custom_queue_new_entry(afl_mutator *s, const char *path, const char *parent) {
    tw_buffer seed = {0};
    if (parent || !test_load(&seed, path)) return false;
    s->seeds = tw_resize(s->seeds, (s->seed_count + 1) * sizeof *s->seeds);
    s->seeds[s->seed_count++] = seed;
    return false;
}

/* AFL++ doubles an input's turn at each find, so the first one can keep it for a minute and fill
 * the queue with its own offspring. The other seeds are not left to wait. */
static pd_bytes choose_subject(afl_mutator *s, pd_bytes current, pd_bytes from_queue) {
    tw_choices *choices = &s->mutator.choices;
    if (s->seed_count && tw_one_in(choices, 2))
        return tw_view(&s->seeds[tw_below(choices, s->seed_count)]);
    return from_queue.size && tw_one_in(choices, 2) ? from_queue : current;
}

size_t afl_custom_fuzz(afl_mutator *s, const uint8_t *data, size_t size, uint8_t **out,
                       const uint8_t *other, size_t other_size, size_t max_size) {
    pd_bytes subject = choose_subject(s, (pd_bytes){data, size}, (pd_bytes){other, other_size});
    s->input.size = 0;
    tw_append(&s->input, subject.data, subject.size);
    if (!fuzz_sweep(&s->mutator.choices, &s->input)) {
        do fuzz_mutate(&s->mutator, &s->input);
        while (tw_one_in(&s->mutator.choices, 3));
    }
    if (!s->input.size) tw_uint(&s->input, 1, 0);
    *out = s->input.data;
    return tw_least(s->input.size, max_size);
}

void afl_custom_deinit(afl_mutator *s) {
    for (size_t i = 0; i < s->seed_count; i++) tw_release(&s->seeds[i]);
    free(s->seeds);
    tw_release(&s->input);
    free(s);
}
