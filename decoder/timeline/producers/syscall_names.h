/* The names of system calls and of their errors, on the recording's architecture. */
#ifndef PD_TIMELINE_PRODUCERS_SYSCALL_NAMES_H
#define PD_TIMELINE_PRODUCERS_SYSCALL_NAMES_H

#include "base/vector.h"

/* Made at build time by cmake/syscall_tables.c. Each line has the start of a machine's name as
 * uname gives it, the number of its first call, and then the names, all separated by spaces. A
 * number that has no call has an empty name. */
extern const char pd_syscall_tables[];

typedef struct pd_name_list {
    uint64_t first;
    PD_VECTOR(pd_bytes) names;
} pd_name_list;

/* No call of an unknown architecture has a name. */
pd_name_list pd_syscall_names(pd_context *cx, pd_bytes architecture);
pd_name_list pd_errno_names(pd_context *cx, pd_bytes architecture);

/* Empty if the number has no name. */
static inline pd_bytes pd_name_numbered(const pd_name_list *list, uint64_t number) {
    uint64_t index = number - list->first;
    return index < list->names.count ? PD_AT(&list->names, index) : pd_string("");
}

#endif
