/* What a job asks for. It is read from the options as a user would type them, so that their parsers
 * are checked too. */
#ifndef TESTS_SUPPORT_MODEL_QUESTION_H
#define TESTS_SUPPORT_MODEL_QUESTION_H

#include "support/model/keys.h"

enum {
    MODEL_BRANCH_FIELDS = PD_FIELD_BRSTACK | PD_FIELD_BRSTACKSYM,
    MODEL_RECORD_FIELDS = PD_FIELD_ADDR | PD_FIELD_DATA_SRC | PD_FIELD_WEIGHT | MODEL_BRANCH_FIELDS
};

enum { MODEL_MOST_KEYS = 3 * TW_MAX_OPTIONS };

typedef struct model_keys {
    const model_key *items[MODEL_MOST_KEYS];
    size_t count;
} model_keys;

typedef struct model_bound {
    uint64_t time;
    bool is_given, is_relative;
} model_bound;

typedef struct model_question {
    pd_command command;
    bool is_understood; /* false if the model does not know one of its options, keys or events */
    const char *input_name;

    /* Lists are separated by commas. Each string is empty if its option was not given. */
    const char *event, *pids, *tids, *cpus, *names;
    model_bound from, to;
    model_keys condition_keys;
    const char *condition_values[TW_MAX_OPTIONS];

    bool json, weighs_by_samples, lines, header, nanoseconds, hides_callchains, verbose;
    pd_inlining inlining;
    pd_children children;
    size_t rows; /* 0 if not given */
    const char *function, *max_growth;
    model_keys sort;
    const model_key *weight; /* that takes the period's place, or NULL */

    /* Of script: PD_FIELD_ bits, and further keys. */
    uint32_t fields, fields_asked_for;
    bool has_perfs_form; /* in which a sample with no callchain has one line */
    bool shows_maps, shows_tasks;
    model_keys field_keys;
    bool changes_columns; /* or adds the lines of other records */
} model_question;

model_question model_question_of(const tw_job *job);

/* In JSON, a function comes with its module, and a line with its file. */
model_keys model_keys_in_json(const model_keys *sort);

/* "period", or the key in its place; and that, or "samples". */
const char *model_period_name(const model_question *question);
const char *model_weight_name(const model_question *question);

/* Whether it leaves out some samples of an event. */
bool model_narrows(const model_question *question);

#endif
