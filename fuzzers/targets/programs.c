/* A script for a program whose names are in one place only: a symbol table that may be compressed,
 * the dynamic segment, Go's tables or MiniDebugInfo. It may be compressed whole, or lie in an APK.
 * Unless the script also damages it, each function gets its own name, and nothing else gets one.
 *
 * fuzz: max_len=256 */
#include "harness/symbol_files.h"
#include "harness/symbol_generator.h"

struct subject {
    fuzz_program program;
    bool has_been_asked; /* only the first run is sure to have no fault */
};

static void require_name(pd_symbols *symbols, pd_module_symbols *module,
                         const fuzz_program *program, uint64_t offset) {
    const char name[] = {'f', (char)('0' + offset / FUZZ_FUNCTION_SIZE), 0};
    pd_symbol symbol;
    bool is_named = pd_symbol_at(symbols, module, program->position + offset, &symbol);
    REQUIRE(is_named == (offset < program->function_count * FUZZ_FUNCTION_SIZE),
            "functions have names, and nothing else has");
    REQUIRE(!is_named ||
                (pd_bytes_are(symbol.name, name) && symbol.offset == offset % FUZZ_FUNCTION_SIZE),
            "a function has its own name");
}

static uint64_t ask(pd_symbols *symbols, tw_choices choices, void *context) {
    static const uint8_t stack[32] = {0};
    struct subject *subject = context;
    const fuzz_program *program = &subject->program;
    bool is_sound = !program->is_damaged && !subject->has_been_asked;
    subject->has_been_asked = true;
    pd_module_symbols *module =
        pd_module_symbols_for(symbols, &(pd_module_key){.path = pd_string("/app")});
    if (!module) return 0;
    (void)fuzz_look_up(symbols, module, 0);
    for (size_t i = 0; i <= program->function_count; i++)
        for (uint64_t offset = i * FUZZ_FUNCTION_SIZE - 1, n = 0; n < 2; offset++, n++) {
            (void)fuzz_look_up(symbols, module, program->position + offset);
            if (is_sound) require_name(symbols, module, program, offset);
        }
    (void)fuzz_look_up(symbols, module, program->file.size);
    REQUIRE(!is_sound || !pd_module_is_stripped(module) || program->only_exports,
            "a file with all its names is not called stripped");
    bool is_32_bit = tw_one_in(&choices, 2);
    return fuzz_unwind(symbols, module, PD_ARCHITECTURE_X86_64, is_32_bit, program->position,
                       pd_bytes_at(stack, sizeof stack), choices);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < FUZZ_SHORTEST_SCRIPT) return 0;
    tw_choices choices = fuzz_script(data, size);
    struct subject subject = {.program = fuzz_generate_program(&choices)};
    pd_bytes file = tw_view(&subject.program.file);
    fuzz_query_symbols(&(fuzz_symbol_files){.files = &file, .file_count = 1}, &choices, ask,
                       &subject);
    tw_release(&subject.program.file);
    return 0;
}
