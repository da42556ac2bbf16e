/* Whole recordings, and layouts for them. */
#include <stdlib.h>

#include "support/generator/generator_parts.h"

static void choose_moment(tw_generator *g) {
    tw_sample *now = &g->r->now;
    now->event = (uint32_t)tw_below(g->choices, g->r->event_count);
    const tw_event *event = &g->r->events[now->event];
    now->id = event->ids[tw_noise(g->choices) % event->id_count];
    now->pid = tw_any_pid(g);
    now->tid = tw_any_pid(g);
    now->cpu = (int32_t)(tw_noise(g->choices) % 2);
    now->stream_id = tw_noise(g->choices);
    g->clock += tw_noise(g->choices) % 100000;
    now->time = g->clock - tw_noise(g->choices) % 200000;
}

static void generate_record(tw_generator *g, bool samples_only) {
    size_t first = g->model->value_count;
    choose_moment(g);
    size_t kind = samples_only ? 0 : tw_below(g->choices, 8);
    if (!samples_only && tw_is_unusual(g, 16))
        tw_generate_unknown_record(g);
    else if (kind < 3)
        tw_generate_sample(g);
    else if (kind < 7 || g->r->part)
        tw_generate_kernel_record(g);
    else
        tw_generate_tool_record(g);
    g->model->records[g->r->record_count - 1] = (tw_span){first, g->model->value_count - first};
}

tw_model *tw_generate(tw_choices *choices, tw_generator_options wanted) {
    tw_model *model = calloc(1, sizeof *model);
    if (!model || wanted.max_records > TW_MAX_GENERATED) abort();
    model->recording = tw_new(wanted.big_endian);
    model->simpleperf = !wanted.perf_only && tw_one_in(choices, 8);
    tw_generator g = {choices, model, model->recording, wanted, .clock = 5000000000};
    tw_generate_events(&g);
    tw_generate_features(&g, wanted.few_features);

    /* Parts follow one another, so the order of the records is the same in every container. */
    size_t count = 1 + tw_below(choices, wanted.max_records);
    for (size_t i = 0; i < count; i++) {
        if (i * 2 > count && g.r->part < 3 && tw_noise(choices) % 4 == 0) g.r->part++;
        generate_record(&g, wanted.samples_only);
    }
    if (tw_is_unusual(&g, 2)) tw_hide_branch_counters(&g);
    return model;
}

void tw_model_free(tw_model *model) {
    tw_free(model->recording);
    free(model->values);
    free(model);
}

void tw_any_chain(tw_choices *choices, tw_layout *layout) {
    static const size_t limits[] = {0, 3, 24, 100, 600};
    layout->chain = (tw_chain)(TW_CHAIN_81 + tw_below(choices, TW_CHAIN_KINDS - TW_CHAIN_81));
    layout->level = tw_one_in(choices, 4);
    layout->push = TW_ANY(choices, limits);
    layout->cut = TW_ANY(choices, limits);
    layout->rounds_between = tw_one_in(choices, 2);
    layout->end_frames = tw_one_in(choices, 4);
    layout->choices.state = tw_noise(choices);
}

tw_layout tw_any_layout(tw_choices *choices, const tw_model *model) {
    tw_layout layout = {.attr_size = model->least_attr_size};
    if (!model->simpleperf && !model->needs_file)
        layout.container = (pd_container)tw_below(choices, 3);
    if (tw_one_in(choices, 2)) layout.attr_size += 8 * tw_below(choices, 16);
    if (tw_one_in(choices, 2)) layout.misalign = tw_below(choices, 8);
    layout.old_magic = layout.attr_size <= 104 && layout.attr_size != 88 && tw_one_in(choices, 4);
    layout.bitmap_32 = !model->simpleperf && tw_one_in(choices, 3);
    layout.attrs_last = tw_one_in(choices, 4);
    if (layout.container != PD_CONTAINER_DIRECTORY) {
        layout.short_header = !model->simpleperf && tw_one_in(choices, 8);
        if (tw_one_in(choices, 5)) layout.wrapper = (pd_wrapper)(1 + tw_below(choices, 2));
    }
    if (tw_one_in(choices, 2)) tw_any_chain(choices, &layout);
    return layout;
}
