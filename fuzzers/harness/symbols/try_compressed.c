/* Bytes that are compressed as a file or as a section, and may then be cut or spoilt. They come
 * back whole, in part or not at all, as decompress.h says. */
#include "base/problems.h"
#include "harness/symbols/compress.h"
#include "harness/symbols/generators.h"
#include "symbols/decompress.h"

enum { LONGEST = 3000, LEAST_MEMORY = 16 << 10 };

struct stream {
    pd_codec codec;
    pd_bytes plain, stored;
    enum { WHOLE, CUT, SPOILT } state;
};

static bool is_start_of(pd_bytes start, pd_bytes whole) {
    return start.size <= whole.size && tw_same(start, (pd_bytes){whole.data, start.size});
}

static void try_section(fuzz_case *c, pd_context *cx, const struct stream *s) {
    size_t most = s->plain.size - 1 + FUZZ_BELOW(c, 3);
    pd_bytes content = pd_decompress(cx, s->codec, s->stored, most);
    REQUIRE(s->state == WHOLE && s->plain.size <= most ? tw_same(content, s->plain) : !content.size,
            "a section is given if it is whole, and no longer than it claims");
    REQUIRE(cx->ledger.expanded >= content.size, "what is expanded is charged");
}

static void try_file(pd_context *cx, const struct stream *s, bool is_memory_short) {
    bool is_cut;
    pd_bytes content = pd_decompress_file(cx, s->stored, UINT64_MAX, &is_cut);
    REQUIRE(!cx->stopped, "the run goes on without a file that is too large");
    if (pd_reported(cx, PD_CODE_INCOMPLETE_SYMBOLS)) {
        REQUIRE(is_memory_short && !content.size, "only a file that is too large is left out");
        return;
    }
    REQUIRE(is_cut == (s->state == CUT), "a cut stream is told from a corrupt one");
    REQUIRE(s->state == WHOLE ? tw_same(content, s->plain)
            : s->state == CUT ? is_start_of(content, s->plain)
                              : !content.size,
            "a file gives what it holds, unless it is corrupt");
}

void fuzz_try_compressed(fuzz_case *c) {
    static const pd_codec codecs[] = {[FUZZ_GZIP] = PD_CODEC_GZIP,
                                      [FUZZ_ZLIB] = PD_CODEC_GZIP,
                                      [FUZZ_ZSTD] = PD_CODEC_ZSTD,
                                      [FUZZ_XZ] = PD_CODEC_XZ};
    struct stream s = {.state = c->condition == FUZZ_SOUND   ? WHOLE
                                : c->condition == FUZZ_LOSSY ? CUT
                                                             : SPOILT};
    c->condition = FUZZ_SOUND; /* so that no other harm is done */
    tw_buffer *plain = fuzz_buffer(c, false);
    for (size_t size = 1 + FUZZ_BELOW(c, LONGEST); plain->size < size;)
        tw_fill(plain, (uint8_t)tw_noise(&c->choices), 1 + tw_noise(&c->choices) % 32);
    fuzz_compression method = FUZZ_BELOW(c, TW_COUNT(codecs));
    tw_buffer *stored = fuzz_compress(c, plain, method);
    if (s.state == CUT)
        stored->size =
            PD_COMPRESSION_MAGIC + fuzz_cut(&c->choices, stored->size - PD_COMPRESSION_MAGIC);
    /* A zstd frame need not end in anything that is checked. */
    if (s.state == SPOILT && method == FUZZ_ZSTD) tw_print(stored, "no further frame");
    if (s.state == SPOILT) stored->data[stored->size - 1] ^= 1;
    s = (struct stream){codecs[method], tw_view(plain), tw_view(stored), s.state};

    bool is_file = method != FUZZ_ZLIB && FUZZ_ONE_IN(c, 2);
    bool is_memory_short = is_file && method == FUZZ_XZ && FUZZ_ONE_IN(c, 2);
    pd_options options = fuzz_options();
    options.no_fast_paths = FUZZ_ONE_IN(c, 2);
    if (is_memory_short) options.limits.max_memory = LEAST_MEMORY + fuzz_bits(c, 20);
    test_heap heap = {0};
    pd_memory memory = test_heap_memory(&heap);
    pd_context cx;
    pd_context_open(&cx, &memory, &options);
    if (is_file)
        try_file(&cx, &s, is_memory_short);
    else
        try_section(c, &cx, &s);
    pd_context_close(&cx);
}
