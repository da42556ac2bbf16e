#include "commands/merged_problems.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/digits.h"
#include "common/escape.h"

/* Past this many, a problem only adds to the count of an earlier one with its code. */
enum { MOST_WARNINGS = PD_OR_TINY(100, 2), MOST_PROBLEMS = PD_OR_TINY(10000, 8) };

/* Damage is listed for each recording, since the user must know which files to ask for again. */
static struct pd_merged_problem *find_alike(pd_merged_problems *merged, const pd_problem *problem) {
    bool is_warning = problem->severity == PD_WARNING,
         is_full = merged->list.count >= MOST_PROBLEMS;
    struct pd_merged_problem *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < merged->list.count && (is_warning || is_full); i++) {
        struct pd_merged_problem *known = &PD_AT(&merged->list, i);
        if (known->problem.code != problem->code) continue;
        if (is_warning && pd_differ_only_in_numbers(known->problem.message, problem->message))
            return known;
        last = known;
        count++;
    }
    return is_full || count >= MOST_WARNINGS ? last : NULL;
}

static void keep(pd_context *cx, pd_merged_problems *merged, pd_problem problem, pd_bytes name) {
    merged->has_damage |= problem.severity == PD_DAMAGE;
    struct pd_merged_problem *alike = find_alike(merged, &problem);
    if (!alike) {
        struct pd_merged_problem first = {problem, pd_keep(cx, name), .latest = merged->taken};
        PD_IGNORE(PD_APPEND(cx, &merged->list, first));
    } else if (alike->latest == merged->taken && !alike->others) {
        alike->problem.count += problem.count;
    } else {
        alike->others += alike->latest != merged->taken;
        alike->latest = merged->taken;
    }
}

static void put_name_in_front(pd_problem *problem, pd_bytes name, uint64_t others) {
    char shown[160], part[24] = "", more[64] = "", whole[2 * PD_MAX_MESSAGE];
    pd_escape_into(shown, sizeof shown, name);
    if (problem->part != PD_MAIN_PART)
        (void)snprintf(part, sizeof part, "/data.%" PRIu32, problem->part);
    if (others)
        (void)snprintf(more, sizeof more, ", and likewise %s more", pd_group_digits(others).text);
    (void)snprintf(whole, sizeof whole, "%s%s%s: %s", shown, part, more, problem->message);
    size_t size = pd_clamp(strlen(whole), sizeof problem->message - 1);
    while ((whole[size] & 0xc0) == 0x80) size--; /* not inside a character */
    memcpy(problem->message, whole, size);
    problem->message[size] = 0;
}

/* The escaped message must not be escaped again, so it replaces that of the report. */
static void leave_out(pd_context *cx) {
    pd_problem cause = cx->fatal;
    cx->stopped = false;
    pd_report(cx, PD_CODE_INPUT_LEFT_OUT, (pd_place){cause.part, cause.offset}, "left out");
    if (cx->stopped) return;
    char *message = cx->problems[cx->problem_count - 1].message;
    (void)snprintf(message, PD_MAX_MESSAGE, "left out as %.40s: %.*s", cause.code,
                   PD_MAX_MESSAGE - 60, cause.message);
}

void pd_take_problems(pd_context *cx, pd_merged_problems *merged, pd_bytes name) {
    bool is_invalid = cx->stopped && cx->status == PD_INVALID && !cx->options.strict;
    if (is_invalid) leave_out(cx);
    pd_region *outer = pd_enter_region(cx, NULL);
    merged->taken++;
    for (size_t i = 0; i < cx->problem_count; i++)
        if (!is_invalid || cx->problems[i].severity != PD_WARNING)
            keep(cx, merged, cx->problems[i], name);
    pd_enter_region(cx, outer);
    cx->problem_count = 0;
    pd_change_subject(cx, NULL);
    if (cx->stopped)
        put_name_in_front(&cx->fatal, name, 0);
    else
        cx->status = PD_COMPLETE;
}

void pd_return_problems(pd_context *cx, pd_merged_problems *merged) {
    if (merged->has_damage && !cx->stopped) cx->status = PD_DAMAGED;
    for (size_t i = 0; i < merged->list.count; i++) {
        const struct pd_merged_problem *kept = &PD_AT(&merged->list, i);
        pd_problem *problem = pd_append_problem(cx);
        if (!problem) break;
        *problem = kept->problem;
        put_name_in_front(problem, kept->name, kept->others);
    }
    PD_VECTOR_RELEASE(cx, &merged->list);
}
