/* Samples whose payloads hold convincing records. A lost header lays them open, and the search must
 * pass over them to the next true sample, each time.
 *
 * The unused part of a stack dump shows the ring buffer's last lap, whose own dumps show the lap
 * before. A dump may show any place of that lap, or the place where it lies itself; then the stale
 * records run on from one dump into the next. RAW data may hold records too, but fewer than it
 * takes to convince. */
#include <stdlib.h>

#include "support/generator/damage.h"

enum { HOLES = 2, BETWEEN_HOLES = 6, SAMPLES = HOLES * BETWEEN_HOLES + 2, LAP_TIME = 1 << 24 };

typedef struct ring {
    tw_choices *choices;
    pd_attr attr;
    size_t room;
    bool big_endian, runs_on;
} ring;

/* With a second event, ids are checked. So a header is not joined to fields from another lap. */
static tw_recording *new_lap(const ring *ring) {
    tw_recording *r = tw_new(ring->big_endian);
    tw_add_event(r, "cycles", &ring->attr);
    tw_add_event(r, "instructions", &ring->attr);
    return r;
}

/* `payload` is the RAW data or the stack, whichever the event has. */
static void add_sample(tw_recording *r, uint64_t lap, pd_bytes payload) {
    const tw_event *event = &r->events[0];
    payload.data = tw_keep(r, payload.data, payload.size);
    tw_sample sample = {.pid = 1000,
                        .tid = 1000,
                        .id = event->ids[0],
                        .time = (1 + lap) * LAP_TIME + r->record_count,
                        .ip = 0x7f9abcdef123,
                        .period = 1000};
    if (event->attr.sample_type & PD_SAMPLE_RAW) {
        sample.raw = payload;
    } else {
        sample.user_stack = payload;
        sample.user_stack_room = payload.size;
    }
    tw_add_sample(r, &sample);
}

/* Frees `last`, which is NULL for the first lap. An earlier lap also has samples with no stack, and
 * is long enough to lie under all of the next. */
static tw_recording *next_lap(const ring *ring, tw_recording *last, size_t lap, size_t laps_left) {
    tw_recording *r = new_lap(ring);
    size_t phase = 8 * tw_below(ring->choices, ring->room / 4);
    for (size_t dumps = 0; dumps < (ring->runs_on || !laps_left ? SAMPLES + 3 * laps_left : 4);) {
        bool has_dump = ring->runs_on || !laps_left || tw_one_in(ring->choices, 5);
        size_t shown =
            ring->runs_on ? r->data.size + phase : 8 * tw_below(ring->choices, ring->room / 4);
        add_sample(r, lap,
                   (pd_bytes){last ? last->data.data + shown : NULL, has_dump ? ring->room : 0});
        dumps += has_dump || r->record_count > 40;
    }
    if (last) tw_free(last);
    return r;
}

static tw_recording *with_stack_dumps(ring *ring) {
    ring->attr.sample_type |= PD_SAMPLE_STACK_USER;
    ring->attr.sample_stack_user = (uint32_t)ring->room;
    tw_recording *r = NULL;
    for (size_t lap = 0, laps = 2 + tw_below(ring->choices, 2); lap < laps; lap++)
        r = next_lap(ring, r, lap, laps - 1 - lap);
    return r;
}

static tw_recording *with_raw_data(ring *ring) {
    ring->attr.sample_type |= PD_SAMPLE_RAW;
    tw_recording *r = new_lap(ring), *held = new_lap(ring);
    for (size_t count = 1 + tw_below(ring->choices, 2); count; count--)
        add_sample(held, 0, (pd_bytes){0});
    tw_fill(&held->data, 0xff, 1 + tw_below(ring->choices, 16));
    for (size_t i = 0; i < SAMPLES; i++) add_sample(r, 1, tw_view(&held->data));
    tw_free(held);
    return r;
}

/* Each word is a known type, and costs the search more steps than its bytes earn. The spare steps
 * are enough for that, unless the search has wasted them on earlier damage. */
static void add_false_starts(tw_damaged *d, size_t index) {
    tw_recording *r = d->model->recording;
    tw_buffer junk = {.big_endian = r->data.big_endian};
    for (size_t words = 1400 + tw_below(d->choices, 8); words; words--)
        tw_uint(&junk, 4, PD_RECORD_SAMPLE);
    tw_splice(&r->data, r->records[index].offset, 0, tw_view(&junk));
    for (size_t i = index; i < r->record_count; i++) r->records[i].offset += junk.size;
    tw_release(&junk);
}

bool tw_expose_stale_records(tw_damaged *d) {
    ring ring = {d->choices,
                 {.sample_type = TW_USUAL_FIELDS},
                 .room = 512,
                 .big_endian = d->model->recording->data.big_endian};
    ring.runs_on = tw_one_in(d->choices, 2);
    tw_recording *r = tw_one_in(d->choices, 4) ? with_raw_data(&ring) : with_stack_dumps(&ring);
    tw_free(d->model->recording);
    free(d->model->values);
    *d->model = (tw_model){r, .cpus_available = 2, .cpus_online = 2};
    d->layout = (tw_layout){.container = d->layout.container};

    size_t lost[HOLES];
    for (size_t i = 0; i < HOLES; i++) lost[i] = i * BETWEEN_HOLES + 1 + tw_below(d->choices, 2);
    if (tw_one_in(d->choices, 2)) add_false_starts(d, lost[HOLES - 1] + 1);
    tw_write_for_damage(d);
    for (size_t i = 0; i < HOLES; i++) {
        size_t start = d->image.whole_at[lost[i] - 1];
        tw_set(&d->image.parts[0], start, 8, 0);
        tw_expect(d, "skipped-bytes", start, d->image.whole_at[lost[i]] - start);
        d->cost.records[lost[i]] = TW_LOST;
    }
    return true;
}
