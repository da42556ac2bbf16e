/* Runs a command on a recording from fixture.h, and looks for words in what it says. Words that
 * are found absent must also be found present; see wording.h. */
#ifndef TESTS_SUPPORT_OUTPUTS_H
#define TESTS_SUPPORT_OUTPUTS_H

#include <stdio.h>
#include <string.h>

#include "support/fixture.h"
#include "support/writer_go.h"

enum {
    APP = 0x1000,
    LIBC = 0x2000,
    JIT = 0x9000,
    UNMAPPED = 0x777777,
    INLINED = APP + TW_TEXT + TW_GO_SIZE - 1
};
#define JOB(name, ...) ((pd_job){.command = PD_COMMAND_##name, __VA_ARGS__})
#define SUMMARY JOB(SUMMARY, .json = false)
#define SUMMARY_JSON JOB(SUMMARY, .json = true)
#define FLAMEGRAPH JOB(FLAMEGRAPH, .schema_2 = true)
#define SCRIPT JOB(SCRIPT, .json = false)
#define APPEND(text, ...)                                                                          \
    (void)snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

/* A module whose name has 70 bytes, with samples in it. */
void test_add_module(tw_recording *r, uint64_t number, int samples);

void test_add_command_line(tw_recording *r);

/* /bin/app is a Go program, and the first 16 bytes of JIT code have a name. */
test_result test_run_with_symbols(tw_recording *r, pd_job job);

/* `second` may be NULL. */
test_result test_run_on_images(const tw_image *first, const tw_image *second, pd_job job);

/* Whether the output or a problem has these words. Frees the result. */
bool test_mentions(test_result result, const char *words);

/* How often the output has these words. Frees the result. */
size_t test_count_mentions(test_result result, const char *words);

#define SAYS(r, job, words) assert_true(test_mentions(test_run_with_symbols(r, job), words))
#define OMITS(r, job, words) assert_false(test_mentions(test_run_with_symbols(r, job), words))

/* These look at the output alone, of a run with no symbol files. */
void test_expect_presence(const tw_recording *r, pd_job job, const char *part, bool is_there);
void test_expect_part(const tw_recording *r, pd_job job, const char *part);

#endif
