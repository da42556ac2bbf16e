/* What each kind of call-frame rule makes of a stack. The expected values follow from the DWARF
 * standard and the processors' numbering of registers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/fixtures/fixture.h"
#include "support/host/memory_files.h"
#include "support/unit.h"
#include "support/writer/writer_elf.h"

/* Places in /bin/app, which is mapped at APP. OUTER has no caller. */
enum { APP = 0x1000, LEAF = 0x440, MIDDLE = 0x600, OUTER = 0x700, ENTRY = 0x800, SIZE = 0x90 };
enum { STACK = 0x70000, TO_MIDDLE = APP + MIDDLE + 1, TO_OUTER = APP + OUTER + 1 };

struct scene {
    tw_elf elf;
    uint64_t pc;   /* 0 stands for the start of LEAF */
    uint64_t vdso; /* if not 0, the same file is mapped there as the vdso */
    tw_words stack;
};

static struct scene scene_on(uint16_t machine, tw_words stack) {
    struct scene scene = {.elf = tw_elf_new(machine), .stack = stack};
    scene.elf.entry = ENTRY;
    tw_elf_frame(&scene.elf, TW_UDATA4, OUTER, SIZE,
                 machine == EM_AARCH64 ? TW_BYTES("\x07\x1e") : TW_BYTES("\x07\x10"));
    return scene;
}

/* Each register but the stack pointer and program counter holds 0x100 plus its DWARF number. */
static tw_recording *record(const struct scene *scene) {
    uint64_t pc = scene->pc ? scene->pc : APP + LEAF;
    const uint64_t x86_64[] = {0x100, 0x103, 0x102, 0x101, 0x104, 0x105, 0x106, STACK, pc,   0, 0,
                               0,     0x108, 0x109, 0x10a, 0x10b, 0x10c, 0x10d, 0x10e, 0x10f};
    uint64_t aarch64[33] = {[31] = STACK, pc};
    for (uint64_t i = 0; i < 31; i++) aarch64[i] = 0x100 + i;
    bool is_aarch64 = scene->elf.machine == EM_AARCH64;
    tw_words registers = is_aarch64 ? (tw_words){aarch64, 33} : (tw_words){x86_64, 20};

    tw_recording *r = tw_new(false);
    if (is_aarch64) tw_str(tw_feature(r, PD_FEATURE_ARCH), "aarch64");
    tw_add_event(
        r, "cycles",
        &(pd_attr){.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_REGS_USER | PD_SAMPLE_STACK_USER,
                   .sample_regs_user = is_aarch64 ? 0x1ffffffff : 0xff0fff});
    fixture_add_process(r);
    if (scene->vdso) tw_mmap(r, FIXTURE_PID, scene->vdso, 0x1000, 0, "[vdso]");
    tw_buffer stack = {0};
    tw_put_words(&stack, scene->stack);
    fixture_sample(
        r, (tw_sample){.ip = pc, .user_registers = {2, registers}, .user_stack = tw_view(&stack)});
    tw_release(&stack);
    return r;
}

/* The positions of the frames, innermost first, and then why the stack ends. */
static void describe(test_result *result, char *text, size_t space) {
    size_t used = 0;
    for (const char *at = test_output(result); (at = strchr(at, '\t')); at++) {
        unsigned long long position = strtoull(at, NULL, 16);
        if (position != UINT64_MAX)
            used += (size_t)snprintf(text + used, space - used, "%llx ", position);
        assert_true(used < space);
    }
    const pd_problem *problem = test_problem(result, "truncated-stacks");
    const char *end = problem ? strrchr(problem->message, ':') + 2 : "complete";
    (void)snprintf(text + used, space - used, "%.*s", (int)strcspn(end, " "), end);
}

/* Uses the scene up. */
static void expect_stack(struct scene *scene, const char *expected) {
    tw_recording *r = record(scene);
    test_files files = {.files = {{PD_FILE_ELF, "/bin/app", tw_elf_finish(&scene->elf, r)}}};
    files.files[1] = (test_file){PD_FILE_ELF, "[vdso]", files.files[0].bytes};
    for (int plain = 0; plain < 2; plain++) {
        pd_job job = {.command = PD_COMMAND_SCRIPT, .options.no_fast_paths = plain};
        test_result result = test_run_with_files(r, job, &files);
        char found[200];
        describe(&result, found, sizeof found);
        assert_string_equal(found, expected);
        test_result_free(&result);
    }
    tw_free(r);
}

