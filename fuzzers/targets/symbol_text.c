/* Text as kallsyms and as perf-PID.map, asked about each address that starts one of its lines.
 *
 * fuzz: max_len=2000 */
#include "common/cursor.h"
#include "harness/symbol_files.h"

#define KERNEL_START UINT64_C(0xffffffff81000000)
#define MODULE_START UINT64_C(0xffffffffc0001000)

static const pd_build_id ids[] = {{0}, {4, false, "seed"}, {5, false, "other"}};

static void ask_about(pd_symbols *symbols, pd_module_key key, pd_bytes text) {
    pd_module_symbols *module = pd_module_symbols_for(symbols, &key);
    for (pd_cursor lines = pd_cursor_over(text, false); lines.left;) {
        pd_cursor line = pd_cursor_over(pd_take_until(&lines, '\n'), false);
        uint64_t address = pd_take_number(&line, 16);
        (void)fuzz_look_up(symbols, module, address);
        (void)fuzz_look_up(symbols, module, address - 1);
    }
}

static uint64_t ask(pd_symbols *symbols, tw_choices choices, void *context) {
    static const char *const references[] = {"_text", "_stext", "other", ""};
    static const char *const modules[] = {"[snd_pcm]", "/lib/snd-pcm.ko.xz", "[absent]"};
    pd_bytes text = *(const pd_bytes *)context;
    ask_about(symbols, (pd_module_key){.kind = PD_MODULE_JIT, .pid = 1}, text);
    for (size_t kernels = (tw_below(&choices, 3) + 1) % 3; kernels; kernels--) {
        pd_module_key key = {.kind = PD_MODULE_KERNEL, .build_id = TW_ANY(&choices, ids)};
        key.reference = pd_string(TW_ANY(&choices, references));
        key.address = tw_one_in(&choices, 4) ? 0 : KERNEL_START;
        ask_about(symbols, key, text);
    }
    pd_module_key key = {.kind = PD_MODULE_KERNEL_MODULE,
                         .path = pd_string(TW_ANY(&choices, modules))};
    key.address = MODULE_START + 4096 * tw_below(&choices, 2);
    ask_about(symbols, key, text);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    fuzz_symbol_files offered = {.files = &input.bytes,
                                 .file_count = !tw_one_in(&input.choices, 16)};
    offered.hides_size = tw_one_in(&input.choices, 2);
    offered.build_id = TW_ANY(&input.choices, ids);
    fuzz_query_symbols(&offered, &input.choices, ask, &input.bytes);
    return 0;
}
