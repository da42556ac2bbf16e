/* What is required of a name, and of the frames at a position. */
#include "base/hash.h"
#include "base/problems.h"
#include "harness/symbols/questions.h"

static bool has_files(const pd_module_symbols *module) {
    return module->state == PD_MODULE_UNVERIFIED || module->state == PD_MODULE_VERIFIED ||
           module->state == PD_MODULE_EMBEDDED;
}

static void digest_text(fuzz_lookup *l, pd_bytes text) {
    REQUIRE(!text.size || !memchr(text.data, 0, text.size), "a name or a path is text");
    l->digest = pd_hash_pair(l->digest, text.size ? pd_hash_bytes(0, text) : 0, 0);
}

static void require_text(pd_bytes text, const char *expected, const char *property) {
    if (!pd_bytes_are(text, expected))
        (void)fprintf(stderr, "expected \"%s\", got \"%.*s\"\n", expected, PD_TEXT(text));
    REQUIRE(pd_bytes_are(text, expected), property);
}

/* A module with no file at all is reported by those who use the symbols stage. */
static void note_loss(fuzz_lookup *l, const pd_module_symbols *module, const char *property) {
    REQUIRE(fuzz_condition_of(l) != FUZZ_SOUND, property);
    l->has_loss |= has_files(module);
}

pd_module_symbols *fuzz_module(fuzz_lookup *l, pd_module_key key) {
    pd_module_symbols *module = pd_module_symbols_for(l->symbols, &key);
    if (!module) return NULL;
    REQUIRE(*pd_module_state_name(pd_module_symbols_search(l->symbols, module)),
            "a state has a name");
    REQUIRE(pd_module_symbols_for(l->symbols, &key) == module || l->cx->stopped,
            "a key keeps its module");
    return module;
}

void fuzz_require_state(fuzz_lookup *l, const pd_module_symbols *module, pd_module_state state) {
    if (!module || fuzz_condition_of(l) != FUZZ_SOUND) return;
    require_text(pd_string(pd_module_state_name(module->state)), pd_module_state_name(state),
                 "a module's state says how its files were matched");
    REQUIRE(state != PD_MODULE_MISMATCH || pd_reported(l->cx, PD_CODE_BUILD_ID_MISMATCH),
            "a file of another build is reported");
}

/* `found` is the position's symbol, or NULL. */
static void require_same_within_margins(fuzz_lookup *l, pd_module_symbols *module,
                                        uint64_t position, const pd_symbol *found) {
    if (module->state == PD_MODULE_EMBEDDED) return;
    pd_margins margins = pd_symbol_margins(module, position);
    const uint64_t steps[] = {0 - margins.before, 0 - margins.before / 2, margins.after / 2,
                              margins.after};
    for (size_t i = 0; i < PD_COUNT_OF(steps); i++) {
        pd_symbol near;
        bool is_same = pd_symbol_at(l->symbols, module, position + steps[i], &near)
                           ? found && near.offset == found->offset + steps[i] &&
                                 pd_bytes_equal(near.name, found->name)
                           : !found;
        REQUIRE(is_same || l->cx->stopped, "a position's margins have its symbol");
    }
}

void fuzz_require_symbol(fuzz_lookup *l, pd_module_symbols *module, uint64_t position,
                         const fuzz_symbol *expected, uint64_t address) {
    pd_symbol found, again;
    if (!module) return;
    bool is_found = pd_symbol_at(l->symbols, module, position, &found);
    require_same_within_margins(l, module, position, is_found ? &found : NULL);
    if (!is_found) {
        if (expected) note_loss(l, module, "a function has a name");
        return;
    }
    REQUIRE(has_files(module), "a refused or missing file gives no name");
    REQUIRE(found.name.size, "a name is not empty");
    digest_text(l, found.name);
    digest_text(l, found.mangled_name);
    REQUIRE((pd_symbol_at(l->symbols, module, position, &again) && found.offset == again.offset &&
             pd_bytes_equal(found.name, again.name)) ||
                l->cx->stopped,
            "a position keeps its name");
    if (fuzz_condition_of(l) == FUZZ_DAMAGED) return;
    require_text(found.name, expected ? expected->name : "", "a function has its own name");
    REQUIRE(expected && found.offset == address - expected->start,
            "an offset counts from its function's start");
    require_text(found.mangled_name,
                 expected->mangled_name ? expected->mangled_name : expected->name,
                 "a function keeps the name that its file gives it");
}

