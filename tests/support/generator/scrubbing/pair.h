/* Generates a recording, and the one that docs/scrubbing.md says that scrubbing makes of it. Its
 * addresses, lengths and values lie on and beside the edges of maps and the scrubber's limits. */
#ifndef TESTS_SUPPORT_SCRUBBING_PAIR_H
#define TESTS_SUPPORT_SCRUBBING_PAIR_H

#include "support/writer/writer.h"

enum { TW_MOST_NOTES = 24 };

typedef struct tw_scrubbed_pair {
    tw_recording *original, *scrubbed; /* the caller frees them */
    struct tw_note {
        const char *words;
        bool is_due; /* otherwise no note may have these words */
    } notes[TW_MOST_NOTES];
    size_t note_count;
} tw_scrubbed_pair;

tw_scrubbed_pair tw_generate_scrubbed_pair(tw_choices choices);

#endif
