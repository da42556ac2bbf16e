/* Inlined functions and lines, from DWARF or from Go's tables. The input's parts are the candidates
 * for a program and for each file that it refers to: a .dwo, a .dwp or dwz's supplement.
 *
 * fuzz: max_len=16000 */
#include "base/hash.h"
#include "harness/symbol_files.h"
#include "symbols/state.h"

enum { POSITIONS = 96, STRIDE = 3 };

static uint64_t digest_text(uint64_t digest, pd_bytes text) {
    REQUIRE(!text.size || !memchr(text.data, 0, text.size), "a name or a path is text");
    return pd_hash_pair(digest, text.size ? pd_hash_bytes(0, text) : 0, 0);
}

static uint64_t digest_frames(pd_symbols *symbols, pd_module_symbols *module, uint64_t position,
                              bool wants_lines) {
    const pd_source_frames *frames = pd_source_frames_at(symbols, module, position);
    REQUIRE(frames->count <= PD_MAX_INLINE_DEPTH + 1, "a chain of inlined calls has a bound");
    uint64_t digest = frames->count;
    for (size_t i = 0; i < frames->count; i++) {
        pd_source_frame frame = PD_AT(frames, i);
        REQUIRE(wants_lines || (!frame.line && !frame.file.size), "lines come only on request");
        digest = digest_text(pd_hash_pair(digest, frame.function, frame.line), frame.file);
        if (frame.function == PD_NONE) continue;
        pd_bytes name = pd_source_function_of(symbols, frame.function)->name;
        REQUIRE(name.size || symbols->source.cx->stopped, "a known function has a name");
        digest = digest_text(digest, name);
    }
    return digest;
}

/* The code of the seeds starts at their entry point. */
static uint64_t start_of_code(const pd_module_symbols *module) {
    const pd_object *object = ((const pd_module_data *)module)->object;
    return object ? pd_elf_range_from(&object->layout, object->layout.entry).start : 0;
}

static uint64_t ask(pd_symbols *symbols, tw_choices choices, void *context) {
    (void)context;
    bool wants_lines = tw_below(&choices, 4) != 3;
    if (wants_lines) pd_symbols_want_lines(symbols);
    pd_module_symbols *module =
        pd_module_symbols_for(symbols, &(pd_module_key){.path = pd_string("/app")});
    if (!module) return 0;
    (void)pd_module_symbols_search(symbols, module);
    uint64_t digest = 0;
    for (uint64_t i = 0; i < POSITIONS; i++) {
        uint64_t position = start_of_code(module) + i * STRIDE;
        uint64_t first = digest_frames(symbols, module, position, wants_lines);
        REQUIRE(first == digest_frames(symbols, module, position, wants_lines) ||
                    symbols->source.cx->stopped ||
                    pd_reported(symbols->source.cx, PD_CODE_MISSING_DEBUG_INFO),
                "a position keeps its frames, unless they are given up");
        digest = pd_hash_pair(digest, first, 0);
    }
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    test_source source = fuzz_directory(input.bytes);
    fuzz_query_symbols(&(fuzz_symbol_files){.files = source.parts, .file_count = source.part_count},
                       &input.choices, ask, NULL);
    return 0;
}
