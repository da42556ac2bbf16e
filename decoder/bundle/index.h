/* A bundle is an archive that has been unpacked into one file, or a folder that has been listed.
 * This parses its index. The process that wrote the index may have been taken over. */
#ifndef PD_BUNDLE_INDEX_H
#define PD_BUNDLE_INDEX_H

#include "base/interner.h"
#include "bundle/symbol_file.h"
#include "common/bundle_index.h"
#include "common/file_kinds.h"

typedef struct pd_member {
    pd_bytes name;      /* with single forward slashes, none in front, and no "." or ".." */
    pd_bytes listed_as; /* for the host, if the bundle does not hold its bytes */
    pd_range bytes;
    pd_content content;
    pd_member_state state;
    bool is_link;     /* if it leads to a member, all but the name is that member's */
    bool is_replaced; /* a later member has its name, so tar and unzip would overwrite it */
    bool is_closed;   /* an archive that lay too deep to be opened */
    bool is_opened;   /* an archive or a compressed file, whose content is listed after it */
    bool is_used;
} pd_member;

typedef struct pd_bundle {
    PD_VECTOR(pd_member) members;
    pd_interner names;
    pd_index_list of_name; /* the last member that has each */
    pd_index_trailer trailer;
} pd_bundle;

/* Such as "whole" or "cut". */
const char *pd_member_state_name(pd_member_state state);

/* False if the index is malformed, or there is no memory. */
PD_MUST_USE bool pd_bundle_read_index(const pd_symbol_file *file, pd_bundle *bundle);

/* The same. With `every_recording`, none in an inner archive overwrites one outside it. */
PD_MUST_USE bool pd_bundle_read_index_for(const pd_symbol_file *file, bool every_recording,
                                          pd_bundle *bundle);

/* Whether the member's bytes are missing because they are encrypted or packed by an unknown method.
 */
static inline bool pd_member_is_unreadable(const pd_member *member) {
    return member->state == PD_MEMBER_ENCRYPTED || member->state == PD_MEMBER_UNSUPPORTED;
}

/* Reports the damage or the limit that ended the unpacking, and charges what the unpacking cost. */
void pd_bundle_report_ending(pd_context *cx, const pd_bundle *bundle, bool is_input);

/* Reports under `code` the members that are sound but could not be opened, if there are any. */
void pd_bundle_report_unopened(pd_context *cx, const pd_bundle *bundle, pd_code code);

/* The form that pd_member.name has, for `path` seen from `directory`. It lasts until `buffer`
 * changes. */
pd_bytes pd_plain_path(pd_context *cx, pd_buffer *buffer, pd_bytes directory, pd_bytes path);

#endif
