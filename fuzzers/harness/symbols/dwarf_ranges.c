/* The addresses of an entry: two attributes, or a list in .debug_ranges or .debug_rnglists. */
#include "harness/symbols/dwarf.h"

enum {
    DW_RLE_end_of_list,
    DW_RLE_base_addressx,
    DW_RLE_startx_endx,
    DW_RLE_startx_length,
    DW_RLE_offset_pair,
    DW_RLE_base_address,
    DW_RLE_start_end,
    DW_RLE_start_length
};

/* An empty span may come among the others. */
static size_t spans_for_list(fuzz_unit *u, uint32_t slots, fuzz_span spans[FUZZ_SLOTS + 1]) {
    size_t count = fuzz_spans_of(u->m, slots, spans);
    if (!FUZZ_ONE_IN(u->c, 8)) return count;
    uint64_t address = fuzz_slot_address(u->m, FUZZ_SLOTS - 1) + 1;
    spans[count] = spans[0];
    spans[0] = (fuzz_span){address, address};
    return count + 1;
}

/* LLVM 14 does not give a split unit the base of its skeleton, so its lists must set their own. */
static uint64_t first_base(const fuzz_unit *u) {
    if (!u->skeleton) return u->base_address;
    return u->m->suits_llvm ? UINT64_MAX : u->skeleton->base_address;
}

static tw_buffer *lists_of(const fuzz_unit *u) {
    return u->version == 5 ? u->file->rnglists : (u->skeleton ? u->skeleton : u)->file->ranges;
}

static uint64_t next_list(const fuzz_unit *u) {
    return lists_of(u)->size - (u->skeleton ? u->skeleton->split_ranges_base : 0);
}

static void put_address_pairs(fuzz_unit *u, const fuzz_span *spans, size_t count) {
    tw_buffer *out = lists_of(u);
    const char *pair = u->m->elf->word == 8 ? "88" : "44";
    fuzz_put_offset(u, DW_AT_ranges, next_list(u));
    uint64_t base = first_base(u);
    for (const fuzz_span *span = spans; span < spans + count; span++) {
        bool would_end_list = span->end == base;
        if (span->start < base || would_end_list || FUZZ_ONE_IN(u->c, 4)) {
            base = span->start - FUZZ_BELOW(u->c, 3) - (span->start == span->end);
            TW_PUT(out, pair, UINT64_MAX, base);
        }
        TW_PUT(out, pair, span->start - base, span->end - base);
    }
    TW_PUT(out, pair, 0, 0);
}

static void put_list_address(fuzz_unit *u, uint64_t address, bool is_index) {
    if (is_index)
        fuzz_uleb(u->file->rnglists, fuzz_address_index(u, address));
    else
        tw_uint(u->file->rnglists, u->m->elf->word, address);
}

static void put_list_item(fuzz_unit *u, fuzz_span span, uint64_t *base) {
    fuzz_case *c = u->c;
    tw_buffer *out = u->file->rnglists;
    bool is_index = u->skeleton || (u->has_indexes && FUZZ_ONE_IN(c, 2));
    switch (FUZZ_BELOW(c, 4)) {
    case 0:
        tw_uint(out, 1, is_index ? DW_RLE_startx_endx : DW_RLE_start_end);
        put_list_address(u, span.start, is_index);
        put_list_address(u, span.end, is_index);
        break;
    case 1:
        tw_uint(out, 1, is_index ? DW_RLE_startx_length : DW_RLE_start_length);
        put_list_address(u, span.start, is_index);
        fuzz_uleb(out, span.end - span.start);
        break;
    default:
        if (span.start < *base || FUZZ_ONE_IN(c, 3)) {
            *base = span.start - FUZZ_BELOW(c, 200);
            tw_uint(out, 1, is_index ? DW_RLE_base_addressx : DW_RLE_base_address);
            put_list_address(u, *base, is_index);
        }
        tw_uint(out, 1, DW_RLE_offset_pair);
        fuzz_uleb(out, span.start - *base);
        fuzz_uleb(out, span.end - *base);
    }
}

