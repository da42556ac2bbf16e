#include "sandbox/supervisor/verdict.h"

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

static void write_text(pd_byte_writer *w, const pd_job *job, pd_status status,
                       const pd_problem *problem) {
    char escape[PD_MAX_ESCAPE];
    for (pd_cursor name = pd_cursor_over(pd_string(job->input_name), false); name.left;)
        pd_write_bytes(w, pd_take_escaped(&name, escape));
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
