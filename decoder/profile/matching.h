/* Finds, for a module or a function of one recording, the same one in the sum of the others. */
#ifndef PD_PROFILE_MATCHING_H
#define PD_PROFILE_MATCHING_H

#include "profile/model.h"

/* All zeros is one that knows nothing. It serves one sum. */
typedef struct pd_matcher {
    pd_interner module_keys, function_keys, names;
    pd_index_list firsts;   /* by module: the first module that has its short name */
    pd_table first_of_name; /* the same, by the number of that name */
    pd_table function_of_key;
    pd_table function_of_name; /* by a name and how many functions had it before, in their build */
    pd_table name_counts;      /* by a name and a build */
    pd_buffer key;
} pd_matcher;

/* These give the number in `sum`, after adding a copy if there is none. A function's module and
 * file must be the sum's already. They return PD_NONE only if there is no memory. */
uint32_t pd_match_module(pd_matcher *matcher, pd_profile *sum, const pd_module *module);
uint32_t pd_match_function(pd_matcher *matcher, pd_profile *sum, pd_function function);

/* What to add to a position in `module`, to get the same place in `known`. The kernel lies
 * somewhere else after each boot, and its positions are addresses. */
static inline uint64_t pd_shift_between(const pd_module *module, const pd_module *known) {
    return module->image.address && known->image.address
               ? known->image.address - module->image.address
               : 0;
}

#endif
