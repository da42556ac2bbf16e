/* folded: a line for each distinct stack, with its weight in each recording. */
#include "support/model/readers.h"

static const char *without_semicolons(const char *text) {
    return model_replaced(model_spelled(text), ';', ':');
}

static const char *stack_of(const model_entry *entry) {
    const char **parts = MODEL_NEW(const char *, entry->depth + 1);
    parts[0] = without_semicolons(entry->thread_name);
    for (size_t i = 0; i < entry->depth; i++) {
        const model_frame *frame = &entry->frames[i];
        const char *text =
            frame->line ? MODEL_TEXT(frame->name, " ", frame->file, ":", model_decimal(frame->line))
                        : frame->name;
        if (frame->place.is_guess) text = MODEL_TEXT(text, "_[g]");
        parts[entry->depth - i] = without_semicolons(text);
    }
    return model_join(";", parts, entry->depth + 1);
}

/* A tally's two numbers stand for the two recordings here. */
static void add_stacks(model_tally *tally, const model_case *c, bool is_before) {
    const model_profile *profile = is_before ? c->before : c->profile;
    for (size_t i = 0; i < profile->count; i++) {
        const model_entry *entry = &profile->entries[i];
        uint64_t weight = model_weigh(profile, (model_weight){1, entry->period});
        if (model_is_shown(profile, entry))
            model_tally_add(tally,
                            c->before ? model_with_one_jit(stack_of(entry)) : stack_of(entry),
                            is_before ? (model_weight){weight, 0} : (model_weight){0, weight});
    }
}

static uint64_t cut_last_number(char *line) {
    char *space = strrchr(line, ' ');
    MODEL_REQUIRE(space, "a line ends in its weight");
    *space = 0;
    return strtoull(space + 1, NULL, 10);
}

void model_read_folded(const model_case *c) {
    model_tally expected = {0}, found = {0};
    add_stacks(&expected, c, false);
    if (c->before) add_stacks(&expected, c, true);
    const char *previous = "";
    for (const char *rest = c->output; *rest;) {
        char *line = (char *)model_take(&rest, '\n');
        model_weight weights = {.period = cut_last_number(line)};
        if (c->before) weights.samples = cut_last_number(line);
        model_tally_add(&found, c->before ? model_with_one_jit(line) : line, weights);
        const char *sorted_as = MODEL_TEXT(line, " 0");
        MODEL_REQUIRE(strcmp(previous, sorted_as) < 0, "stacks are distinct and sorted");
        previous = sorted_as;
    }
    model_require_same_tally(&found, &expected, "folded has each stack with its weight");
}