void fuzz_require_named(fuzz_lookup *l, pd_module_symbols *module, uint64_t position) {
    pd_symbol found;
    if (l->has_fault || fuzz_condition_of(l) == FUZZ_DAMAGED) return;
    REQUIRE(pd_symbol_at(l->symbols, module, position, &found), "what is not lost is used");
}

static void require_sound_frames(fuzz_lookup *l, const pd_source_frames *frames) {
    REQUIRE(frames->count <= PD_MAX_INLINE_DEPTH + 1, "a chain of inlined calls has a bound");
    for (size_t i = 0; i < frames->count; i++) {
        pd_source_frame frame = PD_AT(frames, i);
        REQUIRE(l->wants_lines || (!frame.line && !frame.file.size), "lines come only on request");
        l->digest = pd_hash_pair(l->digest, frame.function, frame.line);
        digest_text(l, frame.file);
        if (frame.function == PD_NONE) continue;
        const pd_source_function *function = pd_source_function_of(l->symbols, frame.function);
        REQUIRE(function->name.size || l->cx->stopped, "a known function has a name");
        digest_text(l, function->name);
        digest_text(l, function->mangled_name);
        digest_text(l, function->file);
    }
}

/* A path whose directories lay in a lost section keeps the rest. */
static void require_path(fuzz_lookup *l, const pd_module_symbols *module, pd_bytes path,
                         const char *expected) {
    const char *name = strrchr(expected, '/');
    if (pd_bytes_are(path, expected)) return;
    if (l->condition == FUZZ_SOUND || (path.size && name && !pd_ends_with(path, name + 1)))
        require_text(path, expected, "code has its own source file");
    note_loss(l, module, "code has a source file");
}

static void require_identity(fuzz_lookup *l, uint32_t identity, size_t number) {
    for (size_t i = 0; i < FUZZ_MOST_FUNCTIONS && !l->identities[number]; i++)
        REQUIRE(l->identities[i] != identity + 1, "two functions stay apart");
    if (!l->identities[number]) l->identities[number] = identity + 1;
    REQUIRE(l->identities[number] == identity + 1, "the copies of a function are one");
}

static void require_function(fuzz_lookup *l, const pd_module_symbols *module, uint32_t identity,
                             const fuzz_function *expected) {
    if (identity == PD_NONE) {
        if (expected) note_loss(l, module, "a frame has a function");
        return;
    }
    REQUIRE(expected, "no function is made up");
    /* Where some strings or symbols are lost, a name is put together from the others. */
    if (fuzz_warns_of_loss(l)) return;
    const pd_source_function *function = pd_source_function_of(l->symbols, identity);
    require_text(function->name, expected->name, "a frame has its own function");
    require_text(function->mangled_name, expected->mangled_name, "a function keeps its raw name");
    if (l->condition == FUZZ_SOUND) require_identity(l, identity, expected->number);
    if (!l->wants_lines) return;
    REQUIRE(function->line == expected->line, "a function has the line of its definition");
    if (expected->file) require_path(l, module, function->file, expected->file);
}

void fuzz_require_frames(fuzz_lookup *l, pd_module_symbols *module, uint64_t position,
                         const fuzz_frame *expected, size_t count) {
    if (!module) return;
    const pd_source_frames *frames = pd_source_frames_at(l->symbols, module, position);
    require_sound_frames(l, frames);
    if (fuzz_condition_of(l) == FUZZ_DAMAGED) return;
    if (count && !expected->function && !l->wants_lines) count = 0;
    if (frames->count != count) {
        REQUIRE(frames->count < count, "no frame is made up");
        note_loss(l, module, "every inlined call has a frame");
        REQUIRE(!frames->count || (frames->count == 1 && PD_AT(frames, 0).function == PD_NONE),
                "without all its frames, a position has at most a line");
    }
    for (size_t i = 0; i < frames->count; i++) {
        pd_source_frame frame = PD_AT(frames, i);
        require_function(l, module, frame.function, expected[i].function);
        if (!l->wants_lines) continue;
        REQUIRE(frame.line == expected[i].line || !frame.line, "code has its own line");
        if (frame.line != expected[i].line) note_loss(l, module, "code has a line");
        require_path(l, module, frame.file, expected[i].file);
    }
}
