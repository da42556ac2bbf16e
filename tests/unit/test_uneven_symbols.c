/* A function has not grown just because the earlier recording could not name it. */
#include "common/bytes.h"
#include "support/fixtures/outputs.h"
#include "support/host/memory_files.h"
#include "support/unit.h"

typedef enum file_state { WHOLE, MISSING, STRIPPED, CUT, REPLACED } file_state;

enum { LIBRARY = 0x30000, NAMED = LIBRARY + TW_TEXT, NAMELESS = NAMED + 16 };

/* Samples in the one function that a library exports, and beside it. */
typedef struct side {
    file_state state;
    int named, nameless;
} side;

static tw_recording *recording_of(const char *path, side made, test_file *file) {
    file_state state = made.state;
    tw_recording *r = fixture_new();
    pd_mmap map = {FIXTURE_PID, FIXTURE_PID, .start = LIBRARY,           .length = 0x1000,
                   .prot = 5,   .inode = 1,  .filename = pd_string(path)};
    tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER, &map);
    while (made.named--) FIXTURE_STACK(r, NAMED);
    while (made.nameless--) FIXTURE_STACK(r, NAMELESS);
    map.inode += state == REPLACED;
    tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER, &map);

    tw_elf elf = tw_elf_new(EM_X86_64);
    elf.is_stripped = state == STRIPPED;
    tw_elf_symbol(&elf, "work", STB_GLOBAL, TW_TEXT, 16);
    tw_buffer names = {0}, exports = {0};
    tw_append(&names, "\0work", sizeof "\0work");
    tw_append(&exports, elf.symbols.data, elf.symbols.size);
    tw_elf_section(&elf, ".dynstr", SHT_STRTAB, &names);
    tw_elf_section(&elf, ".dynsym", SHT_DYNSYM, &exports);
    *file =
        (test_file){PD_FILE_ELF, state == MISSING ? "/elsewhere" : path, tw_elf_finish(&elf, r)};
    if (state == CUT) file->bytes.size -= 200;
    return r;
}

static bool is_compared_whole(side earlier, side later) {
    test_files files = {0};
    tw_recording *before = recording_of("/old/lib.so", earlier, &files.files[0]);
    tw_recording *after = recording_of("/new/lib.so", later, &files.files[1]);
    tw_image first = tw_write(before, &(tw_layout){0}), second = tw_write(after, &(tw_layout){0});
    test_source source = test_source_of(&first);
    source.twice = true;
    source.second = tw_view(second.parts);
    pd_files provider = test_files_provider(&files);
    test_result result = test_run(&JOB(DIFF, .json = true), &source, NULL, &provider);
    bool is_whole = test_problem(&result, "uneven-symbols");
    assert_int_equal(strstr(test_output(&result), "\"work\"") == NULL, is_whole);
    test_result_free(&result);
    tw_image_free(&first);
    tw_image_free(&second);
    tw_free(before);
    tw_free(after);
    return is_whole;
}

TEST(a_module_is_compared_as_a_whole_whatever_kept_its_names_from_one_side) {
    assert_true(is_compared_whole((side){MISSING, 0, 1}, (side){WHOLE, 1, 0}));
    assert_true(is_compared_whole((side){STRIPPED, 0, 1}, (side){WHOLE, 1, 0}));
    assert_true(is_compared_whole((side){CUT, 0, 1}, (side){WHOLE, 1, 0}));
    assert_true(is_compared_whole((side){REPLACED, 0, 1}, (side){WHOLE, 1, 0}));
    assert_true(is_compared_whole((side){MISSING, 0, 1}, (side){STRIPPED, 1, 0}));
}

TEST(files_of_one_kind_are_compared_by_function_wherever_the_samples_fell) {
    assert_false(is_compared_whole((side){WHOLE, 0, 1}, (side){WHOLE, 1, 0}));
    assert_false(is_compared_whole((side){STRIPPED, 0, 1}, (side){STRIPPED, 1, 0}));
}

TEST(exported_names_are_no_match_for_all_names_once_ten_samples_have_none) {
    assert_false(is_compared_whole((side){STRIPPED, 1, 9}, (side){WHOLE, 1, 0}));
    assert_true(is_compared_whole((side){STRIPPED, 1, 10}, (side){WHOLE, 1, 0}));
    assert_true(is_compared_whole((side){WHOLE, 1, 0}, (side){STRIPPED, 1, 10}));
    assert_false(is_compared_whole((side){STRIPPED, 1, 10}, (side){STRIPPED, 1, 0}));
    assert_false(is_compared_whole((side){WHOLE, 1, 10}, (side){WHOLE, 1, 0}));
}
