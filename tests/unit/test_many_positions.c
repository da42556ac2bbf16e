/* Enough distinct positions to start the fast paths of profile/locations.c. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "support/fixtures/fixture.h"
#include "support/host/memory_files.h"
#include "support/unit.h"
#include "support/writer/writer_elf.h"

enum { APP = 0x1000, SAMPLES = 60000 };
enum { KERNEL_FUNCTIONS = 700, KERNEL_STRIDE = 37 };
/* Each of the program's functions is followed by a gap with no name. */
enum { APP_FUNCTIONS = 60, APP_STRIDE = 50, APP_SIZE = 41 };

static void add_line(tw_buffer *text, const char *name, size_t samples) {
    char line[64];
    int size = snprintf(line, sizeof line, "app;%s %zu\n", name, samples);
    if (samples) tw_append(text, line, (size_t)size);
}

TEST(each_of_many_positions_counts_for_its_own_function) {
    tw_recording *r = fixture_new();
    size_t in_kernel[KERNEL_FUNCTIONS] = {0}, in_app[APP_FUNCTIONS] = {0}, in_gaps = 0;
    tw_choices choices = {.state = 1};
    for (size_t i = 0; i < SAMPLES; i++) {
        if (i % 8) {
            size_t offset = tw_below(&choices, KERNEL_FUNCTIONS * KERNEL_STRIDE);
            fixture_sample(r, (tw_sample){.ip = FIXTURE_KERNEL + offset});
            in_kernel[offset / KERNEL_STRIDE]++;
        } else {
            size_t offset = tw_below(&choices, APP_FUNCTIONS * APP_STRIDE);
            fixture_sample(r, (tw_sample){.ip = APP + TW_TEXT + offset});
            ++*(offset % APP_STRIDE < APP_SIZE ? &in_app[offset / APP_STRIDE] : &in_gaps);
        }
    }
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_buffer kallsyms = {0}, expected = {0};
    char name[16], line[64];
    add_line(&expected, "[app]", in_gaps);
    for (size_t i = 0; i < APP_FUNCTIONS; i++) {
        (void)snprintf(name, sizeof name, "f%03zu", i);
        tw_elf_symbol(&elf, name, STB_GLOBAL, TW_TEXT + i * APP_STRIDE, APP_SIZE);
        add_line(&expected, name, in_app[i]);
    }
    for (size_t i = 0; i < KERNEL_FUNCTIONS; i++) {
        (void)snprintf(name, sizeof name, "k%03zu", i);
        uint64_t start = FIXTURE_KERNEL + i * KERNEL_STRIDE;
        if (!i)
            tw_append(&kallsyms, line,
                      (size_t)snprintf(line, sizeof line, "%" PRIx64 " T _text\n", start));
        tw_append(&kallsyms, line,
                  (size_t)snprintf(line, sizeof line, "%" PRIx64 " T %s\n", start, name));
        add_line(&expected, name, in_kernel[i]);
    }
    tw_append(&expected, "", 1);
    pd_bytes program = tw_elf_finish(&elf, r);
    for (int is_plain = 0; is_plain <= 1; is_plain++) {
        test_files files = {.files = {{PD_FILE_ELF, "/bin/app", program},
                                      {PD_FILE_KALLSYMS, NULL, tw_view(&kallsyms)}}};
        pd_job job = {.command = PD_COMMAND_FOLDED, .options.no_fast_paths = is_plain};
        test_result result = test_run_with_files(r, job, &files);
        assert_string_equal(test_output(&result), (const char *)expected.data);
        test_result_free(&result);
    }
    tw_release(&kallsyms);
    tw_release(&expected);
    tw_free(r);
}

/* Rows of equal weight come in an order that depends on how the stacks are numbered. */
TEST(the_fast_paths_keep_the_order_of_tied_rows) {
    tw_recording *r = fixture_new();
    tw_choices choices = {.state = 1};
    tw_buffer kallsyms = {0};
    char line[64];
    tw_append(&kallsyms, line, (size_t)sprintf(line, "%" PRIx64 " T _text\n", FIXTURE_KERNEL));
    for (size_t i = 1; i < 3000; i++)
        tw_append(&kallsyms, line,
                  (size_t)sprintf(line, "%" PRIx64 " T k%zu\n", FIXTURE_KERNEL + 256 * i, i));
    for (size_t i = 0; i < 10000; i++) {
        uint64_t leaf = FIXTURE_KERNEL + tw_below(&choices, 3000 * 256);
        FIXTURE_STACK(r, PD_CONTEXT_KERNEL, leaf, FIXTURE_KERNEL + tw_below(&choices, 16 * 256));
    }
    test_result results[2];
    for (int is_plain = 0; is_plain <= 1; is_plain++) {
        test_files files = {.files = {{PD_FILE_KALLSYMS, NULL, tw_view(&kallsyms)}}};
        pd_job job = {.command = PD_COMMAND_REPORT,
                      .options.no_fast_paths = is_plain,
                      .rows = UINT32_MAX,
                      .children = PD_CHILDREN_FIRST,
                      .settings = "sort=module\0sort=function\0"};
        results[is_plain] = test_run_with_files(r, job, &files);
    }
    assert_non_null(strstr(test_output(&results[0]), " k1\n"));
    assert_string_equal(test_output(&results[0]), test_output(&results[1]));
    test_result_free(&results[0]);
    test_result_free(&results[1]);
    tw_release(&kallsyms);
    tw_free(r);
}

/* Old versions of simpleperf show who wrote a recording only by such records. */
TEST(symbol_records_name_the_later_samples_however_many_came_before) {
    enum { LIBRARY = 0x100000, POSITIONS = 9000, ELF_FILE = 2 };
    tw_recording *r = fixture_new();
    tw_mmap(r, FIXTURE_PID, LIBRARY, POSITIONS, 0, "/lib/z.so");
    for (size_t i = 0; i < POSITIONS; i++) fixture_sample(r, (tw_sample){.ip = LIBRARY + i});
    /* The last sample is still being sorted when the records come. */
    FIXTURE_STACK(r, 0x1000);
    for (size_t i = 0; i < 2; i++) tw_round(r);
    tw_buffer *body = tw_begin(r, PD_RECORD_SIMPLEPERF_DSO, 0);
    TW_PUT(body, "888", ELF_FILE, 1, 0);
    tw_text(body, "/lib/z.so");
    tw_end(r);
    body = tw_begin(r, PD_RECORD_SIMPLEPERF_SYMBOL, 0);
    TW_PUT(body, "888", 0, POSITIONS, 1);
    tw_text(body, "late");
    tw_end(r);
    tw_comm(r, FIXTURE_PID, FIXTURE_PID, "later", false);
    for (size_t i = 0; i < POSITIONS; i++) fixture_sample(r, (tw_sample){.ip = LIBRARY + i});
    for (int is_plain = 0; is_plain <= 1; is_plain++) {
        pd_job job = {.command = PD_COMMAND_FOLDED, .options.no_fast_paths = is_plain};
        test_result result = fixture_run(r, job, NULL);
        assert_string_equal(test_output(&result),
                            "app;[app] 1\napp;[z.so] 9000\nlater;late 9000\n");
        test_result_free(&result);
    }
    tw_free(r);
}
