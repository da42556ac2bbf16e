/* Generates archives inside archives, with a recording somewhere among their members, and remembers
 * what unpacking them must give. */
#ifndef FUZZERS_HARNESS_ARCHIVES_TREE_H
#define FUZZERS_HARNESS_ARCHIVES_TREE_H

#include "harness/archives/writers.h"
#include "support/writer/writer.h"

enum { TREE_MOST_MEMBERS = 36 };

#define TREE_RIVAL "PERFILE2 of another" /* the content of a second recording */

typedef struct tree_member {
    const char *name; /* plain, and from the top of the tree */
    member_kind kind;
    pd_bytes content;
    const char *target; /* the name of the member that a link leads to */
    pd_member_state state;
    bool is_closed; /* an archive that lies too deep */
    size_t end;     /* in an outermost archive that is not compressed; else SIZE_MAX */
} tree_member;

typedef struct archive_tree {
    tw_buffer file;
    char format[32];   /* such as "tar.gz" */
    bool has_checksum; /* any change of a member's bytes shows */
    tree_member members[TREE_MOST_MEMBERS];
    size_t count;
    const char *entry; /* what --entry must say to get the recording, if anything */
    enum { NO_RIVAL, RIVAL_BEFORE, RIVAL_AFTER } rival; /* its side, when the two are compared */

    /* Between these lies what the unpacking must be charged. */
    uint64_t least_charge, most_charge;
    uint64_t most_stack_dumps; /* each tar around a recording may count again all that it holds */

    tw_choices *choices;
    tw_recording *pool; /* keeps the names and contents */
} archive_tree;

void generate_tree(archive_tree *tree, const tw_image *recording, tw_choices *choices);
void tree_free(archive_tree *tree);

#endif
