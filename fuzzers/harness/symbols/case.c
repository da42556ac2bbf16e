#include "harness/symbols/case.h"

#include <stdarg.h>

#include "common/bytes.h"
#include "mutator/limits.h"

enum {
    BLOCK_SIZE = 16 << 10,
    LONGEST_NAME = (16 << 10) + 1,
    LONGEST_TEXT = 64 << 10,
    LONGEST_MAGIC = 6
};

struct fuzz_block {
    struct fuzz_block *older;
    size_t used, size;
    _Alignas(16) uint8_t bytes[];
};

struct fuzz_owned_buffer {
    tw_buffer buffer;
    struct fuzz_owned_buffer *older;
};

void fuzz_run_script(pd_bytes script, fuzz_generator *const generators[], size_t count) {
    static const fuzz_condition conditions[] = {FUZZ_SOUND, FUZZ_LOSSY, FUZZ_SOUND, FUZZ_DAMAGED};
    if (script.size < FUZZ_SHORTEST_SCRIPT) return;
    fuzz_case c = {.choices.script = script};
    c.sweep = FUZZ_BELOW(&c, 256);
    fuzz_generator *generate = generators[FUZZ_BELOW(&c, 256) % count];
    c.condition = FUZZ_ANY(&c, conditions);
    c.choices.state = FUZZ_BELOW(&c, UINT32_MAX);
    c.sweep_offsets.state = ~c.choices.state;
    generate(&c);
    fuzz_case_free(&c);
}

void fuzz_case_free(fuzz_case *c) {
    for (; c->buffers; c->buffers = c->buffers->older) tw_release(&c->buffers->buffer);
    while (c->blocks) {
        struct fuzz_block *older = c->blocks->older;
        free(c->blocks);
        c->blocks = older;
    }
}

uint64_t fuzz_pick(fuzz_case *c, tw_words values) {
    return values.items[FUZZ_BELOW(c, values.count)];
}

size_t fuzz_swept(fuzz_case *c, size_t most) {
    return (c->sweep + tw_below(&c->sweep_offsets, most + 1)) % (most + 1);
}

uint64_t fuzz_bits(fuzz_case *c, unsigned bits) {
    size_t length = FUZZ_BELOW(c, bits + 1);
    return length ? tw_noise(&c->choices) >> (64 - length) : 0;
}

void fuzz_shuffle(fuzz_case *c, size_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t other = i - FUZZ_BELOW(c, i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}

void *fuzz_zeros(fuzz_case *c, size_t size) {
    size = (size + 15) / 16 * 16;
    if (!c->blocks || size > c->blocks->size - c->blocks->used) {
        struct fuzz_block *block = tw_resize(NULL, sizeof *block + size + BLOCK_SIZE);
        *block = (struct fuzz_block){c->blocks, 0, size + BLOCK_SIZE};
        c->blocks = block;
    }
    c->blocks->used += size;
    return memset(c->blocks->bytes + c->blocks->used - size, 0, size);
}

tw_buffer *fuzz_buffer(fuzz_case *c, bool big_endian) {
    struct fuzz_owned_buffer *owned = fuzz_zeros(c, sizeof *owned);
    *owned = (struct fuzz_owned_buffer){{.big_endian = big_endian}, c->buffers};
    c->buffers = owned;
    return &owned->buffer;
}

const char *fuzz_text(fuzz_case *c, const char *format, ...) {
    static char text[LONGEST_TEXT];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(text, sizeof text, format, values);
    va_end(values);
    size_t size = strlen(text) + 1;
    return memcpy(fuzz_zeros(c, size), text, size);
}

const char *fuzz_name(fuzz_case *c, const char *stem, size_t number, size_t longest) {
    const char *name = fuzz_text(c, "%s%zu", stem, number);
    size_t length = FUZZ_ONE_IN(c, 4) ? fuzz_swept(c, longest) : 0, start = strlen(name);
    if (c->condition == FUZZ_DAMAGED && FUZZ_ONE_IN(c, 24)) {
        /* Something is often added to a name, so that a shorter one reaches the limit. */
        length = fuzz_near_limit(&c->choices, LONGEST_NAME);
        if (FUZZ_ONE_IN(c, 2)) length -= tw_least(fuzz_swept(c, 24), length);
    }
    if (length <= start) return name;
    char *longer = memcpy(fuzz_zeros(c, length + 1), name, start);
    for (size_t i = start; i < length; i++) longer[i] = (char)('a' + i % 26);
    return longer;
}

uint64_t fuzz_maybe_wrong(fuzz_case *c, uint64_t index, size_t most) {
    return c->condition == FUZZ_DAMAGED && FUZZ_ONE_IN(c, 48) ? fuzz_swept(c, most) : index;
}

void fuzz_put_bytes(tw_buffer *out, const tw_buffer *bytes) {
    tw_append(out, bytes->data, bytes->size);
}

void fuzz_uleb(tw_buffer *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7) tw_uint(out, 1, number | 0x80);
    tw_uint(out, 1, number);
}

void fuzz_sleb(tw_buffer *out, int64_t number) {
    for (; number < -0x40 || number >= 0x40; number >>= 7) tw_uint(out, 1, (uint64_t)number | 0x80);
    tw_uint(out, 1, (uint64_t)number & 0x7f);
}

static size_t shorter_size(fuzz_case *c, size_t size) {
    size_t lost = FUZZ_ONE_IN(c, 2)   ? fuzz_swept(c, 64)
                  : FUZZ_ONE_IN(c, 2) ? FUZZ_BELOW(c, 1024)
                                      : FUZZ_BELOW(c, size);
    return size ? size - 1 - lost % size : 0;
}

static void change_field(fuzz_case *c, tw_buffer *part) {
    size_t width = FUZZ_PICK(c, 1, 1, 2, 4, 4, 8);
    size_t at = FUZZ_BELOW(c, FUZZ_ONE_IN(c, 3) ? tw_least(48, part->size) : part->size);
    if (FUZZ_ONE_IN(c, 2)) at -= at % width;
    uint64_t old = tw_get(part, at, width), top = UINT64_C(1) << (8 * width - 1);
    uint64_t small = fuzz_swept(c, 64), left = part->size - at;
    tw_set(part, at, width,
           FUZZ_PICK(c, 0, small, small, ~small, UINT64_MAX, top, top - 1, old + 1, old - 1,
                     old + small, old * 2, old ^ top, left, left - width, part->size - 1,
                     part->size, tw_noise(&c->choices)));
}

void fuzz_maybe_damage(fuzz_case *c, tw_buffer *part, size_t odds) {
    if (c->condition != FUZZ_DAMAGED || !FUZZ_ONE_IN(c, odds)) return;
    if (FUZZ_ONE_IN(c, 4))
        part->size = shorter_size(c, part->size);
    else
        for (size_t count = 1 + FUZZ_BELOW(c, 3); count--;) change_field(c, part);
}

void fuzz_maybe_cut(fuzz_case *c, tw_buffer *file) {
    if (c->condition != FUZZ_LOSSY) return;
    file->size = shorter_size(c, file->size);
    c->loss_is_invisible |= file->size < LONGEST_MAGIC;
}

fuzz_file *fuzz_offer(fuzz_case *c, pd_file_kind kind, const char *path, pd_bytes content) {
    REQUIRE(c->file_count < FUZZ_MOST_FILES, "a case has few files");
    c->files[c->file_count] = (fuzz_file){kind, path, .content = content};
    return &c->files[c->file_count++];
}
