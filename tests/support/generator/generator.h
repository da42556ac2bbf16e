/* Makes valid recordings of every kind, and remembers the values that it wrote. The same choices
 * give the same values in either byte order, so one recording has a twin in every layout.
 *
 *     tw_choices choices = {.state = seed};
 *     tw_model *model = tw_generate(&choices, (tw_generator_options){.max_records = 40});
 *     tw_layout layout = tw_any_layout(&choices, model);
 *     tw_image image = tw_write(model->recording, &layout);
 */
#ifndef TESTS_SUPPORT_GENERATOR_H
#define TESTS_SUPPORT_GENERATOR_H

#include "support/writer/writer.h"

enum { TW_MAX_GENERATED = 256, TW_MAX_FILE_IDS = 2 };

typedef struct tw_generator_options {
    bool big_endian;
    size_t max_records; /* from 1 to TW_MAX_GENERATED */
    bool samples_only;
    bool few_features;
    bool perf_only; /* never simpleperf's forms, which only file mode can hold */
    bool unusual; /* also extreme numbers, the quirks of some writers, and a later perf's additions
                   */

    /* Nothing that makes salvage depart from its rule of three records in a row: no stack dumps, no
     * AUX data, and no records in slices. */
    bool easy_to_salvage;
} tw_generator_options;

typedef struct tw_value {
    size_t width; /* of a number; 0 for text or bytes */
    uint64_t number;
    pd_bytes bytes;
} tw_value;

typedef struct tw_span {
    size_t first, count;
} tw_span;

typedef struct tw_model {
    tw_recording *recording; /* its events and samples hold their own values */
    size_t least_attr_size;
    bool simpleperf;
    bool needs_file; /* for a feature in a form that no pipe stream has */
    uint32_t cpus_available, cpus_online;

    /* The fields of other records, of tracepoints and of features, in file order. Counts, lengths,
     * padding and the constants that select a form are left out. */
    tw_value *values;
    size_t value_count;
    tw_span records[TW_MAX_GENERATED];
    tw_span features[PD_FEATURE_COUNT];

    pd_file_id file_ids[TW_MAX_FILE_IDS]; /* of the BUILD_ID feature */
    size_t file_id_count;
} tw_model;

tw_model *tw_generate(tw_choices *choices, tw_generator_options wanted);
void tw_model_free(tw_model *model);

static inline bool tw_is_known_type(uint32_t type) {
    return (type && type <= PD_RECORD_CALLCHAIN_DEFERRED) ||
           (type >= PD_RECORD_HEADER_ATTR && type <= PD_RECORD_SCHEDSTAT_DOMAIN) ||
           (type >= PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL && type <= PD_RECORD_SIMPLEPERF_DEBUG);
}

/* The last of the values that a record has. */
static inline const tw_value *tw_last_value(const tw_model *model, size_t record) {
    return &model->values[model->records[record].first + model->records[record].count - 1];
}

/* A layout that loses none of the model's records. It is never `unfinished`. */
tw_layout tw_any_layout(tw_choices *choices, const tw_model *model);

/* Sets how a layout is compressed: any kind but TW_PLAIN, cut anywhere. */
void tw_any_chain(tw_choices *choices, tw_layout *layout);

#endif
