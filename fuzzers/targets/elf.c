/* Any bytes as ELF files: a program, vmlinux or a kernel module, and each file that one refers to.
 * The input's parts are the candidates. Names, lines and call frames are asked for all through the
 * first.
 *
 * fuzz: max_len=16000 */
#include "base/hash.h"
#include "harness/symbols/questions.h"
#include "symbols/state.h"
#include "symbols/unwind/unwind.h"

enum { POSITIONS = 48, STACK_ADDRESS = 0x10000, MOST_FRAMES = 6 };

/* An address's second byte from the top chooses what is mapped there. */
static pd_module_symbols *locate(void *context, uint64_t address, uint64_t *position) {
    pd_module_symbols **modules = context;
    *position = (uint32_t)address;
    return modules[address >> 48 & 3];
}

static pd_registers any_registers(tw_choices *choices, tw_buffer *values, uint16_t machine,
                                  uint64_t pc) {
    bool is_aarch64 = machine == PD_EM_AARCH64;
    pd_registers registers = {.abi = machine == PD_EM_386 ? 1 : 2,
                              .mask = is_aarch64 ? 0x1ffffffff : 0xff0fff};
    if (tw_one_in(choices, 16)) registers.abi = tw_below(choices, 3);
    if (tw_one_in(choices, 8)) registers.mask ^= UINT64_C(1) << tw_below(choices, 34);
    uint64_t frame_pointer = STACK_ADDRESS + 8 * tw_below(choices, 8);
    uint64_t link = pc - 4 * tw_below(choices, 8);
    for (unsigned number = 0; number < 34; number++)
        if (registers.mask >> number & 1)
            tw_uint(values, 8,
                    number == (is_aarch64 ? 32 : 8)   ? pc
                    : number == (is_aarch64 ? 31 : 7) ? STACK_ADDRESS
                    : number == 30                    ? link
                                                      : frame_pointer);
    registers.values = (pd_words){values->data, values->size / 8, false};
    return registers;
}

static void unwind(fuzz_lookup *l, pd_module_symbols *module, uint16_t machine, uint64_t pc) {
    static const uint8_t stack[64] = {[0] = 0x41, [1] = 2, [8] = 0x61, [9] = 2, [22] = 1};
    pd_module_symbols *modules[4] = {
        module, pd_module_symbols_for(l->symbols, &(pd_module_key){.kind = PD_MODULE_VDSO}),
        pd_module_symbols_for(l->symbols, &(pd_module_key){.kind = PD_MODULE_JIT})};
    tw_buffer values = {0};
    pd_registers registers = any_registers(&l->choices, &values, machine, pc);
    pd_architecture architecture =
        tw_one_in(&l->choices, 4) ? tw_below(&l->choices, PD_ARCHITECTURE_OTHER + 1) : 0;
    pd_unwound_frame frames[MOST_FRAMES];
    pd_unwind_request request = {architecture, &registers, {stack, sizeof stack}, locate, modules,
                                 frames,       MOST_FRAMES};
    size_t count;
    pd_unwind_end end = pd_unwind(l->symbols, &request, &count);
    tw_release(&values);
    REQUIRE(*pd_unwind_end_name(end), "a stack ends for a known reason");
    REQUIRE(count <= MOST_FRAMES && (count > 0) == (end != PD_UNWIND_UNSUPPORTED),
            "a stack has its first frame");
    REQUIRE(end != PD_UNWIND_TOO_DEEP || count == MOST_FRAMES, "a stack that is too deep is full");
    for (size_t i = 0; i < count; i++) l->digest = pd_hash_pair(l->digest, frames[i].address, end);
    uint64_t link = UINT64_MAX;
    if (pd_returns_by_link_register(l->symbols, module, pc, &link))
        REQUIRE(link == UINT64_MAX || link == UINT64_MAX >> 16, "only a signature is taken off");
}

static void ask_about(fuzz_lookup *l, pd_module_key key, size_t size) {
    pd_module_symbols *module = fuzz_module(l, key);
    if (!module) return;
    const pd_object *object = ((const pd_module_data *)module)->object;
    /* The code of the seeds starts at their entry point. */
    uint64_t code = object ? pd_elf_range_from(&object->layout, object->layout.entry).start : 0;
    for (size_t i = 0; i < POSITIONS; i++) {
        uint64_t near_code = key.address + code + 6 * i + tw_below(&l->choices, 6);
        fuzz_require_frames(l, module, near_code, NULL, 0);
        fuzz_require_symbol(l, module, near_code, NULL, 0);
        fuzz_require_symbol(l, module, key.address + size * i / POSITIONS, NULL, 0);
        if (object && i % 4 == 0)
            unwind(l, module, object->layout.machine, i % 8 ? near_code : size * i / POSITIONS);
    }
}

static void ask(fuzz_lookup *l, const void *model) {
    static const char long_path[PD_MAX_PATH];
    static const pd_build_id ids[] = {{4, false, "seed"}, {20, true, "seed"}, {5, false, "other"}};
    const test_source *source = model;
    pd_module_key key = {.path = pd_string("/app")};
    if (tw_one_in(&l->choices, 4)) key.build_id = TW_ANY(&l->choices, ids);
    if (tw_one_in(&l->choices, 16)) key.path = pd_bytes_at(long_path, sizeof long_path);
    if (tw_one_in(&l->choices, 4)) {
        key.kind = tw_one_in(&l->choices, 2) ? PD_MODULE_KERNEL : PD_MODULE_KERNEL_MODULE;
        key.reference = pd_string("_text");
        key.address = UINT64_C(0xffffffff81000000);
        l->symbols->source.processor.may_be_cortex_a53 = tw_one_in(&l->choices, 4);
    }
    ask_about(l, key, source->parts[0].size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    test_source source = fuzz_directory(input.bytes);
    fuzz_case c = {input.choices, .condition = FUZZ_DAMAGED};
    for (size_t i = 0; i < source.part_count; i++)
        fuzz_offer(&c, PD_FILE_ELF, NULL, source.parts[i]);
    fuzz_maybe_merge(&c);
    fuzz_ask(&c, ask, &source);
    return 0;
}