static void expect_rules(pd_bytes leaf, pd_bytes middle, tw_words stack, const char *expected) {
    struct scene scene = scene_on(EM_X86_64, stack);
    tw_elf_frame(&scene.elf, TW_UDATA4, LEAF, SIZE, leaf);
    tw_elf_frame(&scene.elf, TW_UDATA4, MIDDLE, SIZE, middle);
    expect_stack(&scene, expected);
}

#define EXPECT_RULES(leaf, middle, stack, expected)                                                \
    expect_rules(TW_BYTES(leaf), TW_BYTES(middle), stack, expected)

/* The expression, plus 2 MiB, gives the return address, so its value shows as an unmapped frame. */
static void expect_expression(uint16_t machine, pd_bytes code, const uint64_t *value) {
    tw_buffer rule = {0};
    TW_PUT(&rule, "11", 0x16, machine == EM_AARCH64 ? 30 : 16);
    tw_uleb128(&rule, code.size + 5);
    tw_append(&rule, code.data, code.size);
    tw_append(&rule, "\x23\x80\x80\x80\x01", 5);
    struct scene scene = scene_on(machine, TW_WORDS(11, 22));
    tw_elf_frame(&scene.elf, TW_UDATA4, LEAF, SIZE, tw_view(&rule));
    char expected[64] = "440 bad-rule";
    if (value)
        (void)snprintf(expected, sizeof expected, "440 %llx unmapped",
                       (unsigned long long)(*value + (2 << 20) - 1));
    expect_stack(&scene, expected);
    tw_release(&rule);
}

#define GIVES(code, value) expect_expression(EM_X86_64, TW_BYTES(code), &(uint64_t){value})
#define FAILS(code) expect_expression(EM_X86_64, TW_BYTES(code), NULL)

TEST(constants_have_their_width_and_sign) {
    for (uint8_t number = 0; number < 32; number++)
        expect_expression(EM_X86_64, (pd_bytes){&(uint8_t){0x30 + number}, 1}, &(uint64_t){number});
    GIVES("\x08\xfe", 0xfe);
    GIVES("\x09\xfe", -2);
    GIVES("\x0a\xfe\xff", 0xfffe);
    GIVES("\x0b\xfe\xff", -2);
    GIVES("\x0c\xfe\xff\xff\xff", 0xfffffffe);
    GIVES("\x0d\xfe\xff\xff\xff", -2);
    GIVES("\x0e\1\2\3\4\5\6\7\x08", 0x0807060504030201);
    GIVES("\x0f\xfe\xff\xff\xff\xff\xff\xff\xff", -2);
    GIVES("\x10\xfe\x7f", 0x3ffe);
    GIVES("\x11\xfe\x7f", -2);
}

TEST(registers_have_their_dwarf_numbers) {
    for (uint8_t number = 0; number < 32; number++) {
        pd_bytes minus_one = {(uint8_t[]){0x70 + number, 0x7f}, 2};
        uint64_t value = number == 7 ? STACK : number == 16 ? APP + LEAF : 0x100 + number;
        expect_expression(EM_X86_64, minus_one, number > 16 ? NULL : &(uint64_t){value - 1});
        value = number == 31 ? STACK : 0x100 + number;
        expect_expression(EM_AARCH64, minus_one, &(uint64_t){value - 1});
    }
    GIVES("\x92\x03\x02", 0x105);
    FAILS("\x92\x21\x02");
}

TEST(operators_compute_what_the_standard_says) {
    GIVES("", STACK + 8);                         /* the CFA is there from the start */
    GIVES("\x06", 22);                            /* deref */
    GIVES("\x33\x12\x22", 6);                     /* dup, plus */
    GIVES("\x33\x34\x13", 3);                     /* drop */
    GIVES("\x33\x34\x14", 3);                     /* over */
    GIVES("\x33\x15\1", STACK + 8);               /* pick */
    GIVES("\x33\x35\x16\x1c", 2);                 /* swap, minus */
    GIVES("\x3c\x3a\x1a", 8);                     /* and */
    GIVES("\x3c\x3a\x21", 14);                    /* or */
    GIVES("\x3c\x3a\x27", 6);                     /* xor */
    GIVES("\x3c\x3a\x1e", 120);                   /* mul */
    GIVES("\x33\x1f", -3);                        /* neg */
    GIVES("\x33\x20", -4);                        /* not */
    GIVES("\x33\x08\x3f\x24", UINT64_C(1) << 63); /* shl */
    GIVES("\x33\x08\x40\x24", 0);
    GIVES("\x30\x20\x08\x3f\x25", 1); /* shr */
    GIVES("\x30\x20\x08\x40\x25", 0);
    GIVES("\x33\x31\x28\1\0\x34", 3); /* bra */
    GIVES("\x33\x30\x28\1\0\x34", 4);
    GIVES("\x33\x2f\1\0\x34", 3); /* skip */
    FAILS("\x33\x15\2");
    FAILS("\x33\x33\x50"); /* reg0 names a place, and has no value */
}

