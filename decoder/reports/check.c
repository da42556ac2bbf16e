/* check: reads every record and gives the verdict. */
#include "reports/verdict.h"

void pd_run_check(const pd_work *work) {
    pd_reader *reader = pd_reader_open(work->cx, &work->host->input);
    while (reader && pd_next(reader)) continue;
    if (!work->job->json) {
        pd_verdict_line(work, reader);
        return;
    }
    pd_json json = {.out = work->out};
    pd_verdict_json(&json, work->cx, reader, NULL);
    pd_json_string(&json, "input", work->job->input_name);
    pd_json_end_line(&json);
}
