/* summary: one screen about the recording. */
#include "writers/summary/busiest.h"
#include "writers/summary/overview.h"
#include "writers/summary/verdict.h"

void pd_run_summary(const pd_running_job *run) {
    pd_reader *reader = pd_reader_open(run->cx, &run->host->input);
    pd_busiest busiest;
    bool ranked = pd_busiest_find(&busiest, run, reader);
    if (reader) (void)pd_next(reader); /* closes the tally, if the run was stopped */
    const pd_profile *profile = ranked ? busiest.profile : NULL;
    if (run->job->json) {
        pd_json json = {.out = run->out};
        pd_verdict_json(&json, run->cx, reader, profile);
        if (reader) pd_overview_json(&json, reader);
        if (ranked) pd_busiest_json(&json, &busiest);
        pd_json_end_line(&json);
        return;
    }
    pd_verdict_line(run, reader);
    if (reader) pd_overview_text(run->out, reader);
    if (reader) pd_event_table_text(run->out, pd_reader_recording(reader), profile);
    if (ranked) pd_busiest_text(run->out, &busiest);
    pd_problems_text(run->out, run->cx);
}
