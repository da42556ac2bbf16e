/* Changes to a run of records, and to the records inside its zstd stream. */
#include <zstd.h>

#include "mutator/limits.h"
#include "mutator/mutator.h"
#include "support/writer/writer_parts.h"

enum { FULL_PIECE = 65519, MAX_UNPACKED = 1 << 18 };

/* Where a record lies. Its size is 0 where there is no whole record. */
typedef struct extent {
    size_t at, size;
    uint32_t type;
    pd_bytes zstd;
} extent;

static extent extent_at(const tw_buffer *run, size_t at) {
    uint32_t type = (uint32_t)tw_get(run, at, 4);
    uint64_t size = tw_get(run, at + 6, 2), first = tw_get(run, at + 8, 8), head = 8, packed = 0;
    if (type == PD_RECORD_AUXTRACE) size += tw_least(first, run->size);
    if (type == PD_RECORD_HEADER_TRACING_DATA) size += tw_get(run, at + 8, 4);
    if (type == PD_RECORD_COMPRESSED) packed = size - head;
    if (type == PD_RECORD_COMPRESSED2) {
        bool framed = first >> 32 == 0 && size == (16 + first + 7) / 8 * 8 % 65536;
        head = 16;
        packed = framed ? tw_least(first, FULL_PIECE) : size - head;
        if (framed && first > FULL_PIECE - 7) size = head + packed;
    }
    if (size < head || size > run->size - at) return (extent){.at = at};
    return (extent){at, (size_t)size, type, {run->data + at + head, (size_t)packed}};
}

#define EACH_RECORD(run)                                                                           \
    for (extent e = extent_at(run, 0); e.size; e = extent_at(run, e.at + e.size))

/* Half of the time, each type is as likely as any other, however rare it is in the run. */
static extent choose_record(tw_choices *choices, const tw_buffer *run) {
    uint64_t salt = tw_one_in(choices, 2) ? tw_noise(choices) : 0, best = 0;
    extent chosen = {0};
    size_t equals = 0;
    EACH_RECORD(run) {
        uint64_t rank = tw_noise(&(tw_choices){.state = salt * (e.type + UINT64_C(1))});
        if (rank > best) {
            best = rank;
            equals = 0;
        }
        if (rank == best && tw_below(choices, ++equals) == 0) chosen = e;
    }
    return chosen;
}

static void edit_inside(fuzz_mutator *m, tw_buffer *run, extent e, fuzz_body_edit *edit) {
    size_t size = tw_least(tw_get(run, e.at + 6, 2), e.size);
    if (size < 8) return;
    tw_buffer body = {.big_endian = run->big_endian};
    tw_append(&body, run->data + e.at + 8, size - 8);
    edit(m, &body);
    tw_splice(run, e.at + 8, size - 8, tw_view(&body));
    tw_set(run, e.at + 6, 2, 8 + body.size);
    tw_release(&body);
}

/* As in a file, a bad feature costs only itself. */
static void edit_every_feature(fuzz_mutator *m, tw_buffer *run) {
    EACH_RECORD(run) {
        if (e.type != PD_RECORD_HEADER_FEATURE) continue;
        edit_inside(m, run, e, fuzz_edit_feature);
        e.size = (size_t)tw_get(run, e.at + 6, 2);
        if (!e.size) return;
    }
}

static void edit_header(fuzz_mutator *m, tw_buffer *run, extent e) {
    static const uint32_t firsts[] = {0, 0, 64, 64, PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL - 1};
    size_t space = run->size - e.at;
    uint32_t type = TW_ANY(&m->choices, firsts);
    switch (tw_below(&m->choices, 5)) {
    case 0: tw_set(run, e.at, 4, type + tw_below(&m->choices, 24)); break;
    case 1: fuzz_edit_integer(m, run, e.at, 4, space); break;
    case 2: fuzz_edit_integer(m, run, e.at + 4, 2, space); break;
    case 3: fuzz_edit_integer(m, run, e.at + 6, 2, space); break;
    default: fuzz_edit_integer(m, run, e.at + 8, 8, e.size - 8); /* often a length or a count */
    }
}

static void insert_new_records(fuzz_mutator *m, tw_buffer *run, size_t at) {
    tw_generator_options wanted = {
        .big_endian = run->big_endian, .max_records = 3, .few_features = true, .unusual = true};
    tw_model *model = tw_generate(&m->choices, wanted);
    tw_splice(run, at, 0, tw_view(&model->recording->data));
    tw_model_free(model);
}

static void copy_record(fuzz_mutator *m, tw_buffer *run, extent e) {
    size_t copies = tw_one_in(&m->choices, 8) ? 1 + tw_below(&m->choices, 1 + 4096 / e.size) : 1;
    if (tw_one_in(&m->choices, 6)) copies = fuzz_near_limit(&m->choices, (32 << 10) / e.size);
    tw_buffer copy = {0};
    while (copies--) tw_append(&copy, run->data + e.at, e.size);
    if (tw_one_in(&m->choices, 3)) tw_splice(run, e.at, e.size, TW_BYTES(""));
    tw_splice(run, choose_record(&m->choices, run).at, 0, tw_view(&copy));
    tw_release(&copy);
}

