/* The reference model of a profile: the list of the samples that a question chooses, and sums over
 * that list by brute force. It shares no code with the decoder. */
#ifndef TESTS_SUPPORT_MODEL_PROFILE_H
#define TESTS_SUPPORT_MODEL_PROFILE_H

#include "support/model/question.h"

typedef struct model_profile_event {
    const char *name;
    bool counts_time, is_waiting;
    model_weight weight;
    unsigned shift; /* its periods were divided by 2 to this power */
} model_profile_event;

typedef struct model_profile {
    const model_story *story;
    const model_question *question;
    model_entry *entries; /* in time order */
    size_t count;
    size_t offered;       /* to the filters */
    bool may_lack_fields; /* some of those, that they were to be sorted or weighed by */
    model_profile_event events[MODEL_MOST_EVENTS]; /* in the story's order */
    const model_profile_event *shown;              /* NULL if there are no samples */
} model_profile;

/* As the question's command sees the story. */
model_profile *model_profile_of(const model_story *story, const char *name,
                                const model_question *question);

bool model_lacks_stacks(const model_profile *profile);
bool model_is_shown(const model_profile *profile, const model_entry *entry);
uint64_t model_weigh(const model_profile *profile, model_weight weight);

typedef struct model_group {
    const char *identity;
    const model_entry *entry; /* this and `frame` are the first that fell into it */
    const model_frame *frame;
    model_weight self, total;
    const model_entry *last_counted;
    const model_entry
        *longest; /* the period among those in the total; of equals, the first to begin */

    /* For model_require_rows. */
    const char *row;
    uint64_t rank[2];
} model_group;

typedef struct model_groups {
    model_group *items;
    size_t count;
} model_groups;

/* The identity of the group that a frame falls into, or NULL for none. */
typedef const char *model_classifier(const model_entry *entry, const model_frame *frame,
                                     const void *context);

/* A sample of the shown event adds to the self weight of its innermost frame's group, and once to
 * the total of every group that any of its frames is in. */
model_groups model_group_by(const model_profile *profile, model_classifier *classify,
                            const void *context);

/* Classifiers. The context of the first is a model_keys. */
model_classifier model_by_keys, model_by_function;

/* Puts the heaviest first, by self weight and then by total, or the other way round. */
void model_rank(const model_profile *profile, model_groups groups, bool by_total);

/* Requires that `rows` are those of the first `limit` ranked groups, where equal ranks may come in
 * any order. Afterwards the groups are in the order of the rows. */
void model_require_rows(model_groups groups, const char *const *rows, size_t count, size_t limit,
                        const char *property);

#endif
