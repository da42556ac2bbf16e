/* summary: one screen about the recording. */
#include "reports/busiest.h"
#include "reports/overview.h"
#include "reports/verdict.h"

void pd_run_summary(const pd_work *work) {
    pd_reader *reader = pd_reader_open(work->cx, &work->host->input);
    pd_busiest busiest;
    bool ranked = pd_busiest_find(&busiest, work, reader);
    if (reader) (void)pd_next(reader); /* closes the tally, if the run was stopped */
    const pd_profile *profile = ranked ? busiest.profile : NULL;
    if (work->job->json) {
        pd_json json = {.out = work->out};
        pd_verdict_json(&json, work->cx, reader, profile);
        if (reader) pd_overview_json(&json, reader);
        if (ranked) pd_busiest_json(&json, &busiest);
        pd_json_end_line(&json);
        return;
    }
    pd_verdict_line(work, reader);
    if (reader) pd_overview_text(work->out, reader);
    if (reader) pd_event_table_text(work->out, pd_reader_recording(reader), profile);
    if (ranked) pd_busiest_text(work->out, &busiest);
    pd_problems_text(work->out, work->cx);
}
