/* ELF files, alone and in an APK: their headers, sections, symbols and build ids. */
#include "support/fixtures/symbol_rig.h"
#include "support/unit.h"
#include "symbols/elf/apk.h"
#include "symbols/elf/headers.h"
#include "symbols/elf/object.h"
#include <zlib.h>

#define SET_HEADER(file, member, value)                                                            \
    tw_set(file, offsetof(Elf64_Ehdr, member), sizeof((Elf64_Ehdr){0}).member, value)

enum { DYNAMIC = 0x200, HASH = 0x300, SYMBOLS = 0x400, STRINGS = 0x500, SPARE = 0x800 };

static void put_at(tw_buffer *file, size_t offset, tw_words words) {
    for (size_t i = 0; i < words.count; i++) tw_set(file, offset + 8 * i, 8, words.items[i]);
}

/* As sstrip leaves it. The dynamic segment gives 8 bytes of strings, and then these entries. */
static tw_buffer without_sections(test_rig *rig, tw_words entries) {
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_buffer file = test_rig_finish(rig, &elf);
    SET_HEADER(&file, e_shoff, 0);
    SET_HEADER(&file, e_shnum, 0);
    SET_HEADER(&file, e_shstrndx, 0);
    put_at(&file, sizeof(Elf64_Ehdr), TW_WORDS(PT_DYNAMIC, DYNAMIC, DYNAMIC, 0, 0x100));
    put_at(&file, DYNAMIC, TW_WORDS(DT_SYMTAB, SYMBOLS, DT_STRTAB, STRINGS, DT_STRSZ, 8));
    put_at(&file, DYNAMIC + 48, entries);
    return file;
}

static uint64_t size_of(test_rig *rig, tw_buffer file, const char *section) {
    pd_elf elf = test_rig_open(rig, file);
    assert_true(elf.has_inferred_sections);
    return pd_elf_section_named(&elf, section)->size;
}

TEST(the_dynamic_segment_ends_at_its_null_entry) {
    test_rig *rig = test_rig_new();
    assert_int_equal(
        size_of(rig, without_sections(rig, TW_WORDS(DT_NULL, 0, DT_STRSZ, 16)), ".dynstr"), 8);
    test_rig_free(rig);
}

TEST(symbols_are_counted_by_an_empty_hash_table_and_by_one_that_ends_the_file) {
    test_rig *rig = test_rig_new();
    tw_buffer file = without_sections(rig, TW_WORDS(DT_GNU_HASH, HASH));
    put_at(&file, HASH, TW_WORDS(UINT64_C(3) << 32 | 1)); /* one bucket, from symbol 3 on */
    assert_int_equal(size_of(rig, file, ".dynsym"), 3 * sizeof(Elf64_Sym));
    file = without_sections(rig, TW_WORDS(DT_HASH, HASH));
    tw_set(&file, HASH + 4, 4, 3);
    file.size = HASH + 8;
    assert_int_equal(size_of(rig, file, ".dynsym"), 3 * sizeof(Elf64_Sym));
    test_rig_free(rig);
}

TEST(a_symbol_of_a_reserved_section_names_no_code) {
    test_rig *rig = test_rig_new();
    for (uint64_t section = SHN_LORESERVE - 1; section <= SHN_LORESERVE; section++) {
        tw_buffer file = without_sections(rig, TW_WORDS(DT_HASH, HASH));
        tw_set(&file, HASH + 4, 4, 1);
        put_at(&file, SYMBOLS, TW_WORDS(section << 48 | (uint64_t)STT_FUNC << 32 | 1, TW_TEXT, 16));
        pd_elf elf = test_rig_open(rig, file);
        pd_symbol_table table = {0};
        pd_elf_add_functions(&elf, &table);
        assert_int_equal(table.count, section < SHN_LORESERVE);
    }
    test_rig_free(rig);
}

TEST(a_file_needs_sections_or_segments) {
    test_rig *rig = test_rig_new();
    tw_buffer file = without_sections(rig, TW_WORDS(DT_NULL));
    SET_HEADER(&file, e_phnum, 0);
    pd_symbol_file given = test_rig_provide(rig, PD_FILE_ELF, "", tw_view(&file));
    assert_false(pd_elf_open(&given, &(pd_elf){0}));
    test_rig_free(rig);
}

