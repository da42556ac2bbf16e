/* What pack and the files for perf do with files that change under them, and with rare sizes. */
#include <string.h>

#include "common/perf_files.h"
#include "support/fixtures/opened.h"
#include "support/host/context.h"
#include "support/host/memory_files.h"
#include "support/unit.h"
#include "support/writer/writer_elf.h"
#include "writers/format/tar.h"
#include "writers/pack/pack.h"
#include "writers/perf/build_id_note.h"

/* With a symbol table, it would be noted twice: as the code, and as its own debug file. */
static pd_bytes program_with_id(tw_recording *r, pd_bytes id) {
    tw_elf elf = tw_elf_new(EM_X86_64);
    elf.is_stripped = true;
    tw_elf_build_id(&elf, id);
    return tw_elf_finish(&elf, r);
}

static tw_recording *recording_of_app(void) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    tw_mmap(r, 1, 0x10000, TW_ELF_PAGE, 0, "/app");
    tw_add_sample(r, &(tw_sample){.pid = 1, .tid = 1, .time = 1, .ip = 0x10000 + TW_TEXT});
    return r;
}

/* The files come first, because their own functions get this as their context too. */
struct changing {
    test_files files;
    pd_files inner;
    size_t opens, change_at;
    pd_bytes later;
    bool changes_once_open;
};

static bool open_changing(void *context, const pd_file_request *request, pd_file *file) {
    struct changing *c = context;
    bool is_due = request->place == PD_PLACE_GIVEN && request->kind == PD_FILE_ELF &&
                  !request->candidate && ++c->opens == c->change_at;
    if (is_due && !c->changes_once_open) c->files.files[0].bytes = c->later;
    bool is_open = c->inner.open(context, request, file);
    if (is_due) c->files.files[0].bytes = c->later;
    return is_open;
}

/* The program becomes `later` as it is opened for the last time, which is to be copied. */
static test_result pack_changing(tw_recording *r, pd_bytes first, pd_bytes later, bool once_open) {
    tw_image image = tw_write(r, &(tw_layout){0});
    test_result result = {0};
    for (size_t run = 0, opens = 0; run < 2; run++) {
        struct changing c = {.files.files = {{PD_FILE_ELF, "/app", first}},
                             .change_at = opens,
                             .later = later,
                             .changes_once_open = once_open};
        pd_files files = c.inner = test_files_provider(&c.files);
        files.open = open_changing;
        test_source source = test_source_of(&image);
        test_result_free(&result);
        result = test_run(&(pd_job){.command = PD_COMMAND_PACK}, &source, NULL, &files);
        assert_int_equal(c.files.open_count, 0);
        opens = c.opens;
    }
    tw_image_free(&image);
    return result;
}

static void expect(test_result result, pd_status status, const char *code, const char *words) {
    assert_int_equal(result.status, status);
    assert_non_null(test_problem(&result, code));
    assert_non_null(strstr(test_problem(&result, code)->message, words));
    test_result_free(&result);
}

TEST(a_file_that_was_rebuilt_or_removed_since_its_search_is_left_out_with_a_warning) {
    tw_recording *r = recording_of_app();
    pd_bytes first = program_with_id(r, TW_BYTES("first id"));
    expect(pack_changing(r, first, program_with_id(r, TW_BYTES("other id")), false), PD_COMPLETE,
           "incomplete-symbols", "/app has just been replaced, so it was not packed");
    expect(pack_changing(r, first, (pd_bytes){0}, false), PD_COMPLETE, "incomplete-symbols",
           "/app has just been removed, so it was not packed");
    tw_free(r);
}

TEST(a_file_that_shrinks_while_it_is_copied_gives_no_bundle) {
    tw_recording *r = recording_of_app();
    pd_bytes program = program_with_id(r, TW_BYTES("first id"));
    uint8_t *padded = tw_keep(r, NULL, program.size + 100);
    memcpy(padded, program.data, program.size);
    expect(pack_changing(r, pd_bytes_at(padded, program.size + 100), program, true), PD_INVALID,
           "cannot-pack", "app changed or failed");
    tw_free(r);
}

TEST(a_jit_map_of_unknown_size_keeps_its_names_when_it_is_scrubbed) {
    tw_recording *r = test_recording_of(TW_USUAL_FIELDS, false);
    tw_mmap(r, 1, 0x10000, 0x1000, 0, "//anon");
    tw_add_sample(r, &(tw_sample){.pid = 1, .tid = 1, .time = 1, .ip = 0x10000});
    test_files files = {.files = {{PD_FILE_PERF_MAP, NULL, TW_BYTES("10000 8 compiled\n")}}};
    pd_job job = {PD_COMMAND_PACK, .scrub = true};
    test_result with_size = test_run_with_files(r, job, &files);
    files.hides_text_sizes = true;
    test_result without = test_run_with_files(r, job, &files);
    assert_int_equal(without.status, PD_COMPLETE);
    assert_true(tw_same(tw_view(&without.output), tw_view(&with_size.output)));
    test_result_free(&with_size);
    test_result_free(&without);
    tw_free(r);
}

