#include "sandbox/supervisor/output/verdict.h"

#include <inttypes.h>

#include "common/json_string.h"

static void write_json(pd_byte_writer *w, const pd_job *job, pd_status status,
                       const pd_problem *problem) {
    pd_write_string(w, "{\"schema\": 1, \"input\": ");
    pd_write_json_string(w, job->input_name);
    pd_write_format(w, ", \"status\": \"%s\", \"samples\": 0, \"records\": {}, \"events\": []",
                    pd_status_name(status));
    pd_write_string(w, ", \"problems\": [{\"code\": ");
    pd_write_json_string(w, problem->code);
    pd_write_format(w, ", \"severity\": \"%s\", \"offset\": %" PRIu64 ", \"count\": %" PRIu64,
                    pd_severity_name(problem->severity), problem->offset, problem->count);
    pd_write_string(w, ", \"message\": ");
    pd_write_json_string(w, problem->message);
    pd_write_string(w, "}]}\n");
}

static void write_name(pd_byte_writer *w, const pd_job *job) {
    char escape[PD_MAX_ESCAPE];
    for (pd_cursor name = pd_cursor_over(pd_string(job->input_name), false); name.left;)
        pd_write_bytes(w, pd_take_escaped(&name, escape));
}

static void write_text(pd_byte_writer *w, const pd_job *job, pd_status status,
                       const pd_problem *problem) {
    write_name(w, job);
    pd_write_format(w, ": %s (%s)\n", pd_status_name(status), problem->code);
    if (job->command == PD_COMMAND_SUMMARY)
        pd_write_format(w, "\nProblems\n  fatal: %s [%s]\n", problem->message, problem->code);
}

pd_bytes verdict_format(char buffer[VERDICT_MAX_SIZE], const pd_job *job, pd_status status,
                        const pd_problem *problem) {
    pd_byte_writer w = pd_byte_writer_over(buffer, VERDICT_MAX_SIZE);
    if (job->json)
        write_json(&w, job, status, problem);
    else
        write_text(&w, job, status, problem);
    PD_ASSERT(!w.failed);
    return pd_written(&w);
}

static bool is_one_line(pd_bytes text) {
    pd_cursor c = pd_cursor_over(text, false);
    return pd_take_until(&c, '\n').size + 1 == text.size;
}

/* Whether the text is inside its first object from start to end, and ends outside any string or
 * inner object. A member that is added to it then belongs to that object. */
static bool is_open_object(pd_bytes text) {
    pd_cursor c = pd_cursor_over(text, false);
    size_t depth = pd_u8(&c) == '{';
    bool in_string = false;
    while (c.left && depth) {
        uint8_t byte = pd_u8(&c);
        if (byte == '"')
            in_string = !in_string;
        else if (in_string && byte == '\\')
            pd_skip(&c, 1);
        else if (!in_string && (byte == '{' || byte == '['))
            depth++;
        else if (!in_string && (byte == '}' || byte == ']'))
            depth--;
    }
    return depth == 1 && !in_string;
}

/* Scripts rely on one line for each input, so a worker that could write two could forge the verdict
 * on another. In JSON the name comes last, where it overrides any that the worker made up. */
bool verdict_add_name(char buffer[VERDICT_MAX_SIZE], const pd_job *job, pd_bytes verdict,
                      pd_bytes pieces[2]) {
    static const char nameless_end[] = ", \"input\": \"\"}\n";
    bool is_check = job->command == PD_COMMAND_CHECK;
    if ((job->json || is_check) && !is_one_line(verdict)) return false;
    pd_byte_writer w = pd_byte_writer_over(buffer, VERDICT_MAX_SIZE);
    if (!job->json) {
        if (!pd_starts_with(verdict, ": ")) return false;
        write_name(&w, job);
    } else if (is_check) {
        if (!pd_ends_with(verdict, nameless_end)) return false;
        verdict.size -= strlen(nameless_end);
        if (!is_open_object(verdict)) return false;
        pd_write_string(&w, ", \"input\": ");
        pd_write_json_string(&w, job->input_name);
        pd_write_string(&w, "}\n");
    }
    PD_ASSERT(!w.failed);
    pieces[job->json ? 1 : 0] = pd_written(&w);
    pieces[job->json ? 0 : 1] = verdict;
    return true;
}
