/* Gives the library a recording that lies in memory, and collects what it gives back.
 *
 *     test_source source = test_source_of(&image);
 *     test_result result = test_run(&(pd_job){.command = PD_COMMAND_FOLDED}, &source, NULL, NULL);
 *     assert_string_equal(test_output(&result), "app;main 1\n");
 *     test_result_free(&result);
 */
#ifndef TESTS_SUPPORT_MEMORY_HOST_H
#define TESTS_SUPPORT_MEMORY_HOST_H

#include <perfdecode/perfdecode.h>

#include "support/host/heap.h"
#include "support/writer/writer.h"

/* It aborts if the library breaks a promise of pd_input. One source serves one reader or job. */
typedef struct test_source {
    pd_bytes parts[TW_MAX_PARTS];
    uint32_t part_numbers[TW_MAX_PARTS]; /* the N of each `data.N`, from parts[1] on */
    size_t part_count;
    bool is_directory;

    size_t chunk;    /* most bytes in one read; 0 for no limit */
    bool stream;     /* cannot seek until it is spooled */
    bool no_spool;   /* and cannot be spooled */
    size_t fail_at;  /* the read or spool that fails, counting from 1; 0 for none */
    bool twice;      /* it is also a job's second input, */
    pd_bytes second; /* unless this has another file */

    size_t reads;
    uint64_t bytes_read;
    bool spooled, was_repeated;
} test_source;

/* Reads a file that lies in memory, as pread would. */
int64_t test_read_at(pd_bytes file, uint64_t offset, void *buffer, size_t size);

test_source test_source_of(const tw_image *image);
test_source test_source_over(pd_bytes file);
pd_input test_source_input(test_source *source);

/* The pd_host.next_input for `twice`. */
bool test_source_again(void *context, pd_input *next);

typedef struct test_result {
    pd_status status;
    tw_buffer output;
    pd_problem *problems;
    size_t problem_count;
    size_t write_limit; /* writes fail beyond this many bytes; 0 for no limit */
} test_result;

/* Runs a job, and aborts if it leaks. `heap` and `files` may be NULL. */
test_result test_run(const pd_job *job, test_source *source, test_heap *heap,
                     const pd_files *files);

/* The sink that test_run uses. */
pd_output test_result_sink(test_result *result);

/* The output, with a NUL after it. */
const char *test_output(test_result *result);

/* The first problem with this code, or NULL. */
const pd_problem *test_problem(const test_result *result, const char *code);

/* The first problem whose message has these words, or NULL. */
const pd_problem *test_problem_saying(const test_result *result, const char *words);

void test_result_free(test_result *result);

/* Appends a whole file. False on failure. */
bool test_load(tw_buffer *out, const char *path);

#endif
