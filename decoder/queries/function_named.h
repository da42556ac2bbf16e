/* Query: the function that a user means by a name. */
#ifndef PD_QUERIES_FUNCTION_NAMED_H
#define PD_QUERIES_FUNCTION_NAMED_H

#include "queries/group_by.h"

/* The whole name is tried, then its end after a "::" or a ".", and then any part of it. "NAME#2" is
 * the second that NAME matches. Unless that leaves one function, it reports the candidates and
 * gives NULL. */
const pd_group *pd_function_named(const pd_profile *profile, const pd_groups *functions,
                                  pd_bytes name);

#endif
