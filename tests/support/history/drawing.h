/* What the files that draw a history share. */
#ifndef TESTS_SUPPORT_HISTORY_DRAWING_H
#define TESTS_SUPPORT_HISTORY_DRAWING_H

#include "support/history/history.h"

enum { MOST_THREADS = 24, FIRST_TID = 10 };

typedef struct drawing {
    tw_choices *choices;
    history *h;
    tw_recording *recording;
    size_t thread_count;
    int32_t tid_stride;
    int32_t pid_offset; /* from a thread's tid to the kernel's pid; 0 outside a PID namespace */
    size_t state_format;
    bool is_inherited;
    uint64_t counters[2][HISTORY_RINGS][MOST_THREADS + 2];

    uint64_t first_time, time;
    size_t ring, drawn;
    bool has_had_burst;                                       /* a second would only cost time */
    history_step *waiting[HISTORY_RINGS][HISTORY_MOST_STEPS]; /* in the rings */
    size_t waiting_count[HISTORY_RINGS];
} drawing;

/* draw.c. Thread number `thread_count` is the idle task, and the next has exited: its ids are -1.
 */
int32_t history_tid(const drawing *d, size_t thread);
uint64_t history_any_address(drawing *d);

/* draw_samples.c. */
void history_add_events(drawing *d);
history_role history_any_role(drawing *d);
tw_words history_any_callchain(drawing *d);
void history_draw_sample(drawing *d, history_step *step, size_t thread);

/* draw_maps.c. */
void history_draw_map(drawing *d, history_step *step);
void history_draw_ksymbol(drawing *d, history_step *step);

/* write.c: adds the step's record to the recording, and the step to the history. */
void history_write(drawing *d, const history_step *step);

#endif
