/* A symbol file that is not what it claims costs its names, and never the run. */
#include <string.h>
#include <zlib.h>

#include "support/fixtures/fixture.h"
#include "support/host/memory_files.h"
#include "support/unit.h"
#include "support/writer/writer_elf.h"

#define NAMED "app;main 1\n"
#define NAMELESS "app;[app] 1\n"

static tw_elf program(void) {
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_symbol(&elf, "main", STB_GLOBAL, TW_TEXT, 16);
    return elf;
}

static tw_buffer finish(tw_elf *elf) {
    tw_recording *keeper = tw_new(false);
    pd_bytes bytes = tw_elf_finish(elf, keeper);
    tw_buffer file = {0};
    tw_append(&file, bytes.data, bytes.size);
    tw_free(keeper);
    return file;
}

/* The file ends with the headers of .symtab and .shstrtab. */
static void set_in_symtab_header(tw_buffer *file, size_t member, uint64_t value) {
    tw_set(file, file->size - 2 * sizeof(Elf64_Shdr) + member, 8, value);
}

/* Frees the recording. */
static void expect_folded(tw_recording *r, uint64_t address, pd_files files, const char *expected) {
    FIXTURE_STACK(r, address);
    tw_image image = tw_write(r, &(tw_layout){0});
    test_source source = test_source_of(&image);
    test_result result = test_run(&(pd_job){.command = PD_COMMAND_FOLDED}, &source, NULL, &files);
    assert_int_equal(result.status, PD_COMPLETE);
    assert_string_equal(test_output(&result), expected);
    test_result_free(&result);
    tw_image_free(&image);
    tw_free(r);
}

/* Frees the recording and the file. */
static void expect_in(tw_recording *r, tw_buffer *file, const char *expected) {
    test_files files = {.files = {{PD_FILE_ELF, "/bin/app", tw_view(file)}}};
    expect_folded(r, 0x1000 + TW_TEXT, test_files_provider(&files), expected);
    tw_release(file);
}

static void expect_from(tw_buffer *file, const char *expected) {
    expect_in(fixture_new(), file, expected);
}

TEST(a_header_needs_its_magic_number) {
    for (size_t lost = 0; lost <= SELFMAG; lost += SELFMAG) {
        tw_elf elf = program();
        tw_buffer file = finish(&elf);
        memmove(file.data, file.data + lost, sizeof(Elf64_Ehdr) - lost);
        expect_from(&file, lost ? NAMELESS : NAMED);
    }
}

TEST(a_section_larger_than_its_file_takes_no_memory) {
    const uint64_t sizes[] = {UINT64_C(1) << 40, UINT64_MAX};
    for (size_t i = 0; i < TW_COUNT(sizes); i++) {
        tw_elf elf = program();
        tw_buffer file = finish(&elf);
        set_in_symtab_header(&file, offsetof(Elf64_Shdr, sh_size), sizes[i]);
        expect_from(&file, NAMELESS);
    }
}

/* Compresses the first `kept` entries of .symtab, of which the second is main. */
static tw_buffer compressed(uint32_t method, size_t kept, uint64_t stated_size) {
    tw_elf elf = program();
    uint8_t packed[200];
    uLongf size = sizeof packed;
    assert_int_equal(compress(packed, &size, elf.symbols.data, kept * sizeof(Elf64_Sym)), Z_OK);
    elf.symbols.size = 0;
    TW_PUT(&elf.symbols, "4488", method, 0, stated_size, 1);
    tw_append(&elf.symbols, packed, size);
    tw_buffer file = finish(&elf);
    set_in_symtab_header(&file, offsetof(Elf64_Shdr, sh_flags), SHF_COMPRESSED);
    return file;
}

TEST(a_compressed_section_needs_a_known_method) {
    tw_buffer file = compressed(ELFCOMPRESS_ZLIB, 2, 2 * sizeof(Elf64_Sym));
    expect_from(&file, NAMED);
    file = compressed(99, 2, 2 * sizeof(Elf64_Sym));
    expect_from(&file, NAMELESS);
}

