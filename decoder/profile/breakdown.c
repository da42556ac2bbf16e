#include "profile/breakdown.h"

struct counting {
    const pd_profile *profile;
    unsigned keys;
    pd_interner frame_keys, sample_keys;
    /* The numbers of a location's frame keys are from its start to the next one's. */
    pd_index_list starts, frames;
    pd_table of_keys;
    pd_breakdown *result;
};

static pd_frame_key key_of_frame(const struct counting *c, uint32_t location, pd_line line,
                                 uint32_t function) {
    pd_frame_key key = {0};
    if (c->keys & PD_KEY(MODULE)) key.module = PD_AT(&c->profile->locations, location).module;
    if (c->keys & PD_KEY(FUNCTION)) key.line.function = function;
    if (c->keys & (PD_KEY(FILE) | PD_KEY(LINE))) key.line.file = line.file;
    if (c->keys & PD_KEY(LINE)) key.line.number = line.number;
    return key;
}

static bool number_frames(struct counting *c, bool shows_inlines) {
    pd_context *cx = c->profile->cx;
    for (uint32_t location = 0; location <= c->profile->locations.count; location++) {
        if (!PD_APPEND(cx, &c->starts, (uint32_t)c->frames.count)) return false;
        pd_line_list lines = location < c->profile->locations.count
                                 ? pd_lines_of(c->profile, location)
                                 : (pd_line_list){0};
        for (size_t i = 0; i < lines.count; i++) {
            pd_line owner = shows_inlines ? PD_AT(&lines, i) : PD_LAST(&lines);
            pd_frame_key key = key_of_frame(c, location, PD_AT(&lines, i), owner.function);
            PD_IGNORE(PD_APPEND(cx, &c->frames,
                                pd_intern(cx, &c->frame_keys, pd_bytes_at(&key, sizeof key))));
        }
    }
    return !cx->stopped;
}

static uint32_t number_sample(struct counting *c, const pd_row *row) {
    pd_sample_key key = {.cpu = row->cpu};
    const pd_machine *machine = c->profile->machine;
    if (c->keys & PD_KEY(THREAD))
        key.thread_name = PD_AT(&machine->named_threads, row->thread).name;
    if (c->keys & PD_KEY(PROCESS)) key.pid = PD_AT(&machine->named_threads, row->thread).pid;
    return pd_intern(c->profile->cx, &c->sample_keys, pd_bytes_at(&key, sizeof key));
}

/* NULL if there is no memory. */
static pd_breakdown_row *row_for(struct counting *c, uint32_t sample, uint32_t frame) {
    uint32_t number = pd_table_get(&c->of_keys, sample, frame);
    if (number != PD_NONE) return &PD_AT(c->result, number);
    if (!pd_table_put(c->profile->cx, &c->of_keys, sample, frame, (uint32_t)c->result->count))
        return NULL;
    pd_breakdown_row *row = PD_PUSH(c->profile->cx, c->result);
    if (!row) return NULL;
    pd_copy_into(&row->frame, sizeof row->frame, PD_AT(&c->frame_keys.strings, frame));
    pd_copy_into(&row->sample, sizeof row->sample, PD_AT(&c->sample_keys.strings, sample));
    return row;
}

static bool count_location(struct counting *c, size_t index, uint32_t sample, uint32_t location,
                           bool is_leaf) {
    pd_weight weight = PD_AT(&c->profile->rows, index).weight;
    uint32_t start = PD_AT(&c->starts, location);
    for (uint32_t i = start; i < PD_AT(&c->starts, location + 1); i++) {
        pd_breakdown_row *row = row_for(c, sample, PD_AT(&c->frames, i));
        if (!row) return false;
        if (is_leaf && i == start) pd_weight_add(&row->self, weight);
        if (row->last_row != index + 1) pd_weight_add(&row->total, weight);
        row->last_row = index + 1;
    }
    return true;
}

bool pd_break_down(const pd_profile *profile, unsigned keys, bool shows_inlines,
                   pd_breakdown *result) {
    struct counting c = {profile, keys, .result = result};
    *result = (pd_breakdown){0};
    if (!number_frames(&c, shows_inlines)) return false;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const pd_row *row = &PD_AT(&profile->rows, i);
        if (row->event != profile->busiest_event) continue;
        uint32_t sample = number_sample(&c, row);
        if (sample == PD_NONE || !count_location(&c, i, sample, row->stack.leaf, true))
            return false;
        pd_location_list callers = pd_callers(profile, row->stack.callers);
        for (size_t k = 0; k < callers.count; k++)
            if (!count_location(&c, i, sample, PD_AT(&callers, k), false)) return false;
    }
    return true;
}
