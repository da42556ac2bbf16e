#include <perfdecode/samples.h>

#include "profile/builder.h"
#include "profile/missing_symbols.h"

struct pd_samples {
    pd_reader *reader;
    pd_context *cx; /* the reader's */
    pd_filter filter;
    pd_profile_builder *builder; /* NULL once there are no more samples */
    pd_named_sample current;
    PD_VECTOR(pd_stack_frame) frames;
};

/* Like the reader, this lies outside the budget, so that it exists even if that allows nothing. */
pd_samples *pd_samples_open(const pd_host *host, const pd_options *options,
                            const pd_filter *filter) {
    pd_reader *reader = pd_open(&host->memory, &host->input, options);
    pd_samples *samples =
        reader ? host->memory.resize(host->memory.context, NULL, 0, sizeof *samples) : NULL;
    if (!samples) {
        pd_close(reader);
        return NULL;
    }
    *samples = (pd_samples){.reader = reader, .cx = pd_reader_context(reader)};
    if (filter) samples->filter = *filter;
    pd_profile_options wanted = {PD_DEPTH_CHAIN, PD_DETAIL_ADDRESS, .streams = true};
    samples->builder = pd_builder_open(samples->cx, reader, &samples->filter, &host->files, wanted);
    return samples;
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
        const pd_function *function = pd_function_of(profile, PD_AT(&lines, i));
        pd_stack_frame frame = {.function = function->named ? function->name : pd_string(""),
                                .mangled_name =
                                    function->named ? function->mangled_name : pd_string(""),
                                .module = module->image.path,
                                .build_id = pd_build_id_bytes(module),
                                .position = location->position,
                                .function_start = function->start,
                                .is_kernel = module->kernel,
                                .is_guess = location->is_guess};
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
    const pd_timed_sample *timed = pd_builder_next(samples->builder, &stack);
    if (!timed) {
        finish(samples);
        return NULL;
    }

    const pd_profile *profile = &samples->builder->profile;
    pd_location_list callers = pd_callers(profile, stack.callers);
    bool is_truncated = callers.count && PD_LAST(&callers) == PD_TRUNCATED;
    add_frames(samples, stack.leaf);
    for (size_t i = 0; i < callers.count - is_truncated; i++)
        add_frames(samples, PD_AT(&callers, i));

    const pd_entry *entry = &timed->entry;
    samples->current =
        (pd_named_sample){.event = pd_event_at(samples->reader, entry->event),
                          .thread_name = pd_machine_name(profile->machine, timed->named_thread),
                          .pid = entry->pid,
                          .tid = entry->tid,
                          .cpu = entry->as.sample.cpu,
                          .time = entry->time,
                          .period = entry->as.sample.period,
                          .frame_count = samples->frames.count,
                          .is_truncated = is_truncated};
    return samples->cx->stopped ? NULL : &samples->current;
}

const pd_stack_frame *pd_samples_frame(const pd_samples *samples, size_t index) {
    return index < samples->frames.count ? &PD_AT(&samples->frames, index) : NULL;
}

const pd_reader *pd_samples_reader(const pd_samples *samples) {
    return samples->reader;
}
