/* check: reads every record and gives the verdict. */
#include "commands/commands.h"
#include "writers/summary/verdict.h"

void pd_run_check(const pd_running_job *run) {
    pd_reader *reader = pd_reader_open(run->cx, &run->input->recording);
    while (reader && pd_next_but_samples(reader)) continue;
    if (!run->job->json) {
        pd_verdict_line(run->out, run->job->input_name, reader);
        return;
    }
    if (reader) pd_report_capped_totals(run->cx, pd_reader_recording(reader), NULL);
    pd_json json = {.out = run->out};
    pd_verdict_json(&json, run->cx, reader, NULL);
    pd_json_string(&json, "input", run->job->input_name);
    pd_json_end_line(&json);
}
