/* Which files the outputs ask for when symbols are missing, and when they do not ask. */
#include <string.h>

#include "common/bytes.h"
#include "support/fixtures/outputs.h"
#include "support/host/memory_files.h"
#include "support/unit.h"

#define DRIVER (FIXTURE_KERNEL + 0x200000)
enum { VDSO = 0x20000 };

TEST(each_kind_of_gap_has_its_own_advice) {
    static const struct {
        uint64_t address;
        const char *advice;
    } cases[] = {{FIXTURE_KERNEL, "\"a copy of /proc/kallsyms made as root, in"},
                 {DRIVER, "the module's .ko file"},
                 {VDSO, "a new recording, made to a file"},
                 {JIT + 0x100, "the JIT's map file"},
                 {APP, "the debug file"},
                 {LIBC, "the file itself"},
                 {UNMAPPED, NULL}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_recording *r = fixture_new();
        tw_mmap(r, -1, DRIVER, 0x1000, 0, "/lib/modules/snd.ko");
        tw_mmap(r, FIXTURE_PID, VDSO, 0x1000, 0, "[vdso]");
        TW_RECORD(r, PD_RECORD_LOST, "88", 0, 1);
        FIXTURE_STACK(r, cases[i].address);
        if (cases[i].advice)
            SAYS(r, SUMMARY_JSON, cases[i].advice);
        else
            OMITS(r, SUMMARY_JSON, "the file itself");
        tw_free(r);
    }
}

TEST(a_damaged_file_and_a_replaced_one_have_their_own_advice) {
    tw_recording *r = fixture_new();
    pd_mmap map = {FIXTURE_PID,      FIXTURE_PID, .start = 0x30000,
                   .length = 0x1000, .prot = 5,   .filename = TW_BYTES("/bin/rebuilt")};
    for (map.inode = 1; map.inode <= 2; map.inode++) {
        tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER, &map);
        FIXTURE_STACK(r, map.start + TW_TEXT);
    }
    FIXTURE_STACK(r, APP + TW_TEXT);
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_symbol(&elf, "main", STB_GLOBAL, TW_TEXT, 16);
    pd_bytes whole = tw_elf_finish(&elf, r), cut = {whole.data, whole.size - 200};
    test_files files = {
        .files = {{PD_FILE_ELF, "/bin/rebuilt", whole}, {PD_FILE_ELF, "/bin/app", cut}}};
    assert_true(
        test_mentions(test_run_with_files(r, SUMMARY, &files), "a whole copy of the damaged"));
    assert_true(
        test_mentions(test_run_with_files(r, SUMMARY, &files), "and each build of the file"));
    tw_free(r);
}

static pd_bytes program_in(tw_recording *r, bool is_stripped) {
    tw_elf elf = tw_elf_new(EM_X86_64);
    elf.is_stripped = is_stripped;
    tw_elf_symbol(&elf, "main", STB_GLOBAL, TW_TEXT, 16);
    tw_elf_build_id(&elf, TW_BYTES("found"));
    return tw_elf_finish(&elf, r);
}

