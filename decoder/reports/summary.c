/* summary: one screen about the recording. */
#include "reports/overview.h"
#include "reports/verdict.h"

void pd_run_summary(const pd_work *work) {
    pd_reader *reader = pd_reader_open(work->cx, &work->host->input);
    while (reader && pd_next(reader)) continue;
    if (work->job->json) {
        pd_json json = {.out = work->out};
        pd_verdict_json(&json, work->cx, reader);
        if (reader) pd_overview_json(&json, reader);
        pd_json_end_line(&json);
        return;
    }
    pd_verdict_line(work, reader);
    if (reader) pd_overview_text(work->out, reader);
    pd_problems_text(work->out, work->cx);
}
