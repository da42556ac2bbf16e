#include "support/model/frames.h"

static const model_function truncation = {.name = "[truncated]"};
static const model_module nowhere = {&model_unknown,       UINT32_MAX,
                                     .path = "[unknown]",  .short_name = "[unknown]",
                                     .label = "[unknown]", .build_id = ""};

bool model_is_in_kernel(const model_module *module) {
    model_program_kind kind = module->program->kind;
    return kind == MODEL_KERNEL || kind == MODEL_KERNEL_MODULE || kind == MODEL_BPF ||
           kind == MODEL_GUEST;
}

static const model_function *function_at(const model_module *module, uint64_t position) {
    return module->has_symbols ? model_function_at(module->program, position) : NULL;
}

/* A return address stands for the call before it, where debug information is read and has that
 * call. Otherwise it is named as it is, like perf does. Returns the number of frames. */
static size_t add_frames(model_frame *frames, model_place place, model_view view) {
    bool reads_debug_info = view.inlines || view.lines;
    const model_function *before = function_at(place.module, place.position - 1);
    uint64_t position =
        place.position - (reads_debug_info && place.is_return && before && before->file);
    const model_function *function = function_at(place.module, position);
    *frames = (model_frame){place, function, place.module->label, .file = ""};
    if (!function) return 1;

    uint64_t offset = (position - place.module->program->start) % MODEL_FUNCTION_SIZE;
    model_line lines[MODEL_MOST_INLINED] = {{function, "", 0}};
    size_t count = function->file && reads_debug_info ? model_lines_at(function, offset, lines) : 1;
    size_t first = view.inlines ? 0 : count - 1;
    for (size_t i = first; i < count; i++) {
        const model_function *shown = view.hides_inlines ? function : lines[i].function;
        frames[i - first] = (model_frame){place,
                                          shown,
                                          shown->name,
                                          position - offset,
                                          view.lines ? lines[i].file : "",
                                          view.lines ? lines[i].number : 0,
                                          .is_inlined = i + 1 < count};
    }
    return count - first;
}

model_frame model_frame_at(model_place place, model_view view) {
    model_frame frames[MODEL_MOST_INLINED];
    (void)add_frames(frames, place, view);
    return *frames;
}

static const char *name_of(const model_sample *sample, model_view view) {
    if (sample->thread_name) return sample->thread_name;
    if (view.gives_first_names && sample->thread->first_name) return sample->thread->first_name;
    return MODEL_TEXT(":", model_signed(sample->thread->tid));
}

model_entry model_entry_of(const model_sample *sample, model_view view) {
    model_frame *frames = MODEL_NEW(model_frame, MODEL_MOST_INLINED * (sample->depth + 1) + 1);
    bool starts_at_ip =
        view.depth == MODEL_ADDRESS ||
        (view.depth == MODEL_ADDRESS_AND_CHAIN && sample->ip.address != sample->stack->address);
    size_t depth = starts_at_ip ? add_frames(frames, sample->ip, view) : 0;
    bool is_truncated = false;
    for (size_t i = 0; i < sample->depth && view.depth != MODEL_ADDRESS && !is_truncated; i++) {
        model_place place = sample->stack[i];
        place.is_return |= starts_at_ip && i == 0;
        depth += add_frames(frames + depth, place, view);
        /* The rules for unwinding a file that was replaced are gone with it. */
        is_truncated = (sample->is_truncated && i + 1 == sample->depth) ||
                       (sample->is_unwound && place.module->is_replaced);
    }
    if (is_truncated)
        frames[depth++] = (model_frame){{&nowhere, .position = UINT64_MAX},
                                        &truncation,
                                        truncation.name,
                                        .file = "",
                                        .is_truncation = true};
    return (model_entry){sample,
                         name_of(sample, view),
                         "perf.data",
                         frames,
                         depth,
                         .time = sample->time,
                         .period = sample->period,
                         .own_period = sample->period,
                         .target =
                             sample->branch ? model_frame_at(sample->branch->to, view).name : ""};
}
