/* What the generator's own files share. */
#ifndef TESTS_SUPPORT_GENERATOR_PARTS_H
#define TESTS_SUPPORT_GENERATOR_PARTS_H

#include "support/generator/generator.h"

typedef struct tw_generator {
    tw_choices *choices;
    tw_model *model;
    tw_recording *r;
    tw_generator_options wanted;
    uint64_t clock;
    size_t repeats;    /* the latest count in a shape */
    bool same_layouts; /* all events have one sample_type */
} tw_generator;

/* Writes and remembers fields. A shape is a list of words:
 *
 *     1 2 4 8   any number of that width       4=7     a constant, not remembered
 *     4<7       a number below 7               pid address length id time   likely values
 *     text      padded, as in a record         path    the same, with a likely file name
 *     str       as in a feature                cstr    with a NUL alone
 *     char16    text in a field of 16 bytes    byte16  16 bytes
 *     blob4     a 4-byte length, then bytes    note4   the same, with text
 *     4[ ... ]  a 4-byte count, then repeats   0[      no count;  =[  the latest count again
 *     c[ ... ]  repeats for each CPU           mask    the words of a CPU_MAP
 *     known     a path that cannot be taken for the numbers that later writers put before it
 *     mapid     a build id as in MMAP2         fileid  as in HEADER_BUILD_ID
 */
void tw_put_shape(tw_generator *g, tw_buffer *out, const char *shape);

void tw_remember(tw_generator *g, tw_value value);

/* Mostly below `usual`, and else any number up to `most`. */
size_t tw_any_size(tw_generator *g, size_t usual, size_t most);

/* Of `width` bytes. In an unusual recording it is often at an end of its signed or unsigned range.
 */
uint64_t tw_any_number(tw_generator *g, size_t width);

/* Never, unless the recording is to be unusual. */
static inline bool tw_is_unusual(tw_generator *g, size_t one_in) {
    return g->wanted.unusual && tw_one_in(g->choices, one_in);
}

int32_t tw_any_pid(tw_generator *g);
uint64_t tw_any_address(tw_generator *g);
pd_bytes tw_any_bytes(tw_generator *g, size_t size);

void tw_generate_events(tw_generator *g);
void tw_generate_read_values(tw_generator *g, tw_sample *sample);
void tw_generate_sample(tw_generator *g);
void tw_generate_kernel_record(tw_generator *g);
void tw_generate_tool_record(tw_generator *g);
void tw_generate_unknown_record(tw_generator *g);
void tw_hide_branch_counters(tw_generator *g);
void tw_generate_features(tw_generator *g, bool few);

#endif
