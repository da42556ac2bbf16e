/* Builds differ in their addresses, so a comparison knows a module by its short name, and a
 * function by its own name and its module's. This gives equal names one number, in any profile. */
#ifndef PD_QUERIES_BY_NAME_H
#define PD_QUERIES_BY_NAME_H

#include "profile/model.h"

/* Start one with `cx` alone. */
typedef struct pd_name_numbers {
    pd_context *cx;
    pd_interner names;
    pd_table functions;
} pd_name_numbers;

/* The file of a JIT's names is called after its process, so all JITs count as one module. */
static inline bool pd_is_jit(const pd_module *module) {
    return module->image.kind == PD_IMAGE_JIT || module->image.kind == PD_IMAGE_JITDUMP;
}

/* These give a number for each of the profile's modules or functions, unless the run is stopped. */
pd_index_list pd_number_modules(pd_name_numbers *numbering, const pd_profile *profile);
pd_index_list pd_number_functions(pd_name_numbers *numbering, const pd_profile *profile);

/* Makes the locations refer to only the last module and function of each name, so that a query
 * takes those of one name for one, even within a stack. False if there is no memory. */
PD_MUST_USE bool pd_unite_by_name(pd_profile *profile);

#endif
