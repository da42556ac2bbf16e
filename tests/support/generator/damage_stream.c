/* Damage to a compressed stream. Text between its records costs nothing, and nor does a gap that is
 * too short to have held a payload. Other damage costs the rest of the stream, but neither the
 * records outside it nor a new stream that follows. */
#include "support/generator/damage.h"

enum { HEADER = 8 };

static bool is_compressed(const tw_record *record) {
    return record->type < PD_RECORD_HEADER_ATTR;
}

static bool starts_compressed_record(const tw_buffer *file, size_t at) {
    return tw_get(file, at, 4) == PD_RECORD_COMPRESSED ||
           tw_get(file, at, 4) == PD_RECORD_COMPRESSED2;
}

/* Writes the records before `end` alone. */
static void write_first_stream(tw_damaged *d, size_t end) {
    tw_recording *r = d->model->recording;
    size_t count = r->record_count, size = r->data.size;
    if (end < count) r->data.size = r->records[end].offset;
    r->record_count = end;
    tw_write_for_damage(d);
    r->record_count = count;
    r->data.size = size;
}

static void append_second_stream(tw_damaged *d, size_t first) {
    tw_recording rest = *d->model->recording;
    rest.records += first;
    rest.record_count -= first;
    tw_layout layout = d->layout;
    layout.cut = 0; /* no recorder splits the magic number that starts a stream */
    tw_image second = tw_write(&rest, &layout);
    tw_append(&d->image.parts[0], second.parts[0].data + second.data_offset,
              second.data_end - second.data_offset);
    tw_image_free(&second);
}

/* A place between two records, after the stream has begun. 0 if it never begins. */
static size_t choose_boundary(tw_damaged *d) {
    const tw_buffer *file = &d->image.parts[0];
    size_t at = d->image.data_offset;
    for (bool has_begun = false; !has_begun; at += (size_t)tw_get(file, at + 6, 2)) {
        if (at == d->image.data_end) return 0;
        has_begun = starts_compressed_record(file, at);
    }
    return tw_boundary_before(&d->image, at + tw_below(d->choices, d->image.data_end - at + 1));
}

static void insert_gap(tw_damaged *d, size_t at, uint8_t filler, size_t size) {
    tw_buffer gap = {0};
    tw_fill(&gap, filler, size);
    if (filler) gap.data[size - 1] = '\n';
    tw_splice(&d->image.parts[0], at, 0, tw_view(&gap));
    tw_release(&gap);
    tw_expect(d, "skipped-bytes", at, size);
}

static bool pause_stream(tw_damaged *d) {
    tw_write_for_damage(d);
    size_t at = choose_boundary(d);
    bool is_text = tw_one_in(d->choices, 2);
    if (at) insert_gap(d, at, is_text ? 'w' : 0, HEADER + (is_text ? tw_below(d->choices, 60) : 0));
    return true;
}

/* A payload of whole blocks shows that its record has one wrong bit in its type. */
static void break_between_records(tw_damaged *d, size_t at, size_t end) {
    tw_buffer *file = &d->image.parts[0];
    size_t bit = tw_below(d->choices, 32);
    if (!d->layout.cut && d->layout.chain != TW_CHAIN_AIO && starts_compressed_record(file, at) &&
        bit != 1) {
        tw_set(file, at, 4, tw_get(file, at, 4) ^ UINT32_C(1) << bit);
        tw_expect(d, "skipped-bytes", at, tw_get(file, at + 6, 2));
    } else {
        insert_gap(d, at, 0, HEADER + 1 + bit);
    }
    tw_expect(d, "zstd-error", at, 0);
    tw_lose_after(d, at, end);
}

/* A size below that of a header, or a type that cannot stand inside a compressed record. */
static void break_inside(tw_damaged *d, size_t index, size_t end) {
    static const uint32_t types[] = {0, PD_RECORD_COMPRESSED};
    tw_recording *r = d->model->recording;
    size_t at = r->records[index].offset;
    if (tw_one_in(d->choices, 2))
        tw_set(&r->data, at + 6, 2, tw_below(d->choices, HEADER));
    else
        tw_set(&r->data, at, 4, TW_ANY(d->choices, types));
    write_first_stream(d, end);
    tw_expect(d, "zstd-error", TW_ANYWHERE, 0);
    for (size_t i = index; i < end; i++) d->cost.records[i] = TW_LOST;
}

bool tw_interrupt_stream(tw_damaged *d) {
    const tw_recording *r = d->model->recording;
    if (d->layout.chain == TW_PLAIN) tw_any_chain(d->choices, &d->layout);
    if (d->layout.chain == TW_CHAIN_WRAPPED) d->layout.chain = TW_CHAIN_83;
    d->layout.container = PD_CONTAINER_PIPE; /* which has no sizes or offsets to keep right */
    if (r->record_count < 2 || tw_one_in(d->choices, 4)) return pause_stream(d);

    d->layout.end_frames = false;
    size_t end = 1 + tw_below(d->choices, r->record_count - 1), index = tw_below(d->choices, end);
    if (is_compressed(&r->records[index]) && tw_one_in(d->choices, 3)) {
        break_inside(d, index, end);
    } else {
        write_first_stream(d, end);
        size_t at = choose_boundary(d);
        if (at) break_between_records(d, at, end);
    }
    for (size_t i = 0; i < end; i++)
        if (!is_compressed(&r->records[i])) d->cost.records[i] = TW_KEPT;
    append_second_stream(d, end);
    return true;
}
