#include "commands/build_ids.h"
#include "commands/inputs.h"
#include "commands/perf_files.h"

#define ENTRY(constant, name) [constant] = pd_run_##name,
static void (*const commands[PD_COMMAND_COUNT])(const pd_running_job *) = {PD_COMMANDS(ENTRY)};

static void run_command(const pd_job *job, const pd_settings *settings, const pd_host *host,
                        pd_out *out) {
    pd_context *cx = out->cx;
    pd_job_input input;
    pd_running_job run = {cx, job, settings, host, &input, out};
    /* A merge would take a wrong setting for a fault of its first input, and go on. */
    if (cx->stopped && settings->merges) return;
    pd_open_first_input(&run);
    if (settings->is_for_perf)
        pd_write_perf_files(&run);
    else if ((unsigned)job->command < PD_COMMAND_COUNT)
        commands[job->command](&run);
    else
        pd_report(cx, PD_CODE_BAD_JOB, pd_at(0), "there is no command %d", (int)job->command);
}

pd_status pd_run(const pd_job *job, const pd_host *host) {
    pd_context cx;
    pd_context_open(&cx, &host->memory, &job->options);
    cx.option_names = job->option_names;
    /* No hint asks for an option that has been given. */
    if (job->rows) *cx.option_names.rows = 0;
    if (job->filter.event[0]) *cx.option_names.event = 0;
    pd_out out;
    pd_out_open(&out, &cx, host->output);
    pd_settings settings;
    pd_settings_of(&cx, job, &settings);
    if (settings.lists_build_ids)
        pd_list_build_ids(host, &out);
    else
        run_command(job, &settings, host, &out);
    pd_out_flush(&out);

    const pd_problem *problem;
    for (size_t i = 0; host->output.problem && (problem = pd_problem_at(&cx, i)); i++)
        host->output.problem(host->output.context, problem);
    pd_context_close(&cx);
    return cx.status;
}