/* It has 10 bytes until a read has found its end, and then many more. */
static int64_t read_growing(void *context, uint32_t part, uint64_t offset, void *buffer,
                            size_t size) {
    (void)part;
    bool *has_grown = context;
    int64_t count = test_read_at(pd_string(*has_grown ? "0123456789 and more" : "0123456789"),
                                 offset, buffer, size);
    *has_grown |= count == 0;
    return count;
}

TEST(a_recording_that_grows_is_packed_as_it_was_when_it_was_measured) {
    test_heap heap = {0};
    pd_context cx = test_context_over(&heap);
    test_result result = {0};
    pd_out out;
    pd_out_open(&out, &cx, test_result_sink(&result));
    pd_tar tar = {.out = &out};
    pd_pack_recording(&tar, &(pd_input){&(bool){false}, read_growing, .seekable = true},
                      PD_WRAPPER_NONE);
    assert_false(cx.stopped);
    assert_int_equal(tar.size, 10);
    test_result_free(&result);
    pd_context_close(&cx);
}

TEST(the_files_for_perf_are_whole_or_refused_whichever_allocation_fails) {
    tw_recording *r = recording_of_app();
    tw_image image = tw_write(r, &(tw_layout){0});
    test_files files = {.files = {{PD_FILE_ELF, "/app", program_with_id(r, TW_BYTES("first id"))}}};
    pd_files provider = test_files_provider(&files);
    pd_job job = {PD_COMMAND_REPAIR, .settings = PD_SETTING_FOR_PERF "\0"};
    test_source source = test_source_of(&image);
    test_heap counted = {0};
    test_result whole = test_run(&job, &source, &counted, &provider);
    assert_int_equal(whole.status, PD_COMPLETE);
    for (size_t i = 1; i <= counted.requests; i++) {
        source = test_source_of(&image);
        test_result result = test_run(&job, &source, &(test_heap){.refuse_at = i}, &provider);
        assert_true(result.status == PD_LIMIT ||
                    tw_same(tw_view(&result.output), tw_view(&whole.output)));
        assert_int_equal(files.open_count, 0);
        test_result_free(&result);
    }
    test_result_free(&whole);
    tw_image_free(&image);
    tw_free(r);
}

/* By the ELF specification, e_shnum is below SHN_LORESERVE, and e_shstrndx is below e_shnum. */
TEST(a_build_id_is_added_only_where_the_elf_header_stays_valid) {
    static const struct {
        uint16_t count, names;
        bool is_added;
    } cases[] = {
        {3, 2, true}, {3, 3, false}, {SHN_LORESERVE - 2, 1, true}, {SHN_LORESERVE - 1, 1, false}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_buffer file = {0};
        tw_fill(&file, 0, sizeof(Elf64_Ehdr) + cases[i].count * sizeof(Elf64_Shdr));
        tw_set(&file, offsetof(Elf64_Ehdr, e_shentsize), 2, sizeof(Elf64_Shdr));
        tw_set(&file, offsetof(Elf64_Ehdr, e_shstrndx), 2, cases[i].names);
        test_heap heap = {0};
        pd_context cx = test_context_over(&heap);
        pd_file_provider provider = {.cx = &cx};
        pd_elf elf = {.cx = &cx,
                      .file = {&provider, .info.size = file.size, .content = tw_view(&file)},
                      .word = 8,
                      .section_headers = sizeof(Elf64_Ehdr),
                      .section_count = cases[i].count};
        pd_elf_edit edit = pd_add_build_id_note(&elf, &(pd_build_id){.size = 8});
        assert_int_equal(edit.tail.buffer.count > 0, cases[i].is_added);
        pd_context_close(&cx);
        tw_release(&file);
    }
}

/* The forms are those of GNU tar's manual. */
TEST(a_size_is_octal_below_8_gib_and_binary_from_there_on) {
    enum { SIZE_AT = 124, SIZE_FIELD = 12 };
    const struct {
        uint64_t size;
        const char *field;
    } cases[] = {{(UINT64_C(8) << 30) - 1, "77777777777"},
                 {UINT64_C(8) << 30, "\x80\0\0\0\0\0\0\2\0\0\0\0"}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        test_result result = {0};
        pd_out out;
        pd_out_open(&out, NULL, test_result_sink(&result));
        pd_tar_begin(&(pd_tar){.out = &out}, pd_string("large"), cases[i].size);
        pd_out_flush(&out);
        assert_memory_equal(result.output.data + SIZE_AT, cases[i].field, SIZE_FIELD);
        test_result_free(&result);
    }
}
