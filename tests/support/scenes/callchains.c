/* Callchains with markers in any order, among them those of profile/unwound_chain.h. */
#include "support/scenes/scene.h"

enum { MOST_WORDS = 12, IN_JIT = 0x9000 };

/* An address has a name only in the part of a callchain that is for its own mode. */
static const char *name_of(uint64_t word, uint64_t marker) {
    if (marker == PD_CONTEXT_USER && word == IN_JIT) return "f";
    if (marker == PD_CONTEXT_KERNEL && word == FIXTURE_KERNEL) return "[kernel.kallsyms]";
    return "[unknown]";
}

static const char *with_unwound(const char *stack, const uint64_t *word, const uint64_t *end) {
    for (const uint64_t *first = word; word < end; word++) {
        bool is_guess = word > first && word[-1] == PD_CONTEXT_USER;
        if (*word != PD_CONTEXT_USER)
            stack = MODEL_TEXT(name_of(*word, PD_CONTEXT_USER), is_guess ? "_[g];" : ";", stack);
        else if (word + 1 == end)
            stack = MODEL_TEXT("[truncated];", stack);
    }
    return stack;
}

/* Outermost first. The callchain starts with a marker and an address. */
static const char *stack_of(const uint64_t *word, const uint64_t *end) {
    const char *stack = name_of(word[1], word[0]);
    uint64_t marker = word[0];
    for (word += 2; word < end; word++) {
        if (marker == PD_CONTEXT_USER && end - word >= 2 && word[0] == PD_CONTEXT_HYPERVISOR &&
            word[1] == PD_CONTEXT_USER)
            return with_unwound(stack, word + 2, end);
        if (*word >= PD_CONTEXT_FIRST)
            marker = *word;
        else
            stack = MODEL_TEXT(name_of(*word, marker), ";", stack);
    }
    return stack;
}

void scene_of_callchains(scene *s) {
    static const uint64_t others[] = {IN_JIT,
                                      IN_JIT,
                                      FIXTURE_KERNEL,
                                      PD_CONTEXT_USER,
                                      PD_CONTEXT_USER,
                                      PD_CONTEXT_KERNEL,
                                      PD_CONTEXT_HYPERVISOR,
                                      PD_CONTEXT_GUEST_USER,
                                      PD_CONTEXT_FIRST,
                                      PD_CONTEXT_FIRST - 1};
    tw_recording *r = fixture_new();
    model_tally expected = {0};
    for (size_t left = 1 + tw_below(s->choices, 4); left; left--) {
        bool in_kernel = tw_one_in(s->choices, 3);
        uint64_t words[MOST_WORDS] = {in_kernel ? PD_CONTEXT_KERNEL : PD_CONTEXT_USER,
                                      in_kernel ? FIXTURE_KERNEL : IN_JIT};
        size_t count = 2 + tw_below(s->choices, MOST_WORDS - 1);
        for (size_t i = 2; i < count; i++)
            words[i] = words[i - 1] == PD_CONTEXT_HYPERVISOR && tw_one_in(s->choices, 2)
                           ? PD_CONTEXT_USER
                           : TW_ANY(s->choices, others);
        fixture_sample(r, (tw_sample){.callchain = {words, count}});
        model_tally_add(&expected, MODEL_TEXT("app;", stack_of(words, words + count)),
                        (model_weight){.period = 1});
    }
    scene_add_input(s, r);
    scene_add_file(s, (scene_file){PD_FILE_PERF_MAP, .bytes = TW_BYTES("9000 10 f\n")});
    tw_start_job(&s->job, PD_COMMAND_FOLDED);
    model_tally found = scene_folded_lines(scene_run(s));
    model_require_same_tally(&found, &expected,
                             "each word of a callchain means what its marker says");
}
