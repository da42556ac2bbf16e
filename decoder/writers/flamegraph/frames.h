/* The numbers by which the flame graph's stacks name their frames. A frame that is a function and
 * no more has that function's number. The numbers after those are for pd_page_lines. */
#ifndef PD_WRITERS_FLAMEGRAPH_FRAMES_H
#define PD_WRITERS_FLAMEGRAPH_FRAMES_H

#include "profile/model.h"

enum { PD_PAGE_INLINED = 1, PD_PAGE_GUESSED = 2 };

typedef struct pd_page_line {
    pd_line line;
    uint32_t marks;
} pd_page_line;

typedef struct pd_page_frames {
    const pd_profile *profile;
    pd_interner lines;     /* each is a pd_page_line */
    pd_index_list numbers; /* of each location's frames, outermost first, end to end */
    pd_index_list first;   /* in `numbers`, by location, and one more for the end of the last */
} pd_page_frames;

/* False if there is no memory. */
PD_MUST_USE bool pd_page_number_frames(pd_page_frames *frames, const pd_profile *profile);

static inline pd_page_line pd_page_line_at(const pd_page_frames *frames, size_t index) {
    pd_page_line line;
    memcpy(&line, PD_AT(&frames->lines.strings, index).data, sizeof line);
    return line;
}

#endif
