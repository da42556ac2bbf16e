#include "support/generator/repairable.h"

#include "support/generator/generator.h"

enum { LARGEST_RECORD = 65528, LONGEST_PATH = 4095, MOST_FRAMES = 4 };

static void add_events(tw_choices *choices, tw_recording *r) {
    static const uint64_t ids[] = {PD_SAMPLE_IDENTIFIER, PD_SAMPLE_ID, PD_SAMPLE_ID | PD_SAMPLE_CPU,
                                   0};
    uint64_t fields = PD_SAMPLE_TID | PD_SAMPLE_TIME | PD_SAMPLE_CALLCHAIN | TW_ANY(choices, ids);
    bool has_trailers = !tw_one_in(choices, 6);
    for (size_t left = fields & ids[0] || fields & ids[1] ? 1 + tw_below(choices, 3) : 1; left;
         left--) {
        pd_attr attr = {PD_TYPE_SOFTWARE + tw_one_in(choices, 4), .config = tw_below(choices, 2),
                        .sample_type = fields};
        if (fields & PD_SAMPLE_IDENTIFIER && tw_one_in(choices, 3))
            attr.sample_type |= PD_SAMPLE_ADDR;
        /* The last field that is set decides the size of the repaired attr. */
        uint64_t *const last[] = {&attr.config1, &attr.config2, &attr.sample_regs_user,
                                  &attr.sig_data, &attr.config3};
        uint64_t *set = TW_ANY(choices, last);
        *set = UINT64_C(1) << 56 * tw_below(choices, 2);
        tw_event *event = tw_add_event(r, "event", &attr);
        if (!has_trailers) event->attr.flags = 0;
        if (tw_one_in(choices, 3)) event->ids[0] = tw_below(choices, 3);
        if (tw_one_in(choices, 4)) event->id_count = 0;
    }
}

/* Cookies are few, so that threads share them. */
static size_t draw_frames(tw_choices *choices, uint64_t *frames) {
    static const uint64_t markers[] = {PD_CONTEXT_USER_DEFERRED, PD_CONTEXT_KERNEL,
                                       PD_CONTEXT_USER};
    size_t count = tw_below(choices, MOST_FRAMES + 1);
    for (size_t i = 0; i < count; i++)
        frames[i] = tw_one_in(choices, 4) ? TW_ANY(choices, markers) : tw_noise(choices) >> 20;
    return count;
}

/* The callchain of a `large` sample fills the record, or nearly. */
static void add_sample(tw_choices *choices, tw_recording *r, bool is_large) {
    uint64_t fields = r->events[r->now.event].attr.sample_type;
    size_t most = LARGEST_RECORD / 8 - 1 - (size_t)__builtin_popcountll(fields);
    size_t count = is_large ? most - tw_below(choices, MOST_FRAMES + 2) - 2 : 0;
    uint64_t *chain = tw_keep(r, NULL, (count + MOST_FRAMES + 2) * sizeof *chain);
    if (!is_large) count = draw_frames(choices, chain);
    chain[count++] = tw_one_in(choices, 3) ? PD_CONTEXT_USER : PD_CONTEXT_USER_DEFERRED;
    chain[count++] = tw_below(choices, 2);
    tw_sample sample = r->now;
    sample.callchain = (tw_words){chain, count};
    tw_add_sample(r, &sample);
}

static void add_deferred(tw_choices *choices, tw_recording *r) {
    uint64_t frames[MOST_FRAMES];
    size_t count = draw_frames(choices, frames);
    tw_buffer *body = tw_begin(r, PD_RECORD_CALLCHAIN_DEFERRED, PD_CPUMODE_USER);
    TW_PUT(body, "88", tw_below(choices, 2), count);
    tw_put_words(body, (tw_words){frames, count});
    tw_end(r);
}

static void add_build_id(tw_choices *choices, tw_recording *r) {
    static const size_t lengths[] = {1, 63, 64, LONGEST_PATH, LONGEST_PATH + 1};
    tw_buffer *body = tw_begin(r, PD_RECORD_HEADER_BUILD_ID, PD_CPUMODE_USER);
    TW_PUT(body, "4888", UINT32_MAX, 1, 2, 0);
    tw_fill(body, 'p', TW_ANY(choices, lengths));
    tw_uint(body, 1, 0);
    tw_end(r);
}

static void add_trace(tw_choices *choices, tw_recording *r) {
    size_t size = 8 * tw_below(choices, 6);
    TW_RECORD(r, PD_RECORD_AUXTRACE, "8884444", size, 0, 0, 0, 0, 0, 0);
    while (size--) tw_uint(&r->data, 1, tw_noise(choices));
}

static void add_record(tw_choices *choices, tw_recording *r, bool may_be_large) {
    static const uint32_t bare[] = {PD_RECORD_FINISHED_ROUND, PD_RECORD_FINISHED_INIT, 50, 100};
    r->now.event = (uint32_t)tw_below(choices, r->event_count);
    r->now.pid = 1;
    r->now.tid = 1 + (int32_t)tw_below(choices, 2);
    r->now.id = tw_one_in(choices, 8) ? 1 + tw_below(choices, 3) : 0;
    r->now.time++;
    switch (tw_below(choices, 10)) {
    case 0: tw_comm(r, 1, r->now.tid, "app", false); break;
    case 1:
        tw_begin(r, TW_ANY(choices, bare), 0);
        tw_end(r);
        break;
    case 2: (tw_one_in(choices, 2) ? add_trace : add_build_id)(choices, r); break;
    case 3:
    case 4:
    case 5: add_deferred(choices, r); break;
    default: add_sample(choices, r, may_be_large && tw_one_in(choices, 10));
    }
}

static tw_image write_plain(tw_choices *choices) {
    tw_recording *r = tw_new(tw_one_in(choices, 4));
    add_events(choices, r);
    bool is_pipe = tw_one_in(choices, 2), is_joined = is_pipe && tw_one_in(choices, 4);
    /* With several events repair may add an id, for which the largest sample has no space. */
    for (size_t left = 1 + tw_below(choices, 8); left; left--)
        add_record(choices, r, r->event_count == 1 && !is_joined);
    tw_layout layout = {is_pipe ? PD_CONTAINER_PIPE : PD_CONTAINER_FILE,
                        .unfinished = !is_pipe && tw_one_in(choices, 4)};
    tw_image image = tw_write(r, &layout);
    if (is_joined) {
        tw_image second = tw_write(r, &layout);
        tw_append(&image.parts[0], second.parts[0].data, second.parts[0].size);
        tw_image_free(&second);
    }
    tw_free(r);
    return image;
}

static tw_image write_varied(tw_choices *choices) {
    tw_generator_options wanted = {.big_endian = tw_one_in(choices, 4), .max_records = 8};
    wanted.few_features = !tw_one_in(choices, 4);
    tw_model *model = tw_generate(choices, wanted);
    tw_layout layout = tw_any_layout(choices, model);
    if (layout.chain == TW_CHAIN_WRAPPED) layout.chain = TW_CHAIN_83; /* that one is slow */
    tw_image image = tw_write(model->recording, &layout);
    tw_model_free(model);
    return image;
}

tw_image tw_generate_repairable(tw_choices *choices) {
    tw_image image = (tw_one_in(choices, 2) ? write_varied : write_plain)(choices);
    if (tw_one_in(choices, 8)) image.parts[0].size -= tw_below(choices, image.parts[0].size / 2);
    return image;
}
