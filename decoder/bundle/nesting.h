/* Gives the archives inside a bundle folders of their own, where they need them.
 *
 * An inner archive is unpacked into the folder that it lies in, as tar would do, so that a
 * `perf archive` joins the recording beside it. But two archives that each hold a perf.data would
 * then overwrite each other. So where several archives in one folder hold recordings, each is
 * unpacked into a folder that bears its name: a.tar/perf.data and b.tar/perf.data. */
#ifndef PD_BUNDLE_NESTING_H
#define PD_BUNDLE_NESTING_H

#include "base/interner.h"
#include "common/bundle_index.h"

struct pd_inner_archive {
    pd_bytes name;
    uint32_t outer;  /* 1 + the number of the archive that it lies in, or 0 */
    uint32_t folder; /* that it lies in, if it has recordings */
    bool has_recordings;
    /* For the second walk: where its members are listed, and where they go. */
    pd_bytes old_folder, new_folder;
};

/* The index is walked once to find the recordings, and again for the names. Start with the first
 * two members. */
typedef struct pd_nesting {
    pd_context *cx;
    /* A recording that lies in no inner archive is often a copy of the one in the archive beside
     * it. With this, it is taken for another. */
    bool counts_loose;
    PD_VECTOR(struct pd_inner_archive) archives;
    pd_interner folders;
    pd_index_list holders; /* by folder: the archives there that have recordings */
    bool has_loose_recordings;
    uint32_t current,
        started; /* 1 + the number of the archive in hand, or 0; how many there were */
    pd_buffer path;
} pd_nesting;

static inline bool pd_is_nesting_mark(const pd_index_entry *entry) {
    return entry->type == PD_ARCHIVE_START || entry->type == PD_ARCHIVE_END;
}

/* The first walk. False if the marks are malformed, or there is no memory. */
PD_MUST_USE bool pd_nesting_note(pd_nesting *nesting, const pd_index_entry *entry,
                                 bool is_recording);

static inline void pd_nesting_rewind(pd_nesting *nesting) {
    nesting->current = nesting->started = 0;
}

/* A later walk: give it each mark, and ask it for each name, which lasts until the next call. */
void pd_nesting_follow(pd_nesting *nesting, const pd_index_entry *mark);
pd_bytes pd_nested_name(pd_nesting *nesting, pd_bytes listed);

void pd_nesting_release(pd_nesting *nesting);

#endif