static void edit_one(fuzz_mutator *m, tw_buffer *run) {
    extent e = choose_record(&m->choices, run);
    switch (e.size ? tw_below(&m->choices, 12) : 0) {
    case 0: insert_new_records(m, run, e.at); break;
    case 1: copy_record(m, run, e); break;
    case 2: tw_splice(run, e.at, e.size, TW_BYTES("")); break;
    case 3: fuzz_edit_range(m, run, e.at, e.size); break;
    case 4:
    case 5:
    case 6: edit_header(m, run, e); break;
    default:
        if (e.type == PD_RECORD_HEADER_ATTR && tw_one_in(&m->choices, 2))
            fuzz_edit_attr(m, run, e.at + 8);
        else if (e.type == PD_RECORD_HEADER_FEATURE && tw_one_in(&m->choices, 2))
            edit_every_feature(m, run);
        else
            edit_inside(m, run, e, fuzz_edit_body);
    }
}

static void inflate_payload(ZSTD_DCtx *zstd, pd_bytes payload, tw_buffer *inner) {
    ZSTD_inBuffer in = {payload.data, payload.size, 0};
    for (bool more = true; more && inner->size < MAX_UNPACKED;) {
        uint8_t space[4096];
        ZSTD_outBuffer out = {space, sizeof space, 0};
        if (ZSTD_isError(ZSTD_decompressStream(zstd, &out, &in))) return;
        tw_append(inner, space, out.pos);
        more = in.pos < in.size || out.pos == out.size;
    }
}

static bool is_packed(const tw_buffer *run) {
    EACH_RECORD(run) {
        if (e.zstd.size) return true;
    }
    return false;
}

/* Replaces the compressed records by what they hold. */
static void unpack(tw_buffer *run) {
    tw_buffer plain = {.big_endian = run->big_endian}, inner = plain;
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    ZSTD_DCtx_setParameter(zstd, ZSTD_d_windowLogMax, 21);
    size_t moved = 0;
    EACH_RECORD(run) {
        if (e.zstd.size)
            inflate_payload(zstd, e.zstd, &inner);
        else
            tw_append(&plain, run->data + e.at, e.size);
        for (size_t size; (size = extent_at(&inner, moved).size); moved += size)
            tw_append(&plain, inner.data + moved, size);
    }
    if (moved < inner.size) tw_append(&plain, inner.data + moved, inner.size - moved);
    ZSTD_freeDCtx(zstd);
    tw_release(&inner);
    tw_release(run);
    *run = plain;
}

static void add_as(tw_recording *r, uint32_t type, const uint8_t *bytes, size_t size) {
    tw_begin(r, type, 0)->size -= 8;
    tw_append(&r->data, bytes, size);
}

/* The writer compresses what it takes for a kernel record: also, here, a broken tail, and now and
 * then the tool's records, which a reader must not accept there. */
static void pack(fuzz_mutator *m, tw_buffer *run) {
    tw_recording *r = tw_new(run->big_endian);
    bool everything = tw_one_in(&m->choices, 16);
    size_t end = 0;
    EACH_RECORD(run) {
        bool inside = everything && e.type != PD_RECORD_HEADER_ATTR;
        add_as(r, inside ? PD_RECORD_SAMPLE : e.type, run->data + e.at, e.size);
        end = e.at + e.size;
    }
    if (end < run->size) add_as(r, PD_RECORD_SAMPLE, run->data + end, run->size - end);

    tw_layout layout = {0};
    tw_any_chain(&m->choices, &layout);
    if (layout.chain == TW_CHAIN_WRAPPED && !tw_one_in(&m->choices, 4)) layout.chain = TW_CHAIN_83;
    if (layout.cut && layout.cut < run->size / 32) layout.cut = run->size / 32;
    if (layout.push && layout.push < run->size / 32) layout.push = run->size / 32;
    tw_image image = {.parts = {{.big_endian = run->big_endian}},
                      .whole_at = tw_resize(NULL, r->record_count * sizeof(size_t))};
    tw_put_records(&image, 0, r, &layout);
    run->size = 0;
    tw_append(run, image.parts[0].data, image.parts[0].size);
    tw_image_free(&image);
    tw_free(r);
}

void fuzz_edit_records(fuzz_mutator *m, tw_buffer *run) {
    bool packed = is_packed(run);
    bool repack = tw_one_in(&m->choices, packed ? 2 : 12);
    if (repack && packed) unpack(run);
    do edit_one(m, run);
    while (tw_one_in(&m->choices, 4));
    if (repack && !tw_one_in(&m->choices, 8)) pack(m, run);
}
