/* Reads a whole recording, touches all that the reader hands out, and keeps a digest of it. */
#ifndef TESTS_SUPPORT_READING_H
#define TESTS_SUPPORT_READING_H

#include "support/host/memory_host.h"

typedef struct test_seen {
    uint32_t type, part;
    uint64_t offset, size; /* the size includes an outside payload */
    size_t extra_size;
    bool compressed;
    uint64_t bytes_hash, fields_hash;
} test_seen;

typedef struct test_reading {
    test_result verdict; /* its status and problems; there is no output */
    test_seen *records;
    size_t record_count, event_count;
    uint64_t samples, values;
    uint64_t usable_samples; /* those with an event */
    uint64_t expanded;       /* bytes of the records that came out of compressed ones */
    uint64_t data_size;      /* of the records of all parts, as they are stored */
    uint64_t data_lost;      /* of those bytes */
    uint64_t header_hash;    /* of the events and features */
    uint64_t layouts_hash;   /* of which event has which ids, and which fields in its records */
    bool has_init_map;       /* simpleperf's feature that holds records */
    pd_container container;
    pd_wrapper wrapper;
} test_reading;

/* Aborts on a leak, or if a record breaks a promise of record.h. `heap` and `options` may be
 * NULL. */
test_reading test_read(test_source *source, test_heap *heap, const pd_options *options);
void test_reading_free(test_reading *reading);

/* Whether two readings agree in everything, but for the wrapper. */
bool test_same_reading(const test_reading *a, const test_reading *b);

/* How many records at the start of two readings are the same, byte for byte. */
size_t test_shared_records(const test_reading *a, const test_reading *b);

/* Whether the records of `part` are, byte for byte, the first records of `whole`. */
bool test_is_prefix(const test_reading *part, const test_reading *whole);

bool test_same_file_id(const pd_file_id *a, const pd_file_id *b);

uint64_t test_hash(uint64_t hash, pd_bytes bytes);

/* Folds all that it is given into `hash`, and requires that objects and arrays nest properly. */
typedef struct test_hasher {
    uint64_t hash, values;
    size_t depth;
} test_hasher;

pd_visitor test_hashing_visitor(test_hasher *hasher);

#endif
