/* Gives the library symbol files that lie in memory. */
#ifndef TESTS_SUPPORT_MEMORY_FILES_H
#define TESTS_SUPPORT_MEMORY_FILES_H

#include "support/host/memory_host.h"

enum { TEST_MAX_FILES = 8 };

typedef struct test_file {
    pd_file_kind kind;
    const char *path; /* as recorded; NULL for any */
    pd_bytes bytes;   /* with no data, this entry is unused */
} test_file;

typedef struct test_files {
    test_file files[TEST_MAX_FILES];
    bool hides_text_sizes; /* as /proc does */
    size_t fail_at;        /* the open or read that fails, counting from 1; 0 for none */

    size_t calls, open_count;
} test_files;

pd_files test_files_provider(test_files *files);

/* Runs a job on the recording as a file, and aborts if it leaves a symbol file open. */
test_result test_run_with_files(const tw_recording *r, pd_job job, test_files *files);

#endif
