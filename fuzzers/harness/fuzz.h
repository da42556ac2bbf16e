/* What the targets share. A target is one file, fuzzers/targets/NAME.c, that defines
 * LLVMFuzzerTestOneInput and checks its properties with REQUIRE. Its inputs are in corpus/NAME/.
 * A line in its first comment may name more:
 *
 *     fuzz: seeds=recordings,generated dict=recording max_len=140000
 *
 * for corpus/recordings/, corpus/generated/ and fuzzers/dictionaries/recording.dict. With
 * sources=a.c,b.c it is linked with files from outside the library. With use_counters=0, libFuzzer
 * keeps no input just because it runs a loop more often, which would favour the slowest scripts. */
#ifndef FUZZERS_HARNESS_FUZZ_H
#define FUZZERS_HARNESS_FUZZ_H

#include "harness/input.h"
#include "support/checks/clean_output.h"
#include "support/checks/require.h"
#include "support/generator/jobs.h"
#include "support/host/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Limits small enough that reaching them is quick. */
pd_options fuzz_options(void);

/* The worker's inflater, which must give the bytes that zlib does. */
pd_inflater fuzz_inflate;

/* A read size for test_source.chunk: often tiny, but never so that `size` bytes take long. */
size_t fuzz_chunk(tw_choices *choices, size_t size);

/* Reads a recording, and requires a sound verdict, and work and memory in proportion to it. */
test_reading fuzz_read(test_source source);

/* Makes one read or one allocation fail. */
void fuzz_choose_fault(tw_choices *choices, test_source *source, test_heap *heap);

/* Reads it again with one allocation or read failing, as the choices select. */
void fuzz_read_with_fault(test_source source, tw_choices *choices);

/* Requires the same reading again, unless a limit ended one of them. */
void fuzz_require_same(const test_reading *first, test_source source, const char *property);

/* Runs a job under fuzz_options(), and requires a sound verdict, no leak, and output that is valid
 * JSON or clean text as the command promises. With `faults`, an allocation, read or write may
 * fail, as they choose. `faults` and `files` may be NULL. Free the result. */
test_result fuzz_run(pd_job job, test_source source, tw_choices *faults, const pd_files *files);

/* The same, with a host that answers a request to unpack the source with `unpacked`. */
test_result fuzz_run_unpacking(pd_job job, test_source source, pd_bytes unpacked,
                               tw_choices *faults);

/* Whether the result says that it lacks a part of a symbol file, as it may after such a fault. */
bool fuzz_gave_up_symbols(const test_result *result);

/* Runs a job twice, and requires the same result without fast paths and with another seed. */
void fuzz_require_same_output(pd_job job, test_source source, const pd_files *files);

/* A job with any options, for one of `commands`, which is a set of JOB_FOR bits. Its `settings`
 * last until the next call. */
pd_job fuzz_any_job(tw_choices *choices, unsigned commands);

/* The commands that give frames their names. */
unsigned fuzz_stack_commands(void);

/* Runs such a job, perhaps with a fault or a second input, and checks the form of its output.
 * `files` may be NULL. */
void fuzz_run_any_job(test_source source, tw_choices *choices, unsigned commands,
                      const pd_files *files);

/* Runs `summary`, `check` or `script` for text and for JSON, and requires that the two agree.
 * `unpacked` is as for fuzz_run_unpacking, or else empty. `files` may be NULL. */
void fuzz_require_forms_agree(pd_job job, test_source source, pd_bytes unpacked,
                              const pd_files *files);

/* Requires that `records` lists the records that the reader gives, each with its place. */
void fuzz_require_records_listed(test_source source);

/* Merges some copies of a recording, whole or cut, and requires the problems that they have alone.
 */
void fuzz_require_problems_merge(pd_bytes recording, tw_choices *choices);

/* Runs a job that writes stacks, and requires that it counts the samples that the iterator gives.
 */
void fuzz_require_counts_agree(test_source source, tw_choices *choices, const pd_files *files);

/* Parses a job's output, and returns the sum of the weights in it. */
#define FUZZ_NOT_COUNTED UINT64_MAX
uint64_t fuzz_require_well_formed(const pd_job *job, bool has_two_inputs, test_result *result);

#endif
