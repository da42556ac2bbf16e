/* The problem half of the context. */
#include <stdarg.h>
#include <stdio.h>

#include "base/context.h"
#include "base/escape.h"

#define KIND(name, code, status) {code, status},
static const struct {
    const char *code;
    pd_status status;
} kinds[] = {PD_CODES(KIND)};

const char *pd_status_name(pd_status status) {
    switch (status) {
    case PD_COMPLETE: return "complete";
    case PD_INVALID: return "invalid";
    case PD_DAMAGED: return "damaged";
    case PD_LIMIT: return "limit";
    default: return "failed";
    }
}

const char *pd_severity_name(pd_severity severity) {
    return severity == PD_WARNING ? "warning" : severity == PD_DAMAGE ? "damage" : "fatal";
}

/* Where the next problem goes; NULL if there is no memory for it. */
static pd_problem *new_problem(pd_context *cx, pd_code code, pd_status status) {
    if (status == PD_INVALID || status == PD_LIMIT) {
        cx->stopped = true;
        return &cx->fatal;
    }
    if (cx->problem_count == cx->problem_capacity) {
        size_t capacity = cx->problem_capacity * 2 + 2;
        pd_problem *grown = pd_resize(cx, cx->problems, capacity, sizeof *grown);
        if (!grown) return NULL;
        cx->problems = grown;
        cx->problem_capacity = capacity;
    }
    cx->latest[code] = ++cx->problem_count;
    return &cx->problems[cx->problem_count - 1];
}

__attribute__((format(printf, 6, 0))) static void report(pd_context *cx, pd_code code, size_t most,
                                                         pd_place place, uint64_t length,
                                                         const char *format, va_list arguments) {
    if (cx->stopped) return;
    if (cx->listed[code] >= most) {
        cx->problems[cx->latest[code] - 1].count++;
        return;
    }
    pd_status status = kinds[code].status;
    if (status == PD_DAMAGED && cx->options.strict) status = PD_INVALID;
    pd_problem *problem = new_problem(cx, code, status);
    if (!problem) return;
    cx->listed[code]++;
    if (status != PD_COMPLETE) cx->status = status;

    *problem = (pd_problem){.code = kinds[code].code,
                            .severity = status == PD_DAMAGED ? PD_DAMAGE : PD_WARNING,
                            .part = place.part,
                            .offset = place.offset,
                            .length = length,
                            .count = 1};
    if (cx->stopped) problem->severity = PD_FATAL;
    char message[PD_MAX_MESSAGE];
    (void)vsnprintf(message, sizeof message, format, arguments);
    pd_escape_into(problem->message, sizeof problem->message, pd_string(message));
}

void pd_report(pd_context *cx, pd_code code, pd_place place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(cx, code, 1, place, 0, format, arguments);
    va_end(arguments);
}

void pd_report_each(pd_context *cx, pd_code code, pd_place place, uint64_t length,
                    const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(cx, code, PD_MAX_LISTED, place, length, format, arguments);
    va_end(arguments);
}

void pd_recount(pd_context *cx, pd_code code, uint64_t count) {
    if (cx->latest[code]) cx->problems[cx->latest[code] - 1].count = count;
}

const pd_problem *pd_problem_at(const pd_context *cx, size_t index) {
    if (index < cx->problem_count) return &cx->problems[index];
    return index == cx->problem_count && cx->stopped ? &cx->fatal : NULL;
}
