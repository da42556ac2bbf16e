/* A list within a problem's message, such as "cycles, page-faults and 3 more". */
#ifndef PD_BASE_MESSAGE_LIST_H
#define PD_BASE_MESSAGE_LIST_H

#include <perfdecode/problem.h>

#include "common/compiler.h"

/* All zeros is an empty list. It leaves space for the rest of the message. */
typedef struct pd_message_list {
    char text[PD_MAX_MESSAGE - 160];
    size_t length;
    size_t left_out; /* items that did not fit */
} pd_message_list;

void pd_list_add(pd_message_list *list, const char *format, ...) PD_PRINTF(2);

/* The items, separated by commas, and then the number of those that did not fit. */
const char *pd_list_text(pd_message_list *list);

#endif
