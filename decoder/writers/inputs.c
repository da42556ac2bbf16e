#include "writers/inputs.h"

#include "profile/missing_symbols.h"

/* NULL if the run was stopped. */
static pd_job_input *open_second(const pd_running_job *run) {
    if (run->input->second) {
        pd_job_input_choose(run->input, run->input->second);
        return run->cx->stopped ? NULL : run->input;
    }
    pd_input next = {0};
    if (!run->host->next_input(run->host->input.context, &next))
        pd_report(run->cx, PD_CODE_NOTHING_TO_COMPARE, pd_at(0), "it cannot be opened");
    pd_job_input *input = run->cx->stopped ? NULL : pd_arena_allocate(run->cx, sizeof *input);
    if (input)
        pd_job_input_open(input, run->cx, &next, pd_string(run->job->entry), PD_ONE_RECORDING);
    return input;
}

static bool show_event_named(pd_profile *profile, pd_bytes name) {
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const pd_profile_event *event = &PD_AT(&profile->events, i);
        if (!event->weight.samples || !pd_bytes_equal(event->name, name)) continue;
        profile->busiest_event = i;
        return true;
    }
    return false;
}

static void agree_on_event(pd_profile *before, pd_profile *after) {
    const pd_profile_event *first = pd_shown_event(before), *second = pd_shown_event(after);
    if (first && second && !show_event_named(after, first->name) &&
        !show_event_named(before, second->name))
        pd_report(before->cx, PD_CODE_EVENTS_DIFFER, pd_at(0),
                  "the recordings are of different events, %.*s and %.*s", PD_TEXT(first->name),
                  PD_TEXT(second->name));
}

bool pd_collect_inputs(const pd_running_job *run, pd_profile_options options, pd_grouping grouping,
                       pd_inputs *inputs) {
    pd_context *cx = run->cx;
    *inputs = (pd_inputs){.count = 1 + (size_t)pd_has_two_inputs(run)};
    if (run->input->second) pd_change_subject(cx, "before");
    pd_profile *before = pd_profile_collect(pd_start_profile(run, options), grouping);
    inputs->profiles[PD_BEFORE] = before;
    if (!before || inputs->count == 1) return before;
    pd_report_missing_symbols(before);
    if (cx->stopped) return false;

    /* The reader goes by the status, so the second recording starts with a clean one. */
    pd_status status_before = cx->status;
    cx->status = PD_COMPLETE;
    pd_change_subject(cx, "after");
    pd_running_job second = *run;
    second.input = open_second(run);
    pd_profile *after =
        second.input ? pd_profile_collect(pd_start_profile(&second, options), grouping) : NULL;
    inputs->profiles[PD_AFTER] = after;
    if (after) pd_report_missing_symbols(after);
    pd_change_subject(cx, NULL);
    if (cx->status == PD_COMPLETE) cx->status = status_before;
    if (after) agree_on_event(before, after);
    return after && !cx->stopped;
}
