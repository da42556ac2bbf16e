/* What must hold of the bundles that pack writes. */
#ifndef FUZZERS_HARNESS_ARCHIVES_PACKING_H
#define FUZZERS_HARNESS_ARCHIVES_PACKING_H

#include "harness/archives/unpacking.h"

/* Unpacks it, and requires a whole tar.gz with no name outside its folders. Unless `source` is
 * NULL, the bundle must hold that recording byte for byte. */
void fuzz_unpack_bundle(unpacked_archive *u, pd_bytes bundle, const test_source *source);

/* Requires that what a failed run has written cannot be taken for a whole gzip stream. */
void fuzz_require_unfinished(pd_bytes output);

/* Requires that the job gives the same on the bundle as on the recording with the files. */
void fuzz_require_same_answer(pd_job job, test_source source, const pd_files *files,
                              pd_bytes bundle, const unpacked_archive *u);

/* These pack the recording of a generated sender. The first requires exactly the files that it has
 * for its modules, and the right notes and advice. The second requires that a scrubbed bundle names
 * the same frames, and holds no symbol from outside the maps and no JIT's machine code. */
void fuzz_check_packed_files(tw_choices choices);
void fuzz_check_scrubbed_files(tw_choices choices);

#endif
