/* What pack does with files that change under it, and with sizes that no test could write. */
#include <string.h>

#include "support/fixtures/opened.h"
#include "support/host/memory_files.h"
#include "support/unit.h"
#include "support/writer/writer_elf.h"
#include "writers/format/tar.h"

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