TEST(summary_gives_all_its_advice_at_once) {
    static const char *const paths[] = {"/rebuilt",  "/rebuilt", "/cut",
                                        "/stripped", "/cached",  "[vdso]"};
    static const char *const advice[] = {
        "each build of the file", "root's rights",  "the damaged file", "for a copy of /proc/kall",
        "the module's .ko file",  "the JIT's map",  "the debug file",   "for the result of `perf",
        "made to a file",         "was recorded, ", "the file itself"};
    tw_recording *r = fixture_new();
    for (size_t i = 0; i < TW_COUNT(paths); i++) {
        pd_mmap map = {
            FIXTURE_PID, FIXTURE_PID,    .start = (i + 1) << 16,         .length = 0x1000,
            .prot = 5,   .inode = i + 1, .filename = pd_string(paths[i])};
        tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER, &map);
        FIXTURE_STACK(r, map.start + TW_TEXT);
    }
    tw_mmap(r, -1, DRIVER, 0x1000, 0, "/lib/modules/snd.ko");
    static const uint64_t others[] = {UNMAPPED, FIXTURE_KERNEL, DRIVER, JIT, LIBC};
    for (size_t i = 0; i < TW_COUNT(others); i++) FIXTURE_STACK(r, others[i]);
    tw_add_build_id(r, "/cached", PD_CPUMODE_USER, TW_BYTES("cached"));
    pd_mmap uncached = {FIXTURE_PID,      FIXTURE_PID, .start = 0x100000,
                        .length = 0x1000, .prot = 5,   .filename = TW_BYTES("/another")};
    uncached.build_id = (pd_build_id){.size = 6, .bytes = "wanted"};
    tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER, &uncached);
    FIXTURE_STACK(r, uncached.start + TW_TEXT);

    pd_bytes whole = program_in(r, false);
    test_files files = {.files = {{PD_FILE_ELF, "/rebuilt", whole},
                                  {PD_FILE_ELF, "/cut", {whole.data, whole.size - 200}},
                                  {PD_FILE_ELF, "/stripped", program_in(r, true)},
                                  {PD_FILE_ELF, "/another", whole}}};
    for (size_t i = 0; i < TW_COUNT(advice); i++)
        if (!test_mentions(test_run_with_files(r, SUMMARY, &files), advice[i]))
            fail_msg("no advice has \"%s\"", advice[i]);
    tw_free(r);
}

TEST(symbols_are_missed_in_more_than_one_sample_of_a_hundred_and_only_in_modules) {
    tw_recording *r = fixture_new();
    for (int i = 0; i < 99; i++) FIXTURE_STACK(r, UNMAPPED);
    FIXTURE_STACK(r, LIBC);
    OMITS(r, JOB(FOLDED, .lines = false), "without symbols");
    FIXTURE_STACK(r, LIBC);
    SAYS(r, JOB(FOLDED, .lines = false), "without symbols");
    tw_free(r);
}

TEST(summary_asks_first_for_the_file_with_most_samples) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, PD_CONTEXT_USER, 0x1010);
    for (int i = 0; i < 2; i++) FIXTURE_STACK(r, PD_CONTEXT_USER, 0x2010, 0x1020);
    test_result result = fixture_run(r, SUMMARY_JSON, NULL);
    const char *gaps = strstr(test_output(&result), "\"missing_symbols\"");
    assert_non_null(gaps);
    assert_non_null(strstr(gaps, "/lib/libc.so"));
    assert_non_null(strstr(strstr(gaps, "/lib/libc.so"), "/bin/app"));
    test_result_free(&result);
    tw_free(r);
}

TEST(files_that_only_callers_lack_get_a_heading_of_their_own) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, LIBC);
    OMITS(r, SUMMARY, "callers alone");
    tw_free(r);
    r = fixture_new();
    FIXTURE_STACK(r, JIT, LIBC);
    SAYS(r, SUMMARY, "callers alone");
    tw_free(r);
}

TEST(a_file_with_symbols_may_lack_those_of_one_sample_or_caller_in_a_hundred) {
    enum { NAMED = APP + TW_TEXT + 1, NAMELESS = APP + 1 };
    for (int is_caller = 0; is_caller < 2; is_caller++) {
        tw_recording *r = fixture_new();
        for (int i = 0; i < 100; i++) FIXTURE_STACK(r, NAMED, NAMED);
        for (int count = 1; count <= 2; count++) {
            if (is_caller)
                FIXTURE_STACK(r, JIT, NAMELESS);
            else
                FIXTURE_STACK(r, NAMELESS);
            assert_int_equal(
                test_mentions(test_run_with_symbols(r, SUMMARY_JSON), "the debug file"), count > 1);
        }
        tw_free(r);
    }
}

TEST(one_file_without_a_build_id_is_named_alone) {
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, INLINED);
    SAYS(r, SUMMARY, "/bin/app was matched by name alone");
    tw_free(r);
}
