/* What each key means. To model a new key of common/keys.h, add a row in keys.c. Until then, a job
 * that names it is run, but its values are not compared. */
#ifndef TESTS_SUPPORT_MODEL_KEYS_H
#define TESTS_SUPPORT_MODEL_KEYS_H

#include "support/model/frames.h"

typedef struct model_value {
    const char *plain;         /* as in JSON */
    const char *text;          /* in a table, if that differs; --where takes a module's too */
    const char *identity;      /* if two with the same plain value can differ */
    bool is_number, is_absent; /* of a tracepoint's field */
} model_value;

typedef struct model_key {
    const char *names; /* its own, and then perf's, separated by spaces */
    model_value (*value_of)(const model_entry *entry, const model_frame *frame);
    bool is_number, is_of_frame, is_of_producer, is_of_tracepoint, needs_lines;
    uint64_t field; /* the PD_SAMPLE_ bit without which there is a warning */
} model_key;

/* NULL if the model has no such key. */
const model_key *model_key_named(const char *name);

const char *model_name_of(const model_key *key);
const char *model_identity_of(const model_key *key, const model_entry *, const model_frame *);
const char *model_text_of(const model_key *key, const model_entry *, const model_frame *);

#endif
