#include <perfdecode/samples.h>

#include "commands/inputs.h"

struct pd_samples {
    pd_reader *reader;
    pd_context *cx; /* the reader's */
    pd_job job;
    pd_settings settings;
    pd_job_input input;
    pd_profile_builder *builder;  /* NULL once there are no more samples */
    const pd_timed_sample *timed; /* NULL unless there is a current sample */
    uint32_t leaf;
    pd_named_sample current;
    PD_VECTOR(pd_stack_frame) frames;
};

/* Like the reader, this lies outside the budget, so that it exists even if that allows nothing. */
pd_samples *pd_samples_open_job(const pd_job *job, const pd_host *host) {
    pd_reader *reader = pd_reader_create(&host->memory, &job->options);
    pd_samples *samples =
        reader ? host->memory.resize(host->memory.context, NULL, 0, sizeof *samples) : NULL;
    if (!samples) {
        pd_close(reader);
        return NULL;
    }
    pd_context *cx = pd_reader_context(reader);
    *samples = (pd_samples){reader, cx, .job = *job};
    samples->job.command = PD_COMMAND_SCRIPT;
    cx->option_names = job->option_names;
    pd_settings_of(cx, &samples->job, &samples->settings);
    pd_running_job run = {cx, &samples->job, &samples->settings, host, .input = &samples->input};
    pd_open_first_input(&run);
    pd_reader_start(reader, &samples->input.recording);
    samples->builder =
        pd_start_profile_of(&run, reader,
                            (pd_profile_options){PD_DEPTH_CHAIN, PD_DETAIL_ADDRESS, .streams = true,
                                                 .keys = samples->settings.fields});
    return samples;
}

pd_samples *pd_samples_open(const pd_host *host, const pd_options *options,
                            const pd_filter *filter) {
    pd_job job = {0};
    if (options) job.options = *options;
    if (filter) job.filter = *filter;
    return pd_samples_open_job(&job, host);
}

void pd_samples_close(pd_samples *samples) {
    if (!samples) return;
    pd_memory memory = samples->cx->budget.memory;
    pd_close(samples->reader);
    memory.resize(memory.context, samples, sizeof *samples, 0);
}

static void add_frames(pd_samples *samples, uint32_t number) {
    const pd_profile *profile = &samples->builder->profile;
    const pd_location *location = &PD_AT(&profile->locations, number);
    const pd_module *module = &PD_AT(&profile->modules, location->module);
    pd_line_list lines = pd_lines_of(profile, number);
    for (size_t i = 0; i < lines.count; i++) {
        pd_line line = PD_AT(&lines, i);
        const pd_function *function = pd_function_of(profile, line);
        pd_stack_frame frame = {.function = function->named ? function->name : pd_string(""),
                                .mangled_name =
                                    function->named ? function->mangled_name : pd_string(""),
                                .module = module->image.path,
                                .build_id = pd_build_id_bytes(module),
                                .position = location->position,
                                .function_start = function->start,
                                .is_kernel = module->kernel,
                                .is_guess = location->is_guess,
                                .is_inlined = i + 1 < lines.count,
                                .file = pd_file_of(profile, line),
                                .line = line.number};
        PD_IGNORE(PD_APPEND(samples->cx, &samples->frames, frame));
    }
}

static void finish(pd_samples *samples) {
    pd_builder_finish(samples->builder);
    pd_report_missing_symbols(&samples->builder->profile);
    samples->builder = NULL;
}

const pd_named_sample *pd_samples_next(pd_samples *samples) {
    PD_CLEAR(&samples->frames);
    if (!samples->builder) return NULL;
    pd_stack stack;
    const pd_timed_sample *timed = samples->timed = pd_builder_next(samples->builder, &stack);
    if (!timed) {
        finish(samples);
        return NULL;
    }

    const pd_profile *profile = &samples->builder->profile;
    pd_location_list callers = pd_callers(profile, stack.callers);
    bool is_truncated = callers.count && PD_LAST(&callers) == PD_TRUNCATED;
    samples->leaf = stack.leaf;
    add_frames(samples, stack.leaf);
    for (size_t i = 0; i < callers.count - is_truncated; i++)
        add_frames(samples, PD_AT(&callers, i));

    const pd_entry *entry = &timed->entry;
    samples->current =
        (pd_named_sample){.event = pd_event_at(samples->reader, entry->event),
                          .thread_name = pd_thread_name(profile, timed->named_thread),
                          .pid = entry->pid,
                          .tid = entry->tid,
                          .cpu = entry->as.sample.cpu,
                          .time = entry->time,
                          .period = entry->as.sample.period,
                          .frame_count = samples->frames.count,
                          .is_truncated = is_truncated,
                          .event_name = pd_event_numbered(samples->reader, timed->event)->name};
    return samples->cx->stopped ? NULL : &samples->current;
}

const pd_stack_frame *pd_samples_frame(const pd_samples *samples, size_t index) {
    return index < samples->frames.count ? &PD_AT(&samples->frames, index) : NULL;
}

bool pd_samples_key(pd_samples *samples, const char *name, pd_value *value) {
    uint8_t key;
    pd_field_keys fields = samples->settings.field_keys;
    if (!samples->timed || !pd_key_or_field_named(&fields, pd_string(name), &key) ||
        ((pd_scope_of(key) == PD_OF_RECORD || pd_scope_of(key) == PD_OF_TRACEPOINT) &&
         !pd_key_list_has(&samples->settings.fields, key)))
        return false;
    pd_subject *subject = pd_builder_subject(samples->builder, samples->timed);
    pd_line_list lines = pd_lines_of(subject->profile, samples->leaf);
    subject->location = samples->leaf;
    subject->line = PD_AT(&lines, 0);
    uint64_t number = pd_key_of(subject, key);
    if (!samples->cx->stopped) *value = pd_key_value(subject->profile, key, number);
    return !samples->cx->stopped;
}

const pd_reader *pd_samples_reader(const pd_samples *samples) {
    return samples->reader;
}
