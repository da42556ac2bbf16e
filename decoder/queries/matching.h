/* Pairs names that only the earlier of two recordings has with names that only the later one has.
 *
 * It goes in rounds. In each, the caller offers clues for the names, such as the build id of each
 * module. A clue counts if it fits exactly one free name on each side. Two names are paired if they
 * share more than half of the clues of the one that has fewer. */
#ifndef PD_QUERIES_MATCHING_H
#define PD_QUERIES_MATCHING_H

#include "queries/noise.h"

typedef struct pd_matched_name {
    bool is_in[PD_SIDES];
    uint32_t partner;    /* 1 + its number, or 0 */
    uint32_t clue_count; /* in this round */
} pd_matched_name;

/* Start one with `cx` alone. */
typedef struct pd_matching {
    pd_context *cx;
    pd_interner texts; /* of the names */
    PD_VECTOR(pd_matched_name) names;
    pd_interner clues;
    pd_table offers; /* of this round: a name and a clue */
} pd_matching;

/* All names must be added before the first round. */
void pd_matching_add(pd_matching *matching, size_t side, pd_bytes name);

/* Whether only one recording has the name, and it has no partner so far. */
bool pd_matching_is_free(const pd_matching *matching, pd_bytes name);

/* An empty clue, or one for a name that is not free, is ignored. */
void pd_matching_offer(pd_matching *matching, pd_bytes name, pd_bytes clue);
void pd_matching_end_round(pd_matching *matching);

/* The name itself if it has no partner. */
pd_bytes pd_matching_partner(const pd_matching *matching, pd_bytes name);

#endif
