/* Any bytes as a list of symbols. By its start, that is a simpleperf recording, a jitdump, or text
 * that is tried both as kallsyms and as a perf map.
 *
 * fuzz: dict=recording max_len=4000 tiny=1 */
#include "harness/symbols/questions.h"
#include "symbols/jit/jit.h"
#include "symbols/unwind/row_cache.h"

#define KERNEL_START UINT64_C(0xffffffff81000000)
#define MODULE_START UINT64_C(0xffffffffc0001000)

enum { MOST_QUESTIONS = 32 };

static const pd_build_id ids[] = {{0}, {4, false, "seed"}, {5, false, "other"}};

/* About each address that starts a line. */
static void ask_about_lines(fuzz_lookup *l, pd_module_key key, pd_bytes text) {
    pd_module_symbols *module = fuzz_module(l, key);
    pd_cursor lines = pd_cursor_over(text, false);
    for (size_t i = 0; lines.left && i < MOST_QUESTIONS; i++) {
        pd_cursor line = pd_cursor_over(pd_take_until(&lines, '\n'), false);
        fuzz_require_symbol(l, module, pd_take_number(&line, 16) - i % 2, NULL, 0);
    }
}

static void ask_about_text(fuzz_lookup *l, const void *model) {
    static const char *const references[] = {"_text", "_stext", "other", ""};
    static const char *const modules[] = {"[snd_pcm]", "/lib/snd-pcm.ko.xz", "[absent]"};
    pd_bytes text = *(const pd_bytes *)model;
    tw_choices *choices = &l->choices;
    l->symbols->source.processor.is_x86 = tw_one_in(choices, 2);
    l->symbols->source.processor.may_be_cortex_a53 = tw_one_in(choices, 4);
    ask_about_lines(l, (pd_module_key){.kind = PD_MODULE_JIT, .pid = 1}, text);
    for (size_t kernels = (tw_below(choices, 3) + 1) % 3; kernels; kernels--) {
        pd_module_key key = {.kind = PD_MODULE_KERNEL, .build_id = TW_ANY(choices, ids)};
        key.reference = pd_string(TW_ANY(choices, references));
        key.address = tw_one_in(choices, 4) ? 0 : KERNEL_START;
        ask_about_lines(l, key, text);
    }
    pd_module_key key = {PD_MODULE_KERNEL_MODULE, .path = pd_string(TW_ANY(choices, modules))};
    key.address = MODULE_START + 4096 * (uint64_t)tw_below(choices, 4) - 8192;
    ask_about_lines(l, key, text);
}

/* About the first and the last byte of each piece of code, when it has just been put there. */
static void ask_about_jitdump(fuzz_lookup *l, const void *model) {
    (void)model;
    pd_module_key key = {PD_MODULE_JITDUMP, .path = pd_string("/jit-1.dump")};
    pd_module_symbols *module = fuzz_module(l, key);
    pd_jitdump *dump = module ? pd_jitdump_of(module) : NULL;
    for (size_t i = 0; dump && i < tw_least(2 * dump->changes.count, MOST_QUESTIONS); i++) {
        pd_jit_change change = PD_AT(&dump->changes, i / 2);
        uint64_t address = i % 2 ? change.code.end - 1 : change.code.start;
        const pd_map *code = pd_jitdump_code_at(dump, change.time, address);
        REQUIRE(change.time == UINT64_MAX || pd_jitdump_next_change(dump) > change.time,
                "all changes up to a time are made");
        if (!code) continue;
        uint64_t position = pd_map_position(code, address);
        pd_unwind_end why;
        fuzz_require_symbol(l, module, position, NULL, 0);
        fuzz_require_frames(l, module, position, NULL, 0);
        (void)pd_row_at(l->symbols, module, position, PD_EM_X86_64, &why);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    fuzz_case c = {input.choices, .condition = FUZZ_DAMAGED};
    if (pd_starts_with(input.bytes, "PERFILE2")) {
        fuzz_run_any_job(test_source_over(input.bytes), &c.choices, fuzz_stack_commands(), NULL);
    } else if (pd_starts_with(input.bytes, "JiTD") || pd_starts_with(input.bytes, "DTiJ")) {
        fuzz_offer(&c, PD_FILE_ELF, NULL, input.bytes);
        fuzz_ask(&c, ask_about_jitdump, NULL);
    } else {
        fuzz_offer(&c, PD_FILE_PERF_MAP, NULL, input.bytes);
        fuzz_file *kallsyms = fuzz_offer(&c, PD_FILE_KALLSYMS, NULL, input.bytes);
        kallsyms->hides_size = FUZZ_ONE_IN(&c, 2);
        kallsyms->build_id = FUZZ_ANY(&c, ids);
        fuzz_maybe_merge(&c);
        fuzz_ask(&c, ask_about_text, &input.bytes);
    }
    return 0;
}