TEST(a_false_size_of_a_compressed_section_takes_no_memory) {
    tw_buffer file = compressed(ELFCOMPRESS_ZLIB, 1, UINT64_C(1) << 40);
    expect_from(&file, NAMELESS);
}

static bool open_first_line(void *text, const pd_file_request *request, pd_file *file) {
    *file = (pd_file){.size = strcspn(text, "\n") + 1};
    return request->kind == PD_FILE_PERF_MAP && !request->candidate;
}

/* Otherwise a JIT that is still writing could keep the reader going. */
TEST(a_file_ends_where_it_did_when_it_was_opened) {
    pd_files files = fixture_jit_map("9000 10 early\n9000 10 late\n");
    files.open = open_first_line;
    expect_folded(fixture_new(), 0x9000, files, "app;early 1\n");
}

static bool open_anything(void *context, const pd_file_request *request, pd_file *file) {
    test_files *files = context;
    if (request->kind == PD_FILE_SYMBOL_BUNDLE) return false;
    assert_in_range(request->candidate, 0, 31);
    *file = (pd_file){.size = files->files[0].bytes.size};
    files->open_count++;
    return true;
}

TEST(a_search_ends_after_32_candidates) {
    test_files junk = {.files = {{.bytes = TW_BYTES("junk")}}};
    pd_files files = test_files_provider(&junk);
    files.open = open_anything;
    expect_folded(fixture_new(), 0x1000 + TW_TEXT, files, NAMELESS);
}

/* Linkers such as lld give each segment its own distance between offset and address. */
TEST(an_offset_counts_from_the_segment_that_holds_it) {
    tw_elf elf = program();
    tw_buffer file = finish(&elf);
    tw_set(&file, sizeof(Elf64_Ehdr) + offsetof(Elf64_Phdr, p_type), 4, PT_LOAD);
    tw_set(&file, sizeof(Elf64_Ehdr) + offsetof(Elf64_Phdr, p_filesz), 8, TW_TEXT);
    expect_from(&file, NAMED);
}

#define RECORDED_ID TW_BYTES("the recorded program")

/* Frees the file. */
static void expect_by_build_id(tw_buffer *file, const char *expected) {
    tw_recording *r = fixture_new();
    tw_add_build_id(r, "/bin/app", PD_CPUMODE_USER, RECORDED_ID);
    expect_in(r, file, expected);
}

TEST(the_first_build_id_of_a_file_counts) {
    const pd_bytes ids[] = {RECORDED_ID, TW_BYTES("some other program's")};
    for (size_t first = 0; first < 2; first++) {
        tw_elf elf = program();
        tw_elf_build_id(&elf, ids[first]);
        tw_elf_build_id(&elf, ids[1 - first]);
        tw_buffer file = finish(&elf);
        expect_by_build_id(&file, first ? NAMELESS : NAMED);
    }
}

TEST(a_build_id_is_sought_in_16_segments) {
    for (size_t notes = 16; notes <= 17; notes++) {
        tw_elf elf = program();
        tw_buffer file = finish(&elf);
        size_t note = file.size;
        TW_PUT(&file, "444", 4, RECORDED_ID.size, NT_GNU_BUILD_ID);
        tw_cstring(&file, "GNU");
        tw_append(&file, RECORDED_ID.data, RECORDED_ID.size);
        size_t table = file.size;
        TW_PUT(&file, "44888888", PT_LOAD, PF_X, 0, 0, 0, TW_ELF_PAGE, TW_ELF_PAGE, 1);
        for (size_t i = 1; i <= notes; i++)
            TW_PUT(&file, "44888888", PT_NOTE, 0, note, 0, 0, i == notes ? table - note : 0, 0, 4);
        tw_set(&file, offsetof(Elf64_Ehdr, e_phoff), 8, table);
        tw_set(&file, offsetof(Elf64_Ehdr, e_phnum), 2, 1 + notes);
        expect_by_build_id(&file, notes == 16 ? NAMED : NAMELESS);
    }
}
