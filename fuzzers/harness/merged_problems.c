/* The problems of a merge follow from those that each of its inputs has alone. */
#include "harness/fuzz.h"
#include "support/model/merging.h"

enum { MOST_INPUTS = 6 };

struct entry {
    pd_problem problem;
    size_t first_input, last_input;
    uint64_t others;
};

struct list {
    struct entry *entries;
    size_t count;
};

/* A merge reports these of its sum, and under no name. */
static bool is_about_sum(const pd_problem *problem) {
    return model_is_listed(problem->code, "event-chosen missing-symbols", ' ');
}

static const char *without_digits(const char *text) {
    char *copy = model_allocate(strlen(text) + 1, 1), *end = copy;
    for (; *text; text++)
        if (*text < '0' || *text > '9') *end++ = *text;
    return copy;
}

/* A warning joins one that differs only in its numbers. In a long list, any problem joins the last
 * one with its code. */
static struct entry *entry_to_join(const struct list *list, const pd_problem *problem) {
    size_t most_warnings = fuzz_is_tiny() ? 2 : 100, most = fuzz_is_tiny() ? 8 : 10000, count = 0;
    bool is_warning = problem->severity == PD_WARNING;
    struct entry *last = NULL;
    for (struct entry *entry = list->entries; entry < list->entries + list->count; entry++) {
        if (!model_equal(entry->problem.code, problem->code)) continue;
        if (is_warning &&
            model_equal(without_digits(entry->problem.message), without_digits(problem->message)))
            return entry;
        last = entry;
        count++;
    }
    return list->count >= most || (is_warning && count >= most_warnings) ? last : NULL;
}

static void add(struct list *list, const pd_problem *problem, size_t input) {
    struct entry *entry = entry_to_join(list, problem);
    if (!entry) {
        list->entries[list->count++] = (struct entry){*problem, input, input, 0};
        return;
    }
    if (entry->first_input == input) entry->problem.count += problem->count;
    entry->others += entry->last_input != input;
    entry->last_input = input;
}

/* An invalid input is left out, and its warnings with it. */
static void add_input(struct list *list, const test_result *alone, size_t input) {
    for (size_t i = 0; i < alone->problem_count; i++) {
        pd_problem problem = alone->problems[i];
        if (problem.severity == PD_FATAL) {
            problem = (pd_problem){"input-left-out", PD_DAMAGE, .part = problem.part,
                                   .offset = problem.offset, .count = 1};
            (void)snprintf(problem.message, sizeof problem.message, "left out as %s: %.400s",
                           alone->problems[i].code, alone->problems[i].message);
        }
        if (problem.severity != PD_WARNING ||
            (alone->status != PD_INVALID && !is_about_sum(&problem)))
            add(list, &problem, input);
    }
}

/* A long message may have lost its end. */
static const char *described(const pd_problem *problem, const char *name) {
    return MODEL_ROW(problem->code, pd_severity_name(problem->severity),
                     model_decimal(problem->offset), model_decimal(problem->length),
                     model_decimal(problem->count),
                     model_format("%.400s", MODEL_TEXT(name, problem->message)));
}

static void require_list(const struct list *list, const test_result *merge,
                         const char *first_name) {
    MODEL_REQUIRE(merge->problem_count >= list->count, "a merge has the problems of its inputs");
    for (size_t i = 0; i < list->count; i++) {
        const struct entry *entry = &list->entries[i];
        const char *name = MODEL_TEXT(
            entry->first_input ? model_format("input %zu", entry->first_input + 1) : first_name,
            entry->others ? MODEL_TEXT(", and likewise ", model_grouped(entry->others), " more: ")
                          : ": ");
        REQUIRE_TEXT(described(&merge->problems[i], ""), described(&entry->problem, name),
                     "a merge lists each problem once, under the first input that has it");
    }
    for (size_t i = list->count; i < merge->problem_count; i++) {
        const pd_problem *problem = &merge->problems[i];
        if (!is_about_sum(problem) && !model_equal(problem->code, "weight-overflow"))
            REQUIRE_TEXT(problem->code, "nothing-to-merge", "a merge has no other problems");
    }
}

void fuzz_require_problems_merge(pd_bytes recording, tw_choices *choices) {
    static tw_job job;
    tw_start_job(&job, PD_COMMAND_FOLDED);
    job.settings.job.options = fuzz_options();
    test_source sources[MOST_INPUTS];
    test_result alone[MOST_INPUTS];
    size_t count = 2 + tw_below(choices, tw_one_in(choices, 4) ? MOST_INPUTS - 1 : 2), problems = 0;
    bool met_limit = false;
    for (size_t i = 0; i < count; i++) {
        size_t size = tw_one_in(choices, 2) ? fuzz_cut(choices, recording.size) : recording.size;
        sources[i] = test_source_over((pd_bytes){recording.data, size});
        alone[i] = fuzz_run(job.settings.job, sources[i], NULL, NULL);
        problems += alone[i].problem_count;
        met_limit |= alone[i].status == PD_LIMIT;
    }
    test_result merge = model_run_merge(&job, sources, count, NULL, &(pd_files){0});
    struct list list = {MODEL_NEW(struct entry, problems), 0};
    for (size_t i = 0; i < count; i++) {
        add_input(&list, &alone[i], i);
        test_result_free(&alone[i]);
    }
    if (!met_limit && merge.status != PD_LIMIT)
        require_list(&list, &merge, job.settings.job.input_name);
    test_result_free(&merge);
    model_forget();
}