TEST(comparisons_are_signed) {
    /* eq, ge, gt, le, lt and ne, of -1, 0 and 1 with 0. */
    static const uint64_t answers[][3] = {{0, 1, 0}, {0, 1, 1}, {0, 0, 1},
                                          {1, 1, 0}, {1, 0, 0}, {1, 0, 1}};
    for (size_t op = 0; op < TW_COUNT(answers); op++)
        for (size_t left = 0; left < 3; left++) {
            const uint8_t code[] = {0x09, (uint8_t)(left - 1), 0x30, (uint8_t)(0x29 + op)};
            expect_expression(EM_X86_64, (pd_bytes){code, sizeof code}, &answers[op][left]);
        }
}

TEST(an_expression_may_take_16_values_and_64_steps) {
    uint8_t code[64];
    memset(code, 0x35, sizeof code);
    expect_expression(EM_X86_64, (pd_bytes){code, 15}, &(uint64_t){5});
    expect_expression(EM_X86_64, (pd_bytes){code, 16}, NULL);
    memset(code + 1, 0x96, sizeof code - 1);
    expect_expression(EM_X86_64, (pd_bytes){code, 63}, &(uint64_t){5});
    expect_expression(EM_X86_64, (pd_bytes){code, 64}, NULL);
}

TEST(an_fde_covers_its_range_in_every_encoding) {
    static const uint8_t formats[] = {0, 1, 2, 3, 4, 9, 10, 11, 12};
    static const struct {
        uint64_t position;
        const char *stack;
    } cases[] = {{LEAF - 1, "43f no-rule"},
                 {LEAF, "440 700 complete"},
                 {LEAF + SIZE - 1, "4cf 700 complete"},
                 {LEAF + SIZE, "4d0 no-rule"}};
    for (size_t i = 0; i < 2 * TW_COUNT(formats); i++)
        for (size_t k = 0; k < TW_COUNT(cases); k++) {
            struct scene scene = scene_on(EM_X86_64, TW_WORDS(TO_OUTER));
            tw_elf_frame(&scene.elf, formats[i / 2] | (i % 2 ? TW_PC_RELATIVE : 0), LEAF, SIZE,
                         TW_BYTES(""));
            scene.pc = APP + cases[k].position;
            expect_stack(&scene, cases[k].stack);
        }
}

TEST(an_fde_whose_base_is_unknown_is_not_used) {
    /* Relative to the text, the data and the function, and indirect. */
    static const uint8_t bases[] = {0x20, 0x30, 0x40, 0x80};
    for (size_t i = 0; i < TW_COUNT(bases); i++) {
        struct scene scene = scene_on(EM_X86_64, TW_WORDS(TO_OUTER));
        tw_elf_frame(&scene.elf, bases[i] | TW_UDATA4, LEAF, SIZE, TW_BYTES(""));
        expect_stack(&scene, "440 no-rule");
    }
}

TEST(fdes_of_discarded_or_empty_code_are_not_used) {
    struct scene scene = scene_on(EM_X86_64, TW_WORDS(TO_OUTER));
    tw_elf_frame(&scene.elf, TW_UDATA4, 0, LEAF + SIZE, TW_BYTES(""));
    expect_stack(&scene, "440 no-rule");

    scene = scene_on(EM_X86_64, TW_WORDS(TO_OUTER));
    tw_elf_frame(&scene.elf, TW_UDATA4, LEAF - 8, SIZE, TW_BYTES(""));
    tw_elf_frame(&scene.elf, TW_UDATA4, LEAF - 4, 0, TW_BYTES(""));
    expect_stack(&scene, "440 700 complete");
}

TEST(code_without_rules_ends_a_stack_properly_only_at_the_entry_point) {
    static const struct {
        uint64_t pc;
        const char *stack;
    } cases[] = {{APP + ENTRY - 1, "7ff no-rule"},   {APP + ENTRY, "800 complete"},
                 {APP + ENTRY + 63, "83f complete"}, {APP + ENTRY + 64, "840 no-rule"},
                 {0x9000, "9000 no-rule"},           {0x2000, "5000 no-file"}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        struct scene scene = scene_on(EM_X86_64, TW_WORDS(TO_OUTER));
        scene.pc = cases[i].pc;
        expect_stack(&scene, cases[i].stack);
    }
}

