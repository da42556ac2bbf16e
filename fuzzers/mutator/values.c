/* Changes to integers, bodies and attrs. */
#include "harness/input.h"
#include "mutator/limits.h"
#include "mutator/mutator.h"

/* The same number again, once it has been multiplied by the size of an item. */
static uint64_t wrapping_when_scaled(tw_choices *choices, uint64_t old, size_t width) {
    return old + (UINT64_C(1) << (width * 8 - 1 - tw_below(choices, 5)));
}

static uint64_t awkward_value(tw_choices *choices, uint64_t old, size_t width, size_t space) {
    static const size_t units[] = {1, 1, 8, 8, 16, 24, 32, 48};
    unsigned bits = (unsigned)width * 8;
    uint64_t near = tw_below(choices, 5) - UINT64_C(2);
    switch (tw_below(choices, 11)) {
    case 0: return 0;
    case 1: return tw_below(choices, 17);
    case 2: return old + near;
    case 3: return old + near * 8;
    case 4: return old ^ UINT64_C(1) << tw_below(choices, bits);
    case 5: return space / TW_ANY(choices, units) + near; /* a count that only just fits, or not */
    case 6: return ~(uint64_t)tw_below(choices, 65);
    case 7: return (UINT64_C(1) << tw_below(choices, bits)) + near;
    case 8: return wrapping_when_scaled(choices, old, width);
    case 9: return fuzz_near_limit(choices, SIZE_MAX);
    default: return tw_noise(choices) >> tw_below(choices, 64);
    }
}

void fuzz_edit_integer(fuzz_mutator *m, tw_buffer *bytes, size_t at, size_t width, size_t space) {
    tw_set(bytes, at, width, awkward_value(&m->choices, tw_get(bytes, at, width), width, space));
}

/* Most bytes are addresses and names, but most bugs are in counts and sizes. This seeks a number
 * that could be one, and makes arithmetic on it wrap. False if it finds none. */
static bool edit_count(fuzz_mutator *m, tw_buffer *bytes, size_t start, size_t size) {
    tw_choices *choices = &m->choices;
    for (size_t tries = 0; tries < 32 && size >= 4; tries++) {
        size_t width = size < 8 || tw_one_in(choices, 2) ? 4 : 8;
        size_t before = tw_below(choices, size / width) * width, at = start + before;
        uint64_t count = tw_get(bytes, at, width);
        if (!count || count > size) continue;
        size_t way = tw_below(choices, 3);
        if (way == 0 && before) /* an offset or index, which wraps when the count is added */
            tw_set(bytes, at - width, width, 0 - count);
        else if (way == 1)
            tw_set(bytes, at, width, wrapping_when_scaled(choices, count, width));
        else
            fuzz_edit_integer(m, bytes, at, width, size - before - width);
        return true;
    }
    return false;
}

void fuzz_edit_range(fuzz_mutator *m, tw_buffer *bytes, size_t start, size_t size) {
    static const size_t widths[] = {1, 2, 4, 4, 8, 8, 8};
    tw_choices *choices = &m->choices;
    size_t width = TW_ANY(choices, widths);
    if (size < width || (tw_one_in(choices, 2) && edit_count(m, bytes, start, size))) return;
    if (tw_one_in(choices, 6)) {
        size_t at = fuzz_find_small_number(choices, (pd_bytes){bytes->data + start, size});
        bytes->data[start + at] = (uint8_t)tw_below(choices, FUZZ_HIGHEST_SWEPT + 1);
        return;
    }
    size_t step = tw_one_in(choices, 4) ? 1 : tw_least(width, tw_one_in(choices, 3) ? 4 : 8);
    size_t at = tw_below(choices, (size - width) / step + 1) * step;
    if (tw_one_in(choices, 10)) { /* takes away a NUL, or zeroes a hole */
        uint8_t byte = tw_one_in(choices, 2) ? 'A' : 0;
        for (size_t i = at; i < size; i++) bytes->data[start + i] = byte;
    } else if (m->mutate_bytes && tw_one_in(choices, 4)) {
        m->mutate_bytes(bytes->data + start, size, size);
    } else {
        fuzz_edit_integer(m, bytes, start + at, width, size - at - width);
    }
}

void fuzz_edit_body(fuzz_mutator *m, tw_buffer *body) {
    tw_choices *choices = &m->choices;
    size_t step = tw_one_in(choices, 4) ? 1 : 8;
    size_t at = tw_below(choices, body->size / step + 1) * step,
           size = (1 + tw_below(choices, 6)) * step;
    tw_buffer filler = {0};
    switch (tw_below(choices, 9)) {
    case 0: body->size = at; break;
    case 1: body->size -= tw_least(size, body->size); break;
    case 2: tw_splice(body, at, tw_least(size, body->size - at), TW_BYTES("")); break;
    case 3:
        tw_fill(&filler, tw_one_in(choices, 2) ? 0 : (uint8_t)tw_noise(choices), size);
        tw_splice(body, at, 0, tw_view(&filler));
        break;
    case 4: fuzz_stretch(choices, body); break;
    default: fuzz_edit_range(m, body, 0, body->size);
    }
    tw_release(&filler);
}

void fuzz_edit_feature(fuzz_mutator *m, tw_buffer *body) {
    if (tw_one_in(&m->choices, 3) || !edit_count(m, body, 0, body->size)) fuzz_edit_body(m, body);
}

void fuzz_edit_attr(fuzz_mutator *m, tw_buffer *bytes, size_t start) {
    /* sample_type, read_format, flags, branch_sample_type and the register masks. */
    static const struct {
        size_t offset, bits;
    } words[] = {{24, 27}, {24, 27}, {32, 6}, {40, 64}, {72, 20}, {80, 64}, {96, 64}};
    static const size_t numbers[] = {0, 4, 8, 16};
    if (tw_one_in(&m->choices, 4)) {
        size_t offset = TW_ANY(&m->choices, numbers);
        fuzz_edit_integer(m, bytes, start + offset, offset < 8 ? 4 : 8, 136);
        return;
    }
    size_t which = tw_below(&m->choices, TW_COUNT(words)), at = start + words[which].offset;
    uint64_t bit = UINT64_C(1) << tw_below(&m->choices, words[which].bits);
    tw_set(bytes, at, 8, tw_get(bytes, at, 8) ^ bit);
}
