/* The records of one part, plain or as a chain of compressed records. */
#include "support/writer/writer_parts.h"
#include "support/writer/writer_zstd.h"

enum { FULL_81 = 65527, FULL_83 = 65512, FULL_PIECE = 65519 };

/* Kernel records are compressed a run at a time; a record of the tool ends the run. */
typedef struct chain {
    const tw_recording *r;
    const tw_layout *layout;
    tw_image *image;
    uint32_t part;
    tw_buffer *out;
    tw_choices choices;
    tw_zstd zstd;
    bool started; /* a compressed record has been written */

    /* Until a record's bytes are in `out`, its whole_at counts within `plain`, then `packed`. */
    size_t first, end; /* the run's records that are not in `out` yet */
    tw_buffer plain, packed;
    size_t sent; /* bytes of `packed` */
} chain;

static bool in_part(const chain *c, size_t index) {
    return !c->image->is_directory || c->r->records[index].part == c->part;
}

static size_t choose_size(chain *c, size_t limit, size_t left) {
    return limit ? tw_least(1 + tw_below(&c->choices, limit), left) : left;
}

static void pack_run(chain *c) {
    size_t next = c->first, *whole_at = c->image->whole_at;
    for (size_t at = 0; at < c->plain.size;) {
        size_t size = choose_size(c, c->layout->push, c->plain.size - at);
        tw_zstd_flush(&c->zstd, &c->packed, (pd_bytes){c->plain.data + at, size});
        at += size;
        for (; next < c->end && (!in_part(c, next) || whole_at[next] <= at); next++)
            if (in_part(c, next)) whole_at[next] = c->packed.size;
        if (c->layout->end_frames && tw_one_in(&c->choices, 4))
            tw_zstd_end_frame(&c->zstd, &c->packed);
    }
}

static void put_payload(chain *c, size_t size) {
    size_t *whole_at = c->image->whole_at;
    tw_append(c->out, c->packed.data + c->sent, size);
    c->sent += size;
    for (; c->first < c->end; c->first++) {
        if (!in_part(c, c->first)) continue;
        if (whole_at[c->first] > c->sent) break;
        whole_at[c->first] = c->out->size - (c->sent - whole_at[c->first]);
    }
}

static void put_header(chain *c, uint32_t type, size_t size) {
    TW_PUT(c->out, "422", type, tw_noise(&c->choices), size); /* perf never sets `misc` */
}

static void put_stale_piece(chain *c, size_t size) {
    put_header(c, PD_RECORD_COMPRESSED2, 16 + size);
    tw_uint(c->out, 8, c->started ? tw_noise(&c->choices) >> tw_below(&c->choices, 64) : 0);
    put_payload(c, size);
}

/* The fault needs a push of 64 KiB. A skippable frame before the run makes it that long, and leaves
 * the end of a piece at any of its real bytes. */
static void pack_long_run(chain *c) {
    tw_zstd_end_frame(&c->zstd, &c->packed);
    size_t start = c->packed.size;
    pack_run(c);
    size_t size = c->packed.size;
    size_t wanted = FULL_83 + 1 + tw_below(&c->choices, tw_one_in(&c->choices, 3) ? 7 : size + 7);
    if (tw_one_in(&c->choices, 16)) wanted += FULL_PIECE;
    size_t skipped = wanted - tw_least(size + 8, wanted);
    tw_buffer filler = {0};
    TW_PUT(&filler, "44", 0x184d2a50, skipped);
    tw_fill(&filler, 0, skipped);
    tw_splice(&c->packed, start, 0, tw_view(&filler));
    for (size_t i = c->first; i < c->end; i++)
        if (in_part(c, i)) c->image->whole_at[i] += filler.size;
    tw_release(&filler);
}

static void put_wrapped_push(chain *c) {
    size_t size = c->packed.size, pieces = (size + FULL_PIECE - 1) / FULL_PIECE;
    size_t total = size + 16 * pieces;
    put_header(c, PD_RECORD_COMPRESSED2, (total + 7) / 8 * 8);
    tw_uint(c->out, 8, total - 16);
    put_payload(c, tw_least(FULL_PIECE, size));
    c->started = true;
    while (c->sent < size) put_stale_piece(c, tw_least(FULL_PIECE, size - c->sent));
}

static void put_compressed_record(chain *c) {
    size_t start = c->out->size, left = c->packed.size - c->sent;
    tw_chain kind = c->layout->chain;
    size_t full = kind == TW_CHAIN_81 ? FULL_81 : kind == TW_CHAIN_AIO ? FULL_PIECE : FULL_83;
    size_t size = choose_size(c, c->layout->cut, tw_least(full, left));
    if (kind == TW_CHAIN_81) {
        put_header(c, PD_RECORD_COMPRESSED, 8 + size);
        put_payload(c, size);
    } else if (kind == TW_CHAIN_AIO) {
        put_stale_piece(c, size);
    } else {
        put_header(c, PD_RECORD_COMPRESSED2, (16 + size + 7) / 8 * 8);
        tw_uint(c->out, 8, size);
        put_payload(c, size);
        tw_pad(c->out, start, 8);
    }
    c->started = true;
    if (c->layout->rounds_between && tw_one_in(&c->choices, 2))
        TW_PUT(c->out, "422", PD_RECORD_FINISHED_ROUND, 0, 8);
}

static void put_run(chain *c) {
    if (!c->plain.size) return;
    if (c->layout->chain == TW_CHAIN_WRAPPED && (!c->started || tw_one_in(&c->choices, 16))) {
        pack_long_run(c);
        put_wrapped_push(c);
    } else {
        pack_run(c);
    }
    while (c->sent < c->packed.size) put_compressed_record(c);
    c->plain.size = c->packed.size = c->sent = 0;
}

static void put_record(chain *c, size_t index) {
    const tw_recording *r = c->r;
    size_t start = r->records[index].offset;
    size_t end = index + 1 < r->record_count ? r->records[index + 1].offset : r->data.size;
    bool compress = c->layout->chain != TW_PLAIN && !r->records[index].split &&
                    r->records[index].type < PD_RECORD_HEADER_ATTR;
    if (!compress) put_run(c);
    if (!c->plain.size) c->first = index;
    c->end = index + 1;
    tw_buffer *to = compress ? &c->plain : c->out;
    tw_append(to, r->data.data + start, end - start);
    c->image->whole_at[index] = to->size;
}

void tw_put_records(tw_image *image, uint32_t part, const tw_recording *r,
                    const tw_layout *layout) {
    chain c = {.r = r,
               .layout = layout,
               .image = image,
               .part = part,
               .out = &image->parts[part],
               .choices = layout->choices,
               .zstd = {.level = layout->level}};
    for (size_t i = 0; i < r->record_count; i++)
        if (in_part(&c, i)) put_record(&c, i);
    put_run(&c);
    tw_zstd_release(&c.zstd);
    tw_release(&c.plain);
    tw_release(&c.packed);
}
