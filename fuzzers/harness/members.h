/* Makes an unpacked bundle from a form that is easy to mutate:
 *
 *     KIND NAME "\n" CONTENT [FUZZ_MEMBER_MARK KIND NAME "\n" CONTENT]...
 *
 * KIND is a byte: the entry's type in its low two bits, and its state in the next two. So '0' is a
 * whole file. The content of a link is its target. */
#ifndef FUZZERS_HARNESS_MEMBERS_H
#define FUZZERS_HARNESS_MEMBERS_H

#include "common/bundle_index.h"
#include "harness/input.h"

#define FUZZ_MEMBER_MARK "NEXTFILE"
enum { FUZZ_MOST_MEMBERS = 300 };

typedef struct fuzz_members {
    struct fuzz_member {
        pd_entry_type type;
        pd_member_state state;
        pd_bytes name, content;
    } items[FUZZ_MOST_MEMBERS];
    size_t count;
} fuzz_members;

/* There is always at least one. */
void fuzz_parse_members(fuzz_members *members, pd_bytes text);

/* The first member comes last, so that no other replaces it. With `only_lists`, the bundle holds no
 * file's bytes. */
tw_buffer fuzz_unpacked_bundle(const fuzz_members *members, pd_index_trailer trailer,
                               bool only_lists);

/* The member that a listing gave this name, or NULL. */
const struct fuzz_member *fuzz_member_named(const fuzz_members *members, const char *name);

#endif