static void put_list(fuzz_unit *u, const fuzz_span *spans, size_t count) {
    tw_buffer *out = u->file->rnglists;
    if (u->version < 5) {
        put_address_pairs(u, spans, count);
        return;
    }
    if (u->list_count < u->list_capacity && (u->skeleton || FUZZ_ONE_IN(u->c, 2))) {
        tw_set(out, u->lists_base + u->list_count * u->offset_size, u->offset_size,
               out->size - u->lists_base);
        fuzz_put_attribute(u, DW_AT_ranges, DW_FORM_rnglistx, u->list_count++);
    } else {
        fuzz_put_offset(u, DW_AT_ranges, out->size);
    }
    uint64_t base = first_base(u);
    for (size_t i = 0; i < count; i++) put_list_item(u, spans[i], &base);
    tw_uint(out, 1, DW_RLE_end_of_list);
}

void fuzz_put_range_list(fuzz_unit *u, uint32_t slots) {
    fuzz_span spans[FUZZ_SLOTS + 1];
    put_list(u, spans, spans_for_list(u, slots, spans));
}

void fuzz_put_ranges(fuzz_unit *u, uint32_t slots) {
    fuzz_span spans[FUZZ_SLOTS + 1];
    size_t count = spans_for_list(u, slots, spans);
    if (count > 1 || FUZZ_ONE_IN(u->c, 4)) {
        put_list(u, spans, count);
        return;
    }
    fuzz_put_address(u, DW_AT_low_pc, spans[0].start);
    if (u->version >= 4 && !FUZZ_ONE_IN(u->c, 3))
        fuzz_put_number(u, DW_AT_high_pc, spans[0].end - spans[0].start);
    else
        fuzz_put_address(u, DW_AT_high_pc, spans[0].end);
}

static void put_offset_pair(const fuzz_unit *u, uint64_t start, uint64_t end) {
    tw_buffer *out = lists_of(u);
    if (u->version < 5) {
        TW_PUT(out, u->m->elf->word == 8 ? "88" : "44", start, end);
        return;
    }
    tw_uint(out, 1, DW_RLE_offset_pair);
    fuzz_uleb(out, start);
    fuzz_uleb(out, end);
}

static void end_list(const fuzz_unit *u) {
    tw_fill(lists_of(u), 0, u->version == 5 ? 1 : 2 * u->m->elf->word);
}

void fuzz_put_dead_list(fuzz_unit *u) {
    size_t word = u->m->elf->word;
    fuzz_put_offset(u, DW_AT_ranges, next_list(u));
    if (u->version == 5) tw_uint(lists_of(u), 1, DW_RLE_base_address);
    if (u->version < 5) tw_uint(lists_of(u), word, UINT64_MAX);
    tw_uint(lists_of(u), word, UINT64_MAX - 1);
    put_offset_pair(u, fuzz_slot_address(u->m, 0) + 2, fuzz_slot_address(u->m, FUZZ_SLOTS) + 2);
    end_list(u);
}

uint64_t fuzz_put_long_list(fuzz_unit *u, size_t count) {
    uint64_t offset = next_list(u);
    while (count--) put_offset_pair(u, 1, 1);
    end_list(u);
    return offset;
}

void fuzz_put_malformed_list(fuzz_unit *u) {
    size_t kind = u->version == 5 ? FUZZ_BELOW(u->c, 4) : 0;
    if (kind == 0) {
        fuzz_put_attribute(u, DW_AT_ranges, DW_FORM_data8, FUZZ_PICK(u->c, INT32_MAX, UINT64_MAX));
    } else if (kind == 1) {
        fuzz_put_attribute(u, DW_AT_ranges, DW_FORM_rnglistx, FUZZ_WRAPPING_INDEX);
    } else {
        fuzz_put_offset(u, DW_AT_ranges, next_list(u));
        tw_uint(lists_of(u), 1, kind == 2 ? DW_RLE_start_length + 1 : DW_RLE_base_addressx);
        fuzz_uleb(lists_of(u), kind == 2 ? 0 : FUZZ_WRAPPING_INDEX);
        end_list(u);
    }
}

void fuzz_put_aranges(fuzz_unit *u, uint32_t slots) {
    tw_buffer *out = u->file->aranges;
    size_t word = u->m->elf->word, start = out->size;
    size_t begun = fuzz_begin_length(out, u->offset_size);
    tw_uint(out, 2, 2);
    tw_uint(out, u->offset_size, u->start);
    TW_PUT(out, "11", word, 0);
    tw_pad(out, start, 2 * word);
    fuzz_span spans[FUZZ_SLOTS];
    for (size_t i = fuzz_spans_of(u->m, slots, spans); i--;)
        TW_PUT(out, word == 8 ? "88" : "44", spans[i].start, spans[i].end - spans[i].start);
    tw_fill(out, 0, 2 * word);
    fuzz_end_length(out, u->offset_size, begun);
}
