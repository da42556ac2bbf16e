#include "harness/explained.h"

#include <string.h>

#include "container/header.h"
#include "support/checks/require.h"

static bool is(const pd_problem *problem, const char *code) {
    return !strcmp(problem->code, code);
}

static uint64_t skipped_by(const pd_problem *problem) {
    bool skips = is(problem, "skipped-bytes") || is(problem, "bad-record");
    return skips ? problem->length : 0;
}

/* Follows the problems from number `*next` on, as they cover the bytes from `last` to `record`. The
 * header of a joined stream is covered too, if it has one. */
static bool covers_gap(const test_result *verdict, size_t *next, const test_seen *last,
                       const test_seen *record) {
    uint64_t at = last->offset + last->size;
    bool may_be_at_header = false;
    for (; at < record->offset && *next < verdict->problem_count; ++*next) {
        const pd_problem *problem = &verdict->problems[*next];
        if (problem->part != last->part) continue;
        if (may_be_at_header && problem->offset == at + PD_PIPE_HEADER_SIZE) at = problem->offset;
        if (problem->offset != at) continue;
        at += skipped_by(problem);
        may_be_at_header = is(problem, "joined-recordings");
        if (may_be_at_header && at + PD_PIPE_HEADER_SIZE == record->offset) return true;
    }
    return at == record->offset;
}

/* Records from a feature or from slices have no bytes of their own, and only so many problems of
 * one kind are listed. */
static bool has_all_places(const test_reading *reading) {
    for (size_t i = 0; i < reading->record_count; i++)
        if (reading->records[i].type == PD_RECORD_SIMPLEPERF_SPLIT) return false;
    for (size_t i = 0; i < reading->verdict.problem_count; i++) {
        const pd_problem *problem = &reading->verdict.problems[i];
        if (problem->count > 1 && (is(problem, "skipped-bytes") || is(problem, "bad-record") ||
                                   is(problem, "joined-recordings")))
            return false;
    }
    return !reading->has_init_map;
}

void fuzz_require_every_byte_explained(const test_reading *reading, const test_source *source) {
    const test_result *verdict = &reading->verdict;
    if (verdict->status == PD_INVALID || verdict->status == PD_LIMIT || !has_all_places(reading))
        return;
    const test_seen *last = NULL;
    uint64_t in_records = 0;
    for (size_t i = 0, next_problem = 0; i < reading->record_count; i++) {
        const test_seen *record = &reading->records[i];
        if (record->compressed) continue;
        REQUIRE(!last || last->part != record->part ||
                    covers_gap(verdict, &next_problem, last, record),
                "each byte between two records is reported");
        in_records += record->size;
        last = record;
    }
    REQUIRE(in_records + reading->data_lost == reading->data_size ||
                test_problem(verdict, "joined-recordings"),
            "each byte of the data is read or counted as lost");
    if (verdict->status != PD_COMPLETE) return;
    REQUIRE(!reading->data_lost, "a complete recording has lost no byte");
    REQUIRE(reading->container != PD_CONTAINER_PIPE || reading->wrapper ||
                PD_PIPE_HEADER_SIZE + in_records == source->parts[0].size,
            "a complete stream is records to its end");
}
