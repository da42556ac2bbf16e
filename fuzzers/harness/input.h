/* The form of a fuzzer's input, which the targets and the mutator share. Any recording is a valid
 * input as it stands:
 *
 *     BYTES [FUZZ_PART_MARK BYTES]... [SETTINGS FUZZ_SETTINGS_MARK]
 */
#ifndef FUZZERS_HARNESS_INPUT_H
#define FUZZERS_HARNESS_INPUT_H

#include "support/host/memory_host.h"

#define FUZZ_PART_MARK "NEXTPART"
#define FUZZ_SETTINGS_MARK "FUZZ"
enum { FUZZ_SETTINGS_SIZE = 20 };

typedef struct fuzz_input {
    pd_bytes bytes;
    tw_choices choices; /* follows the settings; without any, it is seeded with the size */
} fuzz_input;

/* Whether this program is a tiny twin. */
bool fuzz_is_tiny(void);

fuzz_input fuzz_split(const uint8_t *data, size_t size);

/* For a target with `count` properties: whether to check number `which` on this input. The last
 * byte of the settings selects one. An input without settings gets them all. */
bool fuzz_selects(const fuzz_input *input, size_t which, size_t count);

/* Where to cut so many bytes: anywhere, but most often near their end. */
size_t fuzz_cut(tw_choices *choices, size_t size);

/* A sweep gives a size, a count or an id each value up to this, which is a word past 64 bytes. */
enum { FUZZ_HIGHEST_SWEPT = 72 };

/* Whether the byte is small, and has a zero beside it, as the low byte of such a number has. */
bool fuzz_is_small_number(pd_bytes bytes, size_t at);

/* The offset of such a byte if it finds one, and else of any. */
size_t fuzz_find_small_number(tw_choices *choices, pd_bytes bytes);

/* Each engine starts with a shorter input of its own. Were that a script, it could show a
 * mutant before the search began. */
enum { FUZZ_SHORTEST_SCRIPT = 5 };

/* For targets that drive the generator: every byte is a choice. */
tw_choices fuzz_script(const uint8_t *data, size_t size);

/* For an input that holds several scripts, so that a change to one leaves the others' meaning. */
tw_choices fuzz_take_script(pd_bytes *rest, size_t most);

/* `data`, then a `data.N` for each mark. A doubled mark leaves a gap in the numbers. */
test_source fuzz_directory(pd_bytes bytes);

/* The reverse: appends an image's parts. */
void fuzz_join_parts(tw_buffer *out, const tw_image *image);

void fuzz_add_settings(tw_buffer *out, tw_choices *choices);

/* Takes the bytes before the next `mark` off `rest`, and the mark too; without one, all of it. */
pd_bytes fuzz_take_until(pd_bytes *rest, pd_bytes mark);

#endif
