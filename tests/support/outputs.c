#include "support/outputs.h"

#include "support/memory_files.h"
#include "support/unit.h"
#include "support/wording.h"

void test_add_module(tw_recording *r, uint64_t number, int samples) {
    char path[80];
    (void)snprintf(path, sizeof path, "/%070d", (int)number);
    tw_mmap(r, FIXTURE_PID, (number + 1) << 16, 0x1000, 0, path);
    while (samples--) FIXTURE_STACK(r, (number + 1) << 16);
}

void test_add_command_line(tw_recording *r) {
    tw_buffer *body = tw_feature(r, PD_FEATURE_CMDLINE);
    tw_uint(body, 4, 1);
    tw_str(body, "perf");
}

test_result test_run_with_symbols(tw_recording *r, pd_job job) {
    tw_elf elf = tw_go_elf(tw_go_usual());
    test_files files = {.files = {{PD_FILE_ELF, "/bin/app", tw_elf_finish(&elf, r)},
                                  {PD_FILE_PERF_MAP, NULL, TW_BYTES("9000 10 jitted\n")}}};
    return test_run_with_files(r, job, &files);
}

test_result test_run_on_images(const tw_image *first, const tw_image *second, pd_job job) {
    test_source source = test_source_of(first);
    source.twice = second != NULL;
    if (second) source.second = tw_view(second->parts);
    return test_run(&job, &source, NULL, NULL);
}

bool test_mentions(test_result result, const char *words) {
    bool is_there = strstr(test_output(&result), words) != NULL;
    for (size_t i = 0; i < result.problem_count; i++)
        is_there |= strstr(result.problems[i].message, words) != NULL;
    test_result_free(&result);
    return test_note_search(words, is_there);
}

size_t test_count_mentions(test_result result, const char *words) {
    size_t count = 0;
    for (const char *at = test_output(&result); (at = strstr(at, words)); at++) count++;
    test_result_free(&result);
    test_note_search(words, count > 0);
    return count;
}

void test_expect_presence(const tw_recording *r, pd_job job, const char *part, bool is_there) {
    test_result result = fixture_run(r, job, NULL);
    if (test_contains(test_output(&result), part) != is_there)
        fail_msg("%s %s\nin %s", is_there ? "no" : "unwanted", part, test_output(&result));
    test_result_free(&result);
}

void test_expect_part(const tw_recording *r, pd_job job, const char *part) {
    test_expect_presence(r, job, part, true);
}
