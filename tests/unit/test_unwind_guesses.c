/* Unwinding where a file has no rules: by frame pointers, through stubs and out of the vdso. */
#include "support/fixtures/symbol_rig.h"
#include "support/unit.h"
#include "symbols/unwind/unwind.h"

enum { APP = 0x1000, VDSO = 0x8000, JIT = 0x9000, STACK = 0x70000, INTO_JIT = JIT + 0x101 };
enum { X86_IP = 1 << 8, X86_BP_SP_IP = 7 << 6, ABI_32 = 1, ABI_64 = 2 };
#define AARCH64_FP_LR_SP_PC (UINT64_C(15) << 29)

static pd_module_symbols *locate(void *context, uint64_t address, uint64_t *position) {
    pd_module_key key = {.path = pd_string("/bin/app")};
    *position = address % 0x1000;
    switch (address - *position) {
    case APP: break;
    case VDSO: key.kind = PD_MODULE_VDSO; break;
    case JIT: key.kind = PD_MODULE_JIT; break;
    default: return NULL;
    }
    return pd_module_symbols_for(((test_rig *)context)->symbols, &key);
}

/* Gives the number of frames, and uses up `app`. */
static size_t unwind(tw_elf app, uint64_t mask, tw_words values, tw_words stack) {
    test_rig *rig = test_rig_new();
    pd_registers registers = {.abi = app.machine == EM_386 ? ABI_32 : ABI_64, .mask = mask};
    tw_buffer bytes = {0};
    tw_put_words(&bytes, values);
    registers.values = (pd_words){test_rig_keep(rig, &bytes).data, values.count, false};
    tw_put_words(&bytes, stack);
    pd_unwound_frame frames[8];
    pd_unwind_request request = {app.machine == EM_AARCH64 ? PD_ARCHITECTURE_AARCH64
                                                           : PD_ARCHITECTURE_X86_64,
                                 &registers,
                                 test_rig_keep(rig, &bytes),
                                 locate,
                                 rig,
                                 frames,
                                 TW_COUNT(frames)};
    test_rig_module(rig, "/bin/app", test_rig_finish(rig, &app));
    size_t count;
    (void)pd_unwind(rig->symbols, &request, &count);
    test_rig_free(rig);
    return count;
}

static size_t follow(uint64_t frame_pointer, tw_words stack) {
    return unwind(tw_elf_new(EM_X86_64), X86_BP_SP_IP, TW_WORDS(frame_pointer, STACK, JIT), stack);
}

TEST(a_frame_record_must_be_aligned_and_lead_into_code) {
    assert_int_equal(follow(STACK, TW_WORDS(0, INTO_JIT)), 2);
    assert_int_equal(follow(STACK + 1, TW_WORDS(0, INTO_JIT << 8, 0)), 1);
    assert_int_equal(follow(STACK, TW_WORDS(0, 0x5001)), 1);
}

TEST(nothing_is_unwound_without_a_stack_pointer) {
    assert_int_equal(unwind(tw_elf_new(EM_X86_64), X86_IP, TW_WORDS(JIT), TW_WORDS(0)), 0);
}

TEST(an_i386_stub_returns_to_the_top_of_the_stack) {
    tw_elf app = tw_elf_new(EM_386);
    tw_elf_loaded_section(&app, ".plt.sec", TW_PLT, TW_BYTES("any stub"));
    assert_int_equal(
        unwind(app, X86_BP_SP_IP, TW_WORDS(0, STACK, APP + TW_PLT), TW_WORDS(INTO_JIT)), 2);
}

/* Within the trampoline, the link register is no way out, and this stack has no signal frame. */
TEST(the_aarch64_signal_trampoline_has_two_instructions) {
    for (uint64_t distance = 8; distance <= 12; distance += 4)
        assert_int_equal(unwind(tw_elf_new(EM_AARCH64), AARCH64_FP_LR_SP_PC,
                                TW_WORDS(0, VDSO + 0x100, STACK, VDSO + 0x100 + distance),
                                TW_WORDS(0)),
                         distance == 8 ? 1 : 2);
}

TEST(the_frame_pointer_does_not_stand_in_for_a_bad_rule) {
    tw_elf app = tw_elf_new(EM_AARCH64);
    /* The CFA's expression is malformed, and x29 is saved 16 bytes below it. */
    tw_elf_frame(&app, TW_UDATA4, TW_TEXT, 16, TW_BYTES("\x0f\x01\xff\x9d\x02"));
    assert_int_equal(unwind(app, AARCH64_FP_LR_SP_PC,
                            TW_WORDS(STACK, INTO_JIT, STACK, APP + TW_TEXT), TW_WORDS(0, 0)),
                     1);
}

TEST(the_link_register_holds_until_it_is_saved) {
    test_rig *rig = test_rig_new();
    tw_elf app = tw_elf_new(EM_AARCH64);
    tw_elf_frame(&app, TW_UDATA4, TW_TEXT, 16, TW_BYTES("\x44\x9e\x01"));
    pd_module_symbols *module = test_rig_module(rig, "/bin/app", test_rig_finish(rig, &app));
    uint64_t link = 0;
    assert_true(pd_returns_by_link_register(rig->symbols, module, TW_TEXT + 3, &link));
    assert_false(pd_returns_by_link_register(rig->symbols, module, TW_TEXT + 4, &link));
    test_rig_free(rig);
}

static tw_elf with_plt(uint16_t machine) {
    static const uint8_t stubs[64];
    tw_elf app = tw_elf_new(machine);
    tw_elf_loaded_section(&app, ".plt", TW_PLT, (pd_bytes){stubs, sizeof stubs});
    return app;
}

TEST(a_lazy_stub_leaves_the_stack_alone_until_it_goes_to_the_resolver) {
    for (uint64_t offset = 15; offset <= 27; offset++)
        assert_int_equal(unwind(with_plt(EM_X86_64), X86_BP_SP_IP,
                                TW_WORDS(0, STACK, APP + TW_PLT + offset), TW_WORDS(INTO_JIT)),
                         offset >= 16 && offset < 27 ? 2 : 1);
    for (uint64_t offset = 28; offset <= 32; offset += 4)
        assert_int_equal(unwind(with_plt(EM_AARCH64), AARCH64_FP_LR_SP_PC,
                                TW_WORDS(0, INTO_JIT, STACK, APP + TW_PLT + offset), TW_WORDS(0)),
                         offset < 32 ? 1 : 2);
}

TEST(the_register_after_r15_is_not_the_program_counter) {
    assert_int_equal(unwind(tw_elf_new(EM_X86_64), X86_BP_SP_IP | 1 << 24,
                            TW_WORDS(STACK, STACK, JIT, 0x5001), TW_WORDS(0, INTO_JIT)),
                     2);
}
