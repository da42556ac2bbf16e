/* An open reader of a written recording, for tests that ask it about single records and fields.
 *
 *     test_opened *opened = test_open(r, (tw_layout){0});
 *     assert_string_equal(test_next_text(opened, PD_RECORD_STAT_ROUND), "misc=0 kind=1 time=5 ");
 *     assert_string_equal(test_damage(opened), "");
 *     test_close(opened);
 */
#ifndef TESTS_SUPPORT_OPENED_H
#define TESTS_SUPPORT_OPENED_H

#include <perfdecode/reader.h>

#include "support/memory_host.h"

typedef struct test_opened {
    tw_image image;
    test_source source;
    test_heap heap;
    pd_reader *reader;
    tw_buffer text;
} test_opened;

/* A new recording with one software event of these fields. It has no name. */
tw_recording *test_recording_of(uint64_t sample_type, bool big_endian);

/* Writes the recording and frees it. Change `image`, and then call test_start. */
test_opened *test_prepare(tw_recording *r, tw_layout layout);

/* Opens the reader. The faults that are set in `source` and `heap` apply. */
test_opened *test_start(test_opened *opened);

/* Both steps at once. */
test_opened *test_open(tw_recording *r, tw_layout layout);

/* Aborts on a leak. */
void test_close(test_opened *opened);

/* The next record of this type, or NULL. */
const pd_record *test_next(test_opened *opened, uint32_t type);

/* Reads to the end, and gives the number of samples on the way. */
size_t test_read_on(test_opened *opened);

/* Each text below lasts until the next. Fields look like "name=1 list=[2 3 ] object={a=text } ",
 * with all numbers in decimal and raw bytes as their count. What is absent gives "". */
const char *test_next_text(test_opened *opened, uint32_t type);
const char *test_feature_text(test_opened *opened, uint32_t feature);
const char *test_tracepoint_text(test_opened *opened, size_t event, pd_bytes raw);
const char *test_event_name(test_opened *opened, size_t event);

/* These read to the end. The first gives the codes of all problems but warnings, with spaces
 * between them. The second tells whether any message has these words; see wording.h. */
const char *test_damage(test_opened *opened);
bool test_says(test_opened *opened, const char *words);

#endif
