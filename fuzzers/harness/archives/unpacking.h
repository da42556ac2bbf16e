/* Runs the real unpacker, without its sandbox, and reads its index as the worker does. */
#ifndef FUZZERS_HARNESS_ARCHIVES_UNPACKING_H
#define FUZZERS_HARNESS_ARCHIVES_UNPACKING_H

#include "bundle/index.h"
#include "harness/fuzz.h"
#include "sandbox/unpacker/unpack.h"

/* It must not move. */
typedef struct unpacked_archive {
    tw_buffer spool;
    pd_bundle bundle;
    test_heap heap;
    pd_context cx;
} unpacked_archive;

/* Takes the name, the limits and the archive's place in its file from `request`. It requires an
 * index that the worker accepts, of members that lie end to end and within the limits. */
void fuzz_unpack(unpacked_archive *u, pd_bytes archive, unpack_request request);

/* Unpacks the archive again, with a limit that is just enough or one byte short. `u` must have
 * reached no limit. */
void fuzz_require_exact_limit(const unpacked_archive *u, pd_bytes archive, unpack_request request,
                              tw_choices *choices);

void fuzz_unpacked_free(unpacked_archive *u);

static inline bool fuzz_reached_limit(const unpacked_archive *u) {
    pd_bundle_ending ending = u->bundle.trailer.ending;
    return ending != PD_BUNDLE_WHOLE && ending != PD_BUNDLE_DAMAGED;
}

static inline pd_bytes fuzz_content_of(const unpacked_archive *u, const pd_member *member) {
    return pd_bytes_at(u->spool.data + member->bytes.start, (size_t)member->bytes.size);
}

/* The members' bytes and the index. */
static inline pd_bytes fuzz_without_trailer(const unpacked_archive *u) {
    return pd_bytes_at(u->spool.data, u->spool.size - PD_LEDGER_SIZE - PD_TRAILER_SIZE);
}

#endif
