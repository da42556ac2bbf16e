/* Generates an unpacked bundle directly, so that many more layouts are tried than archives could be
 * written for. Its few names are those that the choice of a recording looks at. */
#ifndef FUZZERS_HARNESS_ARCHIVES_LISTING_H
#define FUZZERS_HARNESS_ARCHIVES_LISTING_H

#include "common/bundle_index.h"
#include "common/file_kinds.h"
#include "harness/symbols/case.h"

enum { LISTING_MOST_ENTRIES = 72 };

typedef struct listed {
    pd_entry_type type;
    pd_member_state state;
    const struct listed *archive; /* the mark that starts the inner archive it lies in, or NULL */
    const char *own_name, *own_target; /* within that archive */
    pd_bytes content;
    bool is_stray; /* it is listed outside the folder of its archive, as no unpacker would */

    /* What reading the index must give. */
    const char *name;
    const struct listed *file; /* itself, or where its links lead; NULL if that is nowhere */
    pd_content kind;
    bool is_replaced, is_recording;
} listed;

/* It must not move. */
typedef struct listing {
    fuzz_case c;
    listed entries[LISTING_MOST_ENTRIES];
    const listed *members[LISTING_MOST_ENTRIES]; /* all but the marks */
    size_t entry_count, count;
    pd_index_trailer trailer;
    tw_buffer *bundle;
    bool is_malformed;
} listing;

/* `counts_loose` is as in pd_nesting. Free `c` afterwards. */
void generate_listing(listing *l, tw_choices choices, bool counts_loose);

/* The last member of that name, or NULL. */
const listed *listing_find(const listing *l, const char *name);

/* The path without empty, "." and ".." components. */
const char *listing_plain(listing *l, const char *path);

/* With its slash, unless it is empty. */
const char *listing_folder_of(listing *l, const char *name);

static inline const char *listing_base_of(const char *name) {
    return strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
}

static inline bool listing_is_link(const listed *member) {
    return member->type == PD_SYMBOLIC_LINK || member->type == PD_HARD_LINK;
}

#endif