TEST(section_headers_that_are_too_narrow_or_too_many_are_not_read) {
    test_rig *rig = test_rig_new();
    for (int are_many = 0; are_many < 2; are_many++) {
        tw_buffer file = without_sections(rig, TW_WORDS(DT_NULL));
        SET_HEADER(&file, e_shoff, SPARE);
        SET_HEADER(&file, e_shentsize, sizeof(Elf64_Shdr) - !are_many);
        /* The first has the count of sections, and the second their names. */
        put_at(&file, SPARE + 32, TW_WORDS(are_many ? (UINT64_C(1) << 58) + 2 : 1));
        put_at(&file, SPARE + sizeof(Elf64_Shdr) + 32, TW_WORDS(1));
        SET_HEADER(&file, e_shstrndx, are_many);
        assert_int_equal(size_of(rig, file, ".dynstr"), 8);
        assert_false(rig->cx.stopped);
    }
    test_rig_free(rig);
}

TEST(a_build_id_is_sought_in_the_first_64_kib_of_notes_alone) {
    static const struct {
        uint32_t type;
        size_t id_size, found;
    } cases[] = {{SHT_NOTE, 4, 4}, {SHT_NOTE, 5, 0}, {SHT_PROGBITS, 4, 0}};
    test_rig *rig = test_rig_new();
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        enum { FILLER = (64 << 10) - 12 - 20 };
        tw_buffer notes = {0};
        TW_PUT(&notes, "444", 0, FILLER, 0);
        tw_fill(&notes, 0, FILLER);
        TW_PUT(&notes, "444", 4, cases[i].id_size, NT_GNU_BUILD_ID);
        tw_cstring(&notes, "GNU");
        tw_fill(&notes, 7, 8);
        tw_elf elf = tw_elf_new(EM_X86_64);
        tw_elf_section(&elf, ".note", cases[i].type, &notes);
        assert_int_equal(test_rig_open(rig, test_rig_finish(rig, &elf)).build_id.size,
                         cases[i].found);
    }
    test_rig_free(rig);
}

TEST(a_section_ends_with_the_file_and_an_address_with_its_segment) {
    test_rig *rig = test_rig_new();
    tw_buffer file = without_sections(rig, TW_WORDS(DT_NULL));
    pd_elf elf = test_rig_open(rig, file);
    assert_int_equal(
        pd_elf_content_size(&elf, &(pd_elf_section){.offset = file.size - 8, .size = 8}), 8);
    assert_int_equal(
        pd_elf_content_size(&elf, &(pd_elf_section){.offset = file.size - 8, .size = 9}), 0);
    assert_int_equal(pd_elf_content_size(&elf, &(pd_elf_section){.offset = 8, .size = UINT64_MAX}),
                     0);
    pd_elf_layout adjacent = {.segment_count = 2, .segments = {{{0, 16}, 0}, {{100, 16}, 16}}};
    assert_int_equal(pd_elf_range_from(&adjacent, 16).start, 100);
    test_rig_free(rig);
}

TEST(dynsym_adds_nothing_to_a_symtab_that_is_as_large) {
    test_rig *rig = test_rig_new();
    tw_elf written = tw_elf_new(EM_X86_64);
    tw_elf_symbol(&written, "f", STB_GLOBAL, TW_TEXT, 16);
    tw_buffer copy = {0};
    tw_append(&copy, written.symbol_names.data, written.symbol_names.size);
    tw_elf_section(&written, ".dynstr", SHT_STRTAB, &copy);
    tw_append(&copy, written.symbols.data, written.symbols.size);
    tw_elf_section(&written, ".dynsym", SHT_DYNSYM, &copy);
    pd_elf elf = test_rig_open(rig, test_rig_finish(rig, &written));
    pd_symbol_table table = {0};
    pd_elf_add_functions(&elf, &table);
    assert_int_equal(table.count, 1);
    test_rig_free(rig);
}

TEST(a_label_is_dropped_only_inside_a_function) {
    test_rig *rig = test_rig_new();
    for (uint64_t label = 0x10; label <= 0x20; label += 8) {
        pd_symbol_table table = {0};
        const pd_symbol_entry entries[] = {{.start = 0x10, .end = 0x20},
                                           {.start = 0x18, .end = 0x20},
                                           {.start = label, .end = 0x100, .unsized = true}};
        for (size_t i = 0; i < TW_COUNT(entries); i++)
            assert_true(PD_APPEND(&rig->cx, &table, entries[i]));
        pd_elf_finish_functions(&rig->cx, &table);
        assert_int_equal(table.count, label == 0x18 ? 2 : 3);
    }
    test_rig_free(rig);
}