TEST(a_saved_register_is_read_unless_it_was_popped) {
    /* The leaf has pushed rbp, and its caller's CFA is rbp + 8. */
    EXPECT_RULES("\x0e\x10\x86\x02", "\x0d\x06", TW_WORDS(STACK + 24, TO_MIDDLE, 0, TO_OUTER),
                 "440 600 700 complete");
    /* The place of rbp lies below the stack pointer, and the caller returns to rbp's value. */
    EXPECT_RULES("\x86\x02", "\x09\x10\x06", TW_WORDS(TO_MIDDLE, 0), "440 600 105 unmapped");
}

TEST(a_cfa_that_cannot_be_found_ends_the_stack) {
    /* rsp + 8, and then a jump out of the expression. */
    EXPECT_RULES("\x0f\x02\x77\x08", "", TW_WORDS(TO_OUTER), "440 700 complete");
    EXPECT_RULES("\x0f\x05\x77\x08\x2f\x40\0", "", TW_WORDS(TO_OUTER), "440 bad-rule");
    /* The leaf has lost rbp. If that counted as 0, rbp + STACK + 16 would be a sound CFA. */
    EXPECT_RULES("\x07\x06", "\x0c\x06\x90\x80\x1c", TW_WORDS(TO_MIDDLE, TO_OUTER),
                 "440 600 bad-rule");
}

TEST(the_stack_pointer_must_rise) {
    /* The return address is at the CFA, which is rsp + 8, rsp or rsp - 8. */
    EXPECT_RULES("", "\x90\0", TW_WORDS(TO_MIDDLE, 0, TO_OUTER), "440 600 700 complete");
    EXPECT_RULES("", "\x0e\0\x90\0", TW_WORDS(TO_MIDDLE, TO_OUTER), "440 600 bad-rule");
    EXPECT_RULES("", "\x13\1\x90\0", TW_WORDS(TO_MIDDLE, TO_OUTER), "440 600 bad-rule");
    /* An interrupted function needs no frame. */
    EXPECT_RULES("\x0e\0\x90\0", "", TW_WORDS(TO_OUTER), "440 700 complete");
}

TEST(a_stack_is_cut_where_its_bytes_end) {
    EXPECT_RULES("", "", TW_WORDS(TO_MIDDLE, TO_OUTER), "440 600 700 complete");
    EXPECT_RULES("", "", TW_WORDS(TO_MIDDLE), "440 600 stack-cut");
}

TEST(an_unknown_instruction_spoils_its_fde) {
    EXPECT_RULES("\x3f", "", TW_WORDS(TO_OUTER), "440 bad-rule");
}

TEST(a_cie_with_an_unknown_letter_is_not_used) {
    enum { ABSOLUTE = 0, LETTER_AT = 10 };
    for (const char *letter = "RX"; *letter; letter++) {
        struct scene scene = scene_on(EM_X86_64, TW_WORDS(TO_OUTER));
        size_t cie = scene.elf.call_frames.size;
        tw_elf_frame(&scene.elf, ABSOLUTE, LEAF, SIZE, TW_BYTES(""));
        scene.elf.call_frames.data[cie + LETTER_AT] = (uint8_t)*letter;
        expect_stack(&scene, *letter == 'R' ? "440 700 complete" : "440 no-rule");
    }
}

TEST(the_vdso_is_unwound_by_its_own_rules) {
    struct scene scene = scene_on(EM_X86_64, TW_WORDS(TO_OUTER));
    tw_elf_frame(&scene.elf, TW_UDATA4, LEAF, SIZE, TW_BYTES(""));
    scene.vdso = UINT64_C(0x7fff00000000);
    scene.pc = scene.vdso + LEAF;
    expect_stack(&scene, "440 700 complete");
}

TEST(memory_that_was_not_recorded_is_not_made_up) {
    EXPECT_RULES("\x16\x10\x02\x30\x06", "", TW_WORDS(TO_OUTER), "440 stack-cut");
}

TEST(a_return_address_of_0_is_the_end_and_one_with_no_place_is_a_fault) {
    EXPECT_RULES("", "", TW_WORDS(0), "440 complete");
    EXPECT_RULES("\x10\x10\x01\xff", "", TW_WORDS(TO_OUTER, TO_OUTER), "440 bad-rule");
}
