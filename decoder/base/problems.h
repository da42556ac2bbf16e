/* Collects a run's problems, and with them its status. */
#ifndef PD_BASE_PROBLEMS_H
#define PD_BASE_PROBLEMS_H

#include "base/context.h"

/* Reports a problem. If one with its code differs only in numbers, that one's count rises instead.
 * The message is escaped and cut to length, so text from the file may go into it, by "%.*s" and
 * PD_TEXT. */
void pd_report(pd_context *cx, pd_code code, pd_place place, const char *format, ...) PD_PRINTF(4);

/* The same, for problems that are listed one by one, such as `length` skipped bytes. Past
 * PD_MAX_LISTED of one code, the last one counts the rest. */
void pd_report_each(pd_context *cx, pd_code code, pd_place place, uint64_t length,
                    const char *format, ...) PD_PRINTF(5);

enum { PD_MAX_LISTED = PD_OR_TINY(1000, 4) };

/* Reports the allocation that the budget has just refused, which stops the run. */
void pd_report_refused_memory(pd_context *cx);

/* From now on, messages start with this short word, and pd_reported knows none of the earlier ones.
 */
void pd_change_subject(pd_context *cx, const char *subject);

/* For a problem that has been formatted already: its place at the end of the list, or NULL if there
 * is no memory. The status stays as it is. */
PD_MUST_USE pd_problem *pd_append_problem(pd_context *cx);

bool pd_differ_only_in_numbers(const char *a, const char *b);

/* Sets the count of the problem that was last reported under `code`. */
void pd_recount(pd_context *cx, pd_code code, uint64_t count);

/* The arguments for a "%s%s" that names one of pd_option_names after some words. Where the caller
 * has no such option, the words are left out too. */
#define PD_OPTION(words, name) (name)[0] ? (words) : "", (name)

#define PD_TEXT(bytes)                                                                             \
    (int)pd_clamp((bytes).size, 160), (bytes).size ? (const char *)(bytes).data : ""

static inline bool pd_reported(const pd_context *cx, pd_code code) {
    return cx->listed[code] > 0;
}

/* NULL past the last. A fatal problem comes last. */
const pd_problem *pd_problem_at(const pd_context *cx, size_t index);

#endif