TEST(a_stub_jumps_through_a_slot_that_has_a_symbol) {
    static const struct {
        bool jumps;
        uint64_t symbol;
    } cases[] = {{true, 1}, {false, 1}, {true, 0}};
    test_rig *rig = test_rig_new();
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_buffer bytes = {0};
        if (cases[i].jumps) tw_append(&bytes, "\xff\x25", 2);
        tw_uint(&bytes, 4, TW_GOT - TW_PLT - bytes.size - 4);
        tw_pad(&bytes, 0, 8);
        tw_elf written = tw_elf_new(EM_X86_64);
        tw_elf_loaded_section(&written, ".plt.got", TW_PLT, test_rig_keep(rig, &bytes));
        TW_PUT(&bytes, "888", TW_GOT, ELF64_R_INFO(cases[i].symbol, R_X86_64_GLOB_DAT), 0);
        tw_elf_section(&written, ".rela.dyn", SHT_RELA, &bytes);
        pd_elf elf = test_rig_open(rig, test_rig_finish(rig, &written));
        pd_symbol_table stubs = {0};
        pd_elf_load_plt(&elf, PD_PLT_GOT, &(pd_symbol_table){0}, &stubs);
        assert_int_equal(stubs.count, i == 0);
    }
    test_rig_free(rig);
}

TEST(a_library_is_stored_in_a_zip_file_whose_comment_has_at_most_64_kib) {
    enum { LOCAL = 0x04034b50, CENTRAL = 0x02014b50, END = 0x06054b50, DEFLATED = 8, PAGE = 4096 };
    static const struct {
        uint64_t magic, method, comment;
    } cases[] = {{LOCAL, 0, 65536}, {LOCAL, 0, 65537}, {LOCAL, DEFLATED, 0}, {0, 0, 0}};
    test_rig *rig = test_rig_new();
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_buffer zip = {0};
        tw_fill(&zip, 0, PAGE + 16);
        tw_set(&zip, 0, 4, cases[i].magic);
        tw_set(&zip, 28, 2, PAGE - 30);
        TW_PUT(&zip, "442284422284", CENTRAL, 0, 0, cases[i].method, 0, 16, 16, 0, 0, 0, 0, 0);
        TW_PUT(&zip, "48442", END, 0, 46, PAGE + 16, 0);
        tw_fill(&zip, 'c', cases[i].comment);
        pd_symbol_file file = test_rig_provide(rig, PD_FILE_ELF, "", test_rig_keep(rig, &zip));
        assert_int_equal(pd_apk_libraries(&file, &(bool){0}).count, i == 0);
    }
    test_rig_free(rig);
}

TEST(an_apk_stands_for_its_libraries) {
    pd_object library = {.is_stripped = true};
    pd_object apk = {.source = &(pd_symbol_source){.cx = &(pd_context){.stopped = false}},
                     .library_ranges = {&(pd_range){0x1000, 0x100}, 1, 1},
                     .libraries = {&(struct pd_library){true, &library}, 1, 1}};
    assert_ptr_equal(pd_object_at(NULL, &apk, &(uint64_t){0x10ff}), &library);
    assert_null(pd_object_at(NULL, &apk, &(uint64_t){0x1100}));
    assert_true(pd_object_is_stripped(&apk));
}

TEST(a_build_id_is_sought_in_16_sections) {
    test_rig *rig = test_rig_new();
    for (int before = 15; before <= 16; before++) {
        tw_elf elf = tw_elf_new(EM_X86_64);
        for (int i = 0; i < before; i++) tw_elf_section(&elf, ".note", SHT_NOTE, &(tw_buffer){0});
        tw_elf_build_id(&elf, TW_BYTES("any id.."));
        assert_int_equal(test_rig_open(rig, test_rig_finish(rig, &elf)).build_id.size,
                         before < 16 ? 8 : 0);
    }
    test_rig_free(rig);
}

TEST(only_the_counted_segments_give_addresses) {
    pd_elf_layout layout = {.segments = {{{0, 16}, 0x100}, {{16, 16}, 0x200}}, .segment_count = 1};
    uint64_t address;
    assert_true(pd_elf_address_of(&layout, 15, &address));
    assert_false(pd_elf_address_of(&layout, 16, &address));
}

TEST(a_checksum_covers_a_file_of_whole_mebibytes) {
    test_rig *rig = test_rig_new();
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_buffer start = test_rig_finish(rig, &elf), file = {0};
    tw_append(&file, start.data, start.size);
    tw_fill(&file, 7, (1 << 20) - start.size);
    pd_elf opened = test_rig_open(rig, file);
    assert_int_equal(pd_elf_checksum(&opened), crc32(0, file.data, (uInt)file.size));
    test_rig_free(rig);
    tw_release(&file);
}
