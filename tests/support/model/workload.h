/* A workload is two recordings of one program, given as counts: so many samples of this stack
 * before, and so many after. It has one thread, and no time passes in it. Unlike a story, it has
 * enough samples for statistics, and its modules change their names, builds and symbols. */
#ifndef TESTS_SUPPORT_MODEL_WORKLOAD_H
#define TESTS_SUPPORT_MODEL_WORKLOAD_H

#include "support/host/memory_files.h"
#include "support/model/text.h"

enum { MODEL_BEFORE, MODEL_AFTER, MODEL_SIDES };
enum { WORKLOAD_MODULES = 4, WORKLOAD_EVENTS = 4, WORKLOAD_FUNCTIONS = 10, WORKLOAD_STACKS = 24 };

/* The last is NULL, for an address that no symbol covers. */
extern const char *const workload_functions[WORKLOAD_FUNCTIONS];

typedef struct workload_module {
    const char *name, *path;
    const char *stem; /* equal for names that differ only in their versions */
    size_t build;     /* 0 if it has no build id */
    bool has_file;

    /* From workload_compare. */
    const char *compared_name;
    bool is_reached, is_unpaired, loses_names;
} workload_module;

typedef struct workload_frame {
    size_t module, function;
} workload_frame;

typedef struct workload_stack {
    size_t event; /* 0 is the one that is shown */
    workload_frame frames[2];
    size_t depth;
    /* On one side, two periods are equal or differ by a power of two. So no average of samples with
     * the same magnitude rounds anything. */
    uint64_t samples[MODEL_SIDES], period[MODEL_SIDES];
} workload_stack;

typedef struct model_workload {
    const char *events[WORKLOAD_EVENTS];
    bool counts_time, is_of_waits; /* of the event that is shown */
    workload_module modules[MODEL_SIDES][WORKLOAD_MODULES];
    const char *thread_names[MODEL_SIDES];
    workload_stack stacks[WORKLOAD_STACKS];
    size_t stack_count;

    tw_image images[MODEL_SIDES];
    test_files files;
} model_workload;

model_workload *workload_draw(tw_choices *choices);
test_source workload_source(const model_workload *w); /* with both recordings */
void workload_free(model_workload *w);

/* Pairs the modules, and gives them and the thread the names that a comparison shows. False if two
 * partners fit a module equally well, so that either may be chosen. */
bool workload_compare(model_workload *w);

/* After that: a frame's function as a comparison shows it. */
const char *workload_name_of(const model_workload *w, size_t side, workload_frame frame);

/* And the warnings about modules. */
void workload_read_warnings(const model_workload *w, bool by_samples, const test_result *result);

/* Requires that the problem with this code and start ends in a list of just these items, in any
 * order. With no items, there must be no such problem. */
void model_require_listed(const test_result *result, const char *code, const char *start,
                          const char **items, size_t count);

/* Runs a job. With `faults`, an allocation, read or write may fail, as they choose. */
typedef test_result model_runner(pd_job job, test_source source, tw_choices *faults,
                                 const pd_files *files);

/* Runs a job that compares the two recordings of a workload, and checks all that it gives. */
void model_check_comparison(tw_choices *choices, model_runner *run);

#endif
