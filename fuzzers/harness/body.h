/* The input of the target `bodies`: one record or feature, and the attr that it is read under. */
#ifndef FUZZERS_HARNESS_BODY_H
#define FUZZERS_HARNESS_BODY_H

#include "support/host/reading.h"

/* The offsets of the fields before the body. They are little-endian. */
enum {
    BODY_HASH = 0,   /* of all that follows, to ask for a full sweep; so no mutation asks for one */
    BODY_FLAGS = 2,  /* the high four bits misalign the records */
    BODY_NUMBER = 3, /* the feature or record type; simpleperf's types are from 128 */
    BODY_MISC = 4,   /* its high byte */
    BODY_SAMPLE_TYPE = 5,
    BODY_READ_FORMAT = 9,
    BODY_BRANCH_TYPE = 10,
    BODY_REGISTERS = 13,
    BODY_START = 15
};

enum { BODY_BIG_ENDIAN = 1, BODY_IS_FEATURE = 2, BODY_IS_PIPED = 4, BODY_RUNS_JOB = 8 };
enum { BODY_SIMPLEPERF_TYPES = 128 };

static inline uint16_t fuzz_hash_of_body(pd_bytes input) {
    return (uint16_t)test_hash(0, (pd_bytes){input.data + BODY_FLAGS, input.size - BODY_FLAGS});
}

#endif
