/* ELF files as a program, its debug file, vmlinux and a kernel module: names, PLT stubs and call
 * frames all through them. The input's parts are the candidates, unless it is a script for the
 * generator.
 *
 * fuzz: max_len=12000 */
#include "harness/symbol_files.h"
#include "harness/symbol_generator.h"

enum { POSITIONS = 256 };

static uint64_t ask_about(pd_symbols *symbols, pd_module_key key, size_t size, tw_choices choices) {
    static const uint8_t stack[64] = {[0] = 0x41, [1] = 2, [8] = 0x61, [9] = 2};
    pd_module_symbols *module = pd_module_symbols_for(symbols, &key);
    if (!module) return 0;
    uint64_t digest = 0;
    REQUIRE(*pd_module_state_name(pd_module_symbols_search(symbols, module)), "a state has a name");
    for (uint64_t offset = 0; offset < size; offset += size / POSITIONS + 1) {
        (void)fuzz_look_up(symbols, module, key.address + offset);
        if (key.kind != PD_MODULE_FILE || offset % 3) continue;
        digest += fuzz_unwind(symbols, module,
                              offset % 2 ? PD_ARCHITECTURE_X86_64 : PD_ARCHITECTURE_AARCH64,
                              offset % 4 == 3, offset, pd_bytes_at(stack, sizeof stack), choices);
    }
    return digest;
}

static uint64_t ask(pd_symbols *symbols, tw_choices choices, void *context) {
    static const char long_path[PD_MAX_PATH];
    static const pd_build_id ids[] = {
        {0}, {4, false, "seed"}, {20, true, "seed"}, {5, false, "other"}};
    const test_source *source = context;
    pd_module_key key = {.path = pd_string("/app"), .build_id = TW_ANY(&choices, ids)};
    key.kind = tw_one_in(&choices, 4) ? PD_MODULE_KERNEL + tw_below(&choices, 2) : PD_MODULE_FILE;
    if (key.kind != PD_MODULE_FILE) {
        key.reference = pd_string("_text");
        key.address = UINT64_C(0xffffffff81000000);
    }
    uint64_t digest = ask_about(symbols, key, source->parts[0].size, choices);
    key.path = pd_bytes_at(long_path, sizeof long_path);
    return digest + ask_about(symbols, key, 1, choices);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    test_source source = fuzz_directory(input.bytes);
    tw_buffer generated = {0};
    if (fuzz_take_script(input.bytes, &input.choices)) {
        fuzz_generate_elf(&input.choices, &generated);
        source = test_source_over(tw_view(&generated));
    }
    fuzz_query_symbols(&(fuzz_symbol_files){.files = source.parts, .file_count = source.part_count},
                       &input.choices, ask, &source);
    tw_release(&generated);
    return 0;
}
