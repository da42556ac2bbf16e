/* A reader for each output. It parses the output back, and requires the values that the model has.
 */
#ifndef TESTS_SUPPORT_MODEL_READERS_H
#define TESTS_SUPPORT_MODEL_READERS_H

#include "support/model/json.h"
#include "support/model/profile.h"

typedef struct model_case {
    const model_question *question;
    const model_profile *profile; /* of the last input */
    const model_profile *before;  /* NULL unless there are two */
    const test_result *result;
    const char *output; /* it ends in a NUL */
    bool is_tiny;       /* the library was built with tiny caps, which cut some lists short */
} model_case;

typedef void model_reader(const model_case *c);

model_reader model_read_summary, model_read_check, model_read_script, model_read_folded,
    model_read_report, model_read_pprof, model_read_flamegraph, model_read_diff,
    model_read_warnings;

/* `rest` is the output after script's header. */
void model_read_timehist(const model_case *c, const char *rest);

/* Runs the sample iterator with a job for script. */
void model_read_iterator(const model_profile *profile, const pd_job *job, test_source source);

/* Of summary and the flame graph. */
void model_read_missing_symbols(const model_profile *profile, const model_json *list);

void model_read_missing_symbols_text(const model_profile *profile, const char *summary);

/* The samples that end in code which the right file would name. */
uint64_t model_samples_without_symbols(const model_profile *profile);

uint64_t model_lost_samples(const model_story *story);

/* In a comparison, all JIT code is one module, which may bear any of its names. This puts a star in
 * their place. */
const char *model_with_one_jit(const char *text);

/* An unsigned LEB128 number, as in pprof and the flame graph's data. */
uint64_t model_take_varint(pd_bytes *rest);
pd_bytes model_gunzip(pd_bytes packed);

/* Takes a line, squeezed, and requires that it is the one given. */
#define REQUIRE_LINE(rest, expected, property)                                                     \
    REQUIRE_TEXT(model_squeezed(model_take(rest, '\n')), model_squeezed(expected), property)

/* For a table that starts with its headings, and ends at an empty line. */
void model_require_aligned(const char *table);

/* read_record_fields.c. `fields` are PD_FIELD_ bits, and `widest_source` is 0 at first. */
bool model_lacks_memory_field(uint32_t fields, const model_sample *sample);
const char *model_memory_text(uint32_t fields, const model_sample *sample, int *widest_source);
const char *model_branches_text(uint32_t fields, const model_sample *sample);
void model_read_record_fields(const model_question *q, const model_json *found,
                              const model_sample *sample);

#endif
