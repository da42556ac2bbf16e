#include "reports/commands.h"

static void (*const commands[PD_COMMAND_COUNT])(const pd_work *) = {
    [PD_COMMAND_SUMMARY] = pd_run_summary,       [PD_COMMAND_CHECK] = pd_run_check,
    [PD_COMMAND_RECORDS] = pd_run_records,       [PD_COMMAND_REPAIR] = pd_run_repair,
    [PD_COMMAND_SCRIPT] = pd_run_script,         [PD_COMMAND_FOLDED] = pd_run_folded,
    [PD_COMMAND_REPORT] = pd_run_report,         [PD_COMMAND_PPROF] = pd_run_pprof,
    [PD_COMMAND_FLAMEGRAPH] = pd_run_flamegraph,
};

pd_status pd_run(const pd_job *job, const pd_host *host) {
    pd_context cx;
    pd_context_open(&cx, &host->memory, &job->options);
    if (!cx.options.stack_size)
        cx.options.stack_size = host->files.open ? PD_FULL_STACK : PD_MIN_STACK;
    pd_out out;
    pd_out_open(&out, &cx, host->output);
    if ((unsigned)job->command < PD_COMMAND_COUNT && commands[job->command])
        commands[job->command](&(pd_work){&cx, job, host, &out});
    else
        pd_report(&cx, PD_CODE_BAD_JOB, pd_at(0), "there is no command %d", (int)job->command);
    pd_out_flush(&out);

    const pd_problem *problem;
    for (size_t i = 0; host->output.problem && (problem = pd_problem_at(&cx, i)); i++)
        host->output.problem(host->output.context, problem);
    pd_context_close(&cx);
    return cx.status;
}
