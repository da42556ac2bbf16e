#include "timeline/parts.h"

bool pd_parts_open(pd_context *cx, pd_parts *parts, const pd_reader *reader) {
    PD_VECTOR_RELEASE(cx, &parts->unfinished);
    *parts = (pd_parts){.unstarted = pd_reader_part_count(reader) - 1};
    for (uint32_t index = 1; index < pd_reader_part_count(reader); index++)
        if (!PD_APPEND(cx, &parts->unfinished, (pd_part){.index = index})) return false;
    return true;
}

static bool goes_before(const pd_parts *parts, const pd_part *a, const pd_part *b) {
    if (parts->one_by_one) return a->started && !b->started;
    return a->clock.reached < b->clock.reached;
}

pd_part *pd_parts_choose(const pd_parts *parts) {
    pd_part *chosen = NULL;
    for (size_t i = 0; i < parts->unfinished.count; i++) {
        pd_part *part = &PD_AT(&parts->unfinished, i);
        if (!chosen || goes_before(parts, part, chosen)) chosen = part;
    }
    return chosen;
}

/* The parts of one recording are compressed alike, so each tells what the others will need. */
static void note_start(const pd_context *cx, pd_parts *parts, pd_part *part, uint64_t bytes) {
    part->started = true;
    if (parts->one_by_one) return;
    uint64_t expected = pd_multiply_capped(bytes, parts->unstarted--);
    parts->one_by_one =
        pd_add_capped(parts->buffer_bytes, expected) > cx->options.limits.max_memory / 8 * 5;
    parts->buffer_bytes += bytes;
}

const pd_record *pd_parts_read(pd_context *cx, pd_parts *parts, pd_part *part, pd_reader *reader) {
    uint64_t held = cx->budget.held;
    const pd_record *record = pd_next_in_part(reader, part->index);
    if (PD_UNLIKELY(!part->started))
        note_start(cx, parts, part, cx->budget.held - pd_min(held, cx->budget.held));
    if (record) {
        pd_clock_note(&part->clock, record->sample_id.time);
    } else {
        *part = PD_LAST(&parts->unfinished);
        PD_TRUNCATE(&parts->unfinished, parts->unfinished.count - 1);
    }
    return record;
}
