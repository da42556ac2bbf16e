/* A symbol file that is cut is reported, wherever the cut falls, and gives no wrong name. */
#include "base/problems.h"
#include "support/fixtures/symbol_rig.h"
#include "support/unit.h"
#include "symbols/state.h"

static tw_buffer program(test_rig *rig) {
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_symbol(&elf, "main", STB_GLOBAL, TW_TEXT, 16);
    tw_elf_build_id(&elf, TW_BYTES("the recorded program"));
    return test_rig_finish(rig, &elf);
}

/* Go's linker writes the section headers first, and their names last. */
TEST(a_cut_in_section_names_behind_their_headers_is_reported) {
    test_rig *rig = test_rig_new();
    tw_buffer file = program(rig);
    size_t names_header = file.size - sizeof(Elf64_Shdr);
    tw_set(&file, names_header + offsetof(Elf64_Shdr, sh_offset), 8, file.size - 1);
    (void)pd_module_symbols_search(rig->symbols, test_rig_module(rig, "/bin/app", file));
    assert_true(pd_reported(&rig->cx, PD_CODE_INCOMPLETE_SYMBOLS));
    test_rig_free(rig);
}

TEST(a_cut_in_the_header_that_counts_the_sections_is_reported) {
    test_rig *rig = test_rig_new();
    tw_buffer file = program(rig);
    tw_set(&file, offsetof(Elf64_Ehdr, e_shnum), 2, 0);
    file.size = (size_t)tw_get(&file, offsetof(Elf64_Ehdr, e_shoff), 8) + sizeof(Elf64_Shdr) - 1;
    (void)pd_module_symbols_search(rig->symbols, test_rig_module(rig, "/bin/app", file));
    assert_true(pd_reported(&rig->cx, PD_CODE_INCOMPLETE_SYMBOLS));
    test_rig_free(rig);
}

TEST(a_debug_file_that_is_cut_before_its_build_id_is_reported) {
    test_rig *rig = test_rig_new();
    pd_bytes header = pd_bytes_at(program(rig).data, sizeof(Elf64_Ehdr));
    test_rig_provide(rig, PD_FILE_ELF, "/bin/app", header);
    pd_found_file found = {.query = {.kind = PD_FILE_ELF, .path = pd_string("/bin/app")}};
    found.query.build_id = pd_build_id_from(TW_BYTES("the recorded program"));
    pd_elf elf;
    assert_false(pd_find_file_with(&rig->symbols->source, ".debug_info", &found, &elf));
    assert_true(pd_reported(&rig->cx, PD_CODE_INCOMPLETE_SYMBOLS));
    test_rig_free(rig);
}

TEST(kallsyms_cut_in_its_first_module_does_not_stretch_the_kernel_up_to_that) {
    test_rig *rig = test_rig_new();
    test_rig_provide(rig, PD_FILE_KALLSYMS, NULL,
                     TW_BYTES("ffffffff81000000 T first\nffffffff81000100 T last\n"
                              "ffffffffc0000000 t in_a_mod"));
    pd_module_symbols *kernel =
        pd_module_symbols_for(rig->symbols, &(pd_module_key){.kind = PD_MODULE_KERNEL});
    pd_symbol symbol;
    assert_true(pd_symbol_at(rig->symbols, kernel, UINT64_C(0xffffffff810000ff), &symbol));
    assert_true(pd_bytes_are(symbol.name, "first"));
    assert_false(pd_symbol_at(rig->symbols, kernel, UINT64_C(0xffffffffa0000000), &symbol));
    test_rig_free(rig);
}
