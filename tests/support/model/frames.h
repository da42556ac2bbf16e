/* A sample as one command sees it: with names, and with as much of its stack as that shows. */
#ifndef TESTS_SUPPORT_MODEL_FRAMES_H
#define TESTS_SUPPORT_MODEL_FRAMES_H

#include "support/model/story.h"

typedef enum model_depth {
    MODEL_ADDRESS,          /* the sampled address alone */
    MODEL_CHAIN,            /* the callchain, as in perf script */
    MODEL_ADDRESS_AND_CHAIN /* as in perf report */
} model_depth;

typedef struct model_view {
    model_depth depth;
    bool inlines, lines;
    bool gives_first_names; /* to the samples that a thread had before it got one */
    bool hides_inlines;     /* their lines count for the function around them */
} model_view;

typedef struct model_frame {
    model_place place;
    const model_function *function; /* NULL if the code has no name */
    const char *name;               /* the function's, or else the module's label */
    uint64_t start;                 /* of the function that is not inlined */
    const char *file;               /* empty if unknown */
    uint32_t line;
    bool is_inlined;
    bool is_truncation; /* it stands for the callers that unwinding did not reach */
} model_frame;

typedef struct model_entry {
    const model_sample *sample;
    const char *thread_name, *recording;
    const model_frame *frames; /* innermost first; there is at least one */
    size_t depth;

    /* As they are in a profile, which merges events, cuts spans, and makes periods fit. */
    size_t event;
    uint64_t time, period;
    uint64_t own_period; /* before it was made to fit */
    const char *target;  /* the function that its branch leads to; else empty */
} model_entry;

model_entry model_entry_of(const model_sample *sample, model_view view);

model_frame model_frame_at(model_place place, model_view view); /* the innermost */

bool model_is_in_kernel(const model_module *module);

#endif
