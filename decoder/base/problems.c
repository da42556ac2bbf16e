#include "base/problems.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/escape.h"
#include "common/sanitizer.h"

#define KIND(name, code, status) {code, status},
static const struct {
    const char *code;
    pd_status status;
} kinds[] = {PD_CODES(KIND)};

/* NOLINTBEGIN(misc-no-recursion): a refusal is fatal, and a fatal problem needs no memory. */

pd_problem *pd_append_problem(pd_context *cx) {
    if (cx->problem_count == cx->problem_capacity) {
        size_t capacity = cx->problem_capacity * 2 + 2;
        pd_region *outer = pd_enter_region(cx, NULL);
        pd_problem *grown = pd_budget_resize(&cx->budget, cx->problems, capacity, sizeof *grown);
        pd_enter_region(cx, outer);
        if (!grown) {
            pd_report_refused_memory(cx);
            return NULL;
        }
        cx->problems = grown;
        cx->problem_capacity = capacity;
        pd_poison(grown + cx->problem_count, (capacity - cx->problem_count) * sizeof *grown);
    }
    pd_unpoison(cx->problems + cx->problem_count, sizeof *cx->problems);
    return &cx->problems[cx->problem_count++];
}

/* Returns the place for a new problem, or NULL if there is no memory for it. */
static pd_problem *new_problem(pd_context *cx, pd_code code, pd_status status) {
    if (status == PD_INVALID || status == PD_LIMIT) {
        cx->stopped = true;
        return &cx->fatal;
    }
    pd_problem *problem = pd_append_problem(cx);
    if (problem) cx->latest[code] = cx->problem_count;
    return problem;
}

/* These explain the other problems, but often come to light only after them. */
static bool is_cause(pd_code code) {
    return code == PD_CODE_TEXT_MODE_TRANSFER || code == PD_CODE_BAD_WRAPPER ||
           code == PD_CODE_DAMAGED_ARCHIVE;
}

static void move_newest_to(pd_context *cx, pd_code code, size_t place) {
    pd_problem newest = cx->problems[cx->problem_count - 1];
    memmove(cx->problems + place + 1, cx->problems + place,
            (cx->problem_count - 1 - place) * sizeof newest);
    cx->problems[place] = newest;
    for (size_t i = 0; i < PD_CODE_COUNT; i++) cx->latest[i] += cx->latest[i] > place;
    cx->latest[code] = place + 1;
}

static bool is_printable_ascii(const char *text) {
    while (*text >= ' ' && *text <= '~') text++;
    return !*text;
}

bool pd_differ_only_in_numbers(const char *a, const char *b) {
    for (;; a++, b++) {
        while (*a >= '0' && *a <= '9') a++;
        while (*b >= '0' && *b <= '9') b++;
        if (*a != *b || !*a) return *a == *b;
    }
}

static pd_problem *find_repeat(pd_context *cx, pd_code code, const char *message) {
    for (size_t i = cx->latest[code]; i--;) {
        pd_problem *problem = &cx->problems[i];
        if (problem->code == kinds[code].code &&
            pd_differ_only_in_numbers(problem->message, message))
            return problem;
    }
    return NULL;
}

__attribute__((format(printf, 6, 0))) static void report(pd_context *cx, pd_code code, bool merge,
                                                         pd_place place, uint64_t length,
                                                         const char *format, va_list arguments) {
    if (cx->stopped) return;
    /* Some problems come with every sample, so a plain repeat is counted without formatting it. */
    bool repeats = merge && format == cx->latest_format[code] && !strstr(format, "%s") &&
                   !strstr(format, "*s");
    if (repeats || cx->listed[code] >= PD_MAX_LISTED) {
        cx->problems[cx->latest[code] - 1].count++;
        return;
    }
    char raw[PD_MAX_MESSAGE], message[PD_MAX_MESSAGE] = "";
    size_t used = cx->subject ? (size_t)snprintf(raw, sizeof raw, "%s: ", cx->subject) : 0;
    (void)vsnprintf(raw + used, sizeof raw - used, format, arguments);
    if (is_printable_ascii(raw))
        pd_copy_into(message, sizeof message, pd_string(raw));
    else
        pd_escape_into(message, sizeof message, pd_string(raw));
    pd_problem *problem = merge ? find_repeat(cx, code, message) : NULL;
    if (problem) {
        problem->count++;
        return;
    }

    pd_status status = kinds[code].status;
    if (status == PD_DAMAGED && cx->options.strict) status = PD_INVALID;
    problem = new_problem(cx, code, status);
    if (!problem) return;
    cx->listed[code]++;
    cx->latest_format[code] = format;
    if (status != PD_COMPLETE) cx->status = status;

    *problem = (pd_problem){.code = kinds[code].code,
                            .severity = status == PD_DAMAGED ? PD_DAMAGE : PD_WARNING,
                            .part = place.part,
                            .offset = place.offset,
                            .length = length,
                            .count = 1};
    memcpy(problem->message, message, sizeof message);
    if (cx->stopped)
        problem->severity = PD_FATAL;
    else if (is_cause(code))
        move_newest_to(cx, code, 0);
    else if (code == PD_CODE_PACKED) /* a long list, which must not push warnings off the screen */
        move_newest_to(cx, code, cx->listed[code] - 1);
}

void pd_report(pd_context *cx, pd_code code, pd_place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(cx, code, true, place, 0, format, arguments);
    va_end(arguments);
}

void pd_report_each(pd_context *cx, pd_code code, pd_place place, uint64_t length,
                    const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(cx, code, false, place, length, format, arguments);
    va_end(arguments);
}

void pd_report_refused_memory(pd_context *cx) {
    const pd_budget *budget = &cx->budget;
    if (budget->refused_by_host)
        pd_report(cx, PD_CODE_MEMORY_LIMIT, cx->reached,
                  "%" PRIu64 " more bytes of memory were refused with %" PRIu64 " in use%s%s",
                  budget->refused_size, budget->held,
                  PD_OPTION("; if the system has more, raise ", cx->option_names.max_memory));
    else
        pd_report(cx, PD_CODE_MEMORY_LIMIT, cx->reached,
                  "decoding needs more than the memory limit of %" PRIu64 " bytes%s%s",
                  budget->limit, PD_OPTION("; raise it with ", cx->option_names.max_memory));
}

/* NOLINTEND(misc-no-recursion) */

void pd_change_subject(pd_context *cx, const char *subject) {
    cx->subject = subject;
    memset(cx->latest, 0, sizeof cx->latest);
    memset(cx->listed, 0, sizeof cx->listed);
    memset((void *)cx->latest_format, 0, sizeof cx->latest_format);
}

void pd_recount(pd_context *cx, pd_code code, uint64_t count) {
    if (cx->latest[code]) cx->problems[cx->latest[code] - 1].count = count;
}

const pd_problem *pd_problem_at(const pd_context *cx, size_t index) {
    if (index < cx->problem_count) return &cx->problems[index];
    return index == cx->problem_count && cx->stopped ? &cx->fatal : NULL;
}
