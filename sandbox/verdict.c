#include "sandbox/verdict.h"

#include "base/json.h"

typedef struct filling {
    char *room;
    size_t used;
} filling;

static bool fill(void *context, pd_bytes bytes) {
    filling *f = context;
    bytes.size = pd_clamp(bytes.size, VERDICT_ROOM - f->used);
    pd_copy(f->room + f->used, bytes);
    f->used += bytes.size;
    return true;
}

static void write_json(pd_out *out, const pd_job *job, pd_status status,
                       const pd_problem *problem) {
    pd_json json = {.out = out};
    pd_json_object(&json, NULL);
    pd_json_unsigned(&json, "schema", 1);
    pd_json_string(&json, "input", job->input_name);
    pd_json_string(&json, "status", pd_status_name(status));
    pd_json_unsigned(&json, "samples", 0);
    pd_json_object(&json, "records");
    pd_json_end(&json);
    pd_json_array(&json, "events");
    pd_json_end(&json);
    pd_json_array(&json, "problems");
    pd_json_object(&json, NULL);
    pd_json_string(&json, "code", problem->code);
    pd_json_string(&json, "severity", pd_severity_name(problem->severity));
    pd_json_unsigned(&json, "offset", problem->offset);
    pd_json_unsigned(&json, "count", problem->count);
    pd_json_string(&json, "message", problem->message);
    pd_json_end(&json);
    pd_json_end(&json);
    pd_json_end_line(&json);
}

pd_bytes verdict_format(char room[VERDICT_ROOM], const pd_job *job, pd_status status,
                        const pd_problem *problem) {
    filling f = {.room = room};
    pd_out out;
    pd_out_open(&out, NULL, (pd_output){.context = &f, .write = fill});
    if (job->json) {
        write_json(&out, job, status, problem);
    } else {
        pd_out_text(&out, pd_string(job->input_name));
        pd_out_format(&out, ": %s (%s)\n", pd_status_name(status), problem->code);
        if (job->command == PD_COMMAND_SUMMARY)
            pd_out_format(&out, "\nProblems\n  fatal: %s [%s]\n", problem->message, problem->code);
    }
    pd_out_flush(&out);
    return pd_bytes_at(room, f.used);
}
