/* Asks the symbols which functions the code at a position belongs to. */
#ifndef PD_PROFILE_SYMBOLIZE_H
#define PD_PROFILE_SYMBOLIZE_H

#include "profile/model.h"

enum { PD_MAX_LINES = 64 }; /* of one location */

typedef struct pd_source_line {
    pd_symbol symbol;
    pd_bytes file;   /* empty if unknown */
    uint32_t number; /* 0 if unknown */
} pd_source_line;

/* Fills in `found`, innermost first, and returns the count: 0 if the code has no name. No source of
 * symbols knows inlined functions or line numbers yet, so the count is at most 1. */
size_t pd_symbolize(const pd_profile *profile, const pd_module *module, uint64_t position,
                    pd_source_line found[PD_MAX_LINES]);

#endif
