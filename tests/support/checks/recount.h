/* Counts again, in the plainest way, what the reader counts while it hands out records. */
#ifndef TESTS_SUPPORT_RECOUNT_H
#define TESTS_SUPPORT_RECOUNT_H

#include <perfdecode/reader.h>

enum { TEST_RECOUNTED_EVENTS = 8 };

/* Start with all zeros. */
typedef struct test_recount {
    uint64_t records, samples, sum_of_types;
    uint64_t lost_records, lost_samples, dropped_by_bpf, aux_bytes;
    uint64_t timed_samples, first_time, last_time;
    struct {
        uint64_t samples, period;
    } events[TEST_RECOUNTED_EVENTS];
} test_recount;

void test_recount_add(test_recount *recount, const pd_record *record);

/* Aborts if the totals of a reader that has reached its end are different. */
void test_recount_check(const test_recount *recount, const pd_reader *reader);

#endif
