/* Every allocation, and every call for a symbol file, fails in turn. Each story makes one kind of
 * thing many times over, so that the list of them has to grow while the story is told. */
#include <stdio.h>
#include <string.h>

#include "support/fixtures/fixture.h"
#include "support/host/memory_files.h"
#include "support/unit.h"
#include "support/writer/writer_elf.h"
#include "support/writer/writer_go.h"

enum { MANY = 10, APP = 0x1000, HEAD = 64 };

struct story {
    tw_recording *r;
    test_files files;
};

/* Once memory is short it often stays so, which the heap's single refusal does not show. */
struct scarce_heap {
    test_heap heap;
    bool stays_short;
};

static void *resize_scarce(void *context, void *block, size_t old_size, size_t new_size) {
    struct scarce_heap *scarce = context;
    test_heap *heap = &scarce->heap;
    if (new_size && scarce->stays_short && heap->requests >= heap->refuse_at) return NULL;
    return test_heap_memory(heap).resize(heap, block, old_size, new_size);
}

/* These jobs get the recording twice. */
static bool compares(const pd_job *job) {
    return job->command == PD_COMMAND_DIFF || strcmp(job->input_name, "twice") == 0;
}

static test_result run(const tw_image *image, const pd_job *job, test_files *files,
                       struct scarce_heap *scarce) {
    test_source source = test_source_of(image);
    test_result result = {0};
    pd_host host = {.next_input = compares(job) ? test_source_again : NULL,
                    .memory = {scarce, resize_scarce},
                    .input = test_source_input(&source),
                    .output = test_result_sink(&result),
                    .files = test_files_provider(files)};
    result.status = pd_run(job, &host);
    assert_int_equal(scarce->heap.held, 0);
    assert_int_equal(files->open_count, 0);
    return result;
}

static void refuse_each_allocation(const tw_image *image, const pd_job *job, test_files files) {
    struct scarce_heap plenty = {0};
    test_result whole = run(image, job, &files, &plenty);
    assert_int_equal(whole.status, PD_COMPLETE);
    bool is_all_or_nothing = job->command == PD_COMMAND_FOLDED ||
                             job->command == PD_COMMAND_REPORT || job->command == PD_COMMAND_DIFF;
    for (size_t i = 0; i < 2 * plenty.heap.requests; i++) {
        test_result result =
            run(image, job, &files, &(struct scarce_heap){{.refuse_at = 1 + i / 2}, i % 2});
        /* Optional memory is refused with a warning, or at no cost if it is only a cache. */
        if (result.status == PD_COMPLETE && test_problem(&result, "missing-debug-info")) {
            assert_true(result.output.size);
            test_result_free(&result);
            continue;
        }
        if (result.status == PD_COMPLETE && files.files[0].path) {
            assert_int_equal(result.output.size, whole.output.size);
            assert_memory_equal(result.output.data, whole.output.data, whole.output.size);
        } else {
            assert_int_equal(result.status, PD_LIMIT);
        }
        if (is_all_or_nothing && result.output.size)
            assert_string_equal(test_output(&result), test_output(&whole));
        /* These give a size or the status first, and do not start once the run has stopped. */
        if (job->command == PD_COMMAND_REPAIR || job->command == PD_COMMAND_FLAMEGRAPH)
            assert_true(!result.output.size ||
                        !memcmp(result.output.data, whole.output.data, HEAD));
        test_result_free(&result);
    }
    test_result_free(&whole);
}

static size_t count_samples(test_result *script) {
    size_t count = 0;
    for (const char *at = test_output(script); (at = strstr(at, "\n\n")); at++) count++;
    return count;
}

/* A symbol file that fails costs names, and never a sample. The loss is reported, unless the file
 * fails when it is first opened, and so is missing. */
static void fail_each_file_call(const tw_image *image, test_files files) {
    pd_job job = {.command = PD_COMMAND_SCRIPT};
    test_result whole = run(image, &job, &files, &(struct scarce_heap){0});
    for (size_t failing = files.calls; failing; failing--) {
        files.calls = 0;
        files.fail_at = failing;
        test_result result = run(image, &job, &files, &(struct scarce_heap){0});
        assert_int_equal(result.status, PD_COMPLETE);
        assert_int_equal(count_samples(&result), count_samples(&whole));
        if (failing > 1) assert_non_null(test_problem(&result, "incomplete-symbols"));
        test_result_free(&result);
    }
    test_result_free(&whole);
}

/* `proof` is a part of the folded stacks, and shows that the story reaches what it is about. Frees
 * the recording. */
static void sweep(struct story story, const char *proof, tw_words commands) {
    test_result folded =
        test_run_with_files(story.r, (pd_job){.command = PD_COMMAND_FOLDED}, &story.files);
    if (!strstr(test_output(&folded), proof)) fail_msg("no %s in %s", proof, test_output(&folded));
    test_result_free(&folded);
    story.files.calls = 0;

    tw_image image = tw_write(story.r, &(tw_layout){0});
    for (size_t i = 0; i < commands.count; i++) {
        /* The filter keeps everything, but has to look. */
        pd_job job = {.command = (pd_command)commands.items[i], .filter.to = UINT64_MAX};
        refuse_each_allocation(&image, &job, story.files);
    }
    fail_each_file_call(&image, story.files);
    tw_image_free(&image);
    tw_free(story.r);
}

#define ONLY_FOLDED TW_WORDS(PD_COMMAND_FOLDED)

TEST(processes_that_start_with_each_kind_of_record) {
    for (int first = 0; first < 4; first++) {
        tw_recording *r = fixture_new();
        for (int32_t pid = 100; pid < 100 + MANY; pid++) {
            if (first == 1) tw_mmap(r, pid, APP, 0x1000, 0, "/bin/app");
            if (first == 2) tw_comm(r, pid, pid, "child", false);
            if (first == 3) tw_fork(r, pid, pid, pid + 100, pid + 100);
            fixture_sample(r, (tw_sample){.pid = pid, .ip = APP});
        }
        sweep((struct story){.r = r}, first == 2 ? "child;[unknown] 10\n" : ":109;", ONLY_FOLDED);
    }
}

TEST(counters_of_a_group_on_two_kinds_of_core) {
    tw_recording *r = tw_new(false);
    pd_attr attr = {.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_READ,
                    .read_format = PD_READ_GROUP | PD_READ_ID};
    uint64_t core = tw_add_event(r, "cpu_core/cycles/", &attr)->ids[0];
    uint64_t atom = tw_add_event(r, "cpu_atom/cycles/", &attr)->ids[0];
    fixture_add_process(r);
    pd_counter counters[] = {{100, core, 0}, {20, atom, 0}};
    fixture_sample(r, (tw_sample){.ip = APP, .counters = counters, .counter_count = 2});
    TW_RECORD(r, PD_RECORD_STAT, "844888", core, 0, 0, 5, 1, 1);
    sweep((struct story){.r = r}, "app;[app] 120\n",
          TW_WORDS(PD_COMMAND_REPORT, PD_COMMAND_SUMMARY, PD_COMMAND_REPAIR));
}

TEST(deep_stacks_and_a_long_name_in_every_output) {
    static char map[6000] = "9000 100 ";
    memset(map + strlen(map), 'n', 5000);
    map[strlen(map)] = '\n';
    uint64_t deep[150];
    for (size_t i = 0; i < TW_COUNT(deep); i++) deep[i] = APP + i % MANY;
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, 0x9000, APP, 0x2000);
    fixture_sample(r, (tw_sample){.callchain = {deep, TW_COUNT(deep)}});
    test_file file = {PD_FILE_PERF_MAP, NULL, {(const uint8_t *)map, strlen(map)}};
    sweep((struct story){r, {.files = {file}, .hides_text_sizes = true}}, "[app];nnnn",
          TW_WORDS(PD_COMMAND_SCRIPT, PD_COMMAND_FOLDED, PD_COMMAND_REPORT, PD_COMMAND_PPROF,
                   PD_COMMAND_FLAMEGRAPH));
}

TEST(a_stack_that_is_unwound) {
    tw_recording *r = tw_new(false);
    tw_add_event(
        r, "cycles",
        &(pd_attr){.sample_type = TW_USUAL_FIELDS | PD_SAMPLE_REGS_USER | PD_SAMPLE_STACK_USER,
                   .sample_regs_user = 7 << 6 /* BP, SP and IP */});
    fixture_add_process(r);
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_build_id(&elf, TW_BYTES("\1\2\3\4"));
    tw_buffer stack = {0};
    for (uint64_t i = MANY; i--;) {
        tw_elf_symbol(&elf, "_Z4stepv", STB_GLOBAL, TW_TEXT + 16 * i, 16);
        tw_elf_frame(&elf, TW_UDATA4, TW_TEXT + 16 * i, 16, TW_BYTES(""));
        tw_uint(&stack, 8, APP + TW_TEXT + 16 * i + 4);
    }
    fixture_sample(r, (tw_sample){.ip = APP + TW_TEXT,
                                  .user_registers = {2, TW_WORDS(0, 0x7000, APP + TW_TEXT)},
                                  .user_stack = tw_view(&stack)});
    tw_release(&stack);
    sweep((struct story){r, {.files = {{PD_FILE_ELF, "/bin/app", tw_elf_finish(&elf, r)}}}},
          "step;step;step", ONLY_FOLDED);
}

TEST(stubs_that_are_named_in_order) {
    static const uint8_t code[32 + 16 * MANY];
    tw_elf elf = tw_elf_new(EM_RISCV);
    tw_elf_stubs(&elf, ".plt", (pd_bytes){code, sizeof code}, ".rela.plt", MANY);
    tw_recording *r = fixture_new();
    FIXTURE_STACK(r, APP + TW_PLT + sizeof code - 1);
    sweep((struct story){r, {.files = {{PD_FILE_ELF, "/bin/app", tw_elf_finish(&elf, r)}}}},
          "app;import9@plt 1\n", ONLY_FOLDED);
}

TEST(a_kernel_and_its_modules) {
    tw_recording *r = fixture_new();
    char kallsyms[1000] = "ffffffff81000000 T _text\n";
    for (int i = 0; i < MANY; i++) {
        char path[32];
        uint64_t start = FIXTURE_KERNEL + 0x200000 + 0x1000 * (uint64_t)i;
        (void)snprintf(path, sizeof path, "/lib/m%d.ko", i);
        (void)snprintf(kallsyms + strlen(kallsyms), sizeof kallsyms - strlen(kallsyms),
                       "%llx t f%d\t[m%d]\n", (unsigned long long)start, i, i);
        tw_mmap(r, -1, start, 0x1000, 0, path);
        FIXTURE_STACK(r, start, FIXTURE_KERNEL);
    }
    test_file file = {PD_FILE_KALLSYMS, NULL, {(const uint8_t *)kallsyms, strlen(kallsyms)}};
    sweep((struct story){r, {.files = {file}}}, "app;_text;f9 1\n", ONLY_FOLDED);
}

TEST(symbols_in_a_simpleperf_recording) {
    enum { ELF_FILE = 2 };
    tw_recording *r = fixture_new();
    tw_buffer *feature = tw_feature(r, PD_FEATURE_FILE);
    tw_uint(feature, 4, 0);
    tw_cstring(feature, "/bin/app");
    TW_PUT(feature, "48484", ELF_FILE, 0, 1, 0, 16);
    tw_cstring(feature, "in_feature");
    tw_set(feature, 0, 4, feature->size - 4);

    tw_buffer *body = tw_begin(r, PD_RECORD_SIMPLEPERF_DSO, 0);
    TW_PUT(body, "888", ELF_FILE, 1, 0);
    tw_text(body, "/lib/other.so");
    tw_end(r);
    body = tw_begin(r, PD_RECORD_SIMPLEPERF_SYMBOL, 0);
    TW_PUT(body, "888", 0, 16, 1);
    tw_text(body, "in_record");
    tw_end(r);
    tw_mmap(r, FIXTURE_PID, 0x3000, 0x1000, 0x1000, "/lib/other.so");
    FIXTURE_STACK(r, APP, 0x3000);
    sweep((struct story){.r = r}, "app;in_record;in_feature 1\n", ONLY_FOLDED);
}

/* Threads that wait, files with inodes, JIT code, and calls that are inlined, in several parts. */
static tw_recording *busy_recording(void) {
    enum { SWITCHES = 3, HAS_SWITCH_RECORDS = 1 << 26 };
    tw_recording *r = fixture_new();
    tw_add_event(r, "cs",
                 &(pd_attr){PD_TYPE_SOFTWARE, .config = SWITCHES, .sample_type = TW_USUAL_FIELDS,
                            .flags = HAS_SWITCH_RECORDS});
    /* They fill a new vector, so that it has to grow for the event of the waits. */
    while (r->event_count < 8) tw_add_event(r, "unused", &r->events[0].attr);
    for (uint64_t i = 0; i < 3 * (uint64_t)MANY; i++) {
        char path[32];
        (void)snprintf(path, sizeof path, "/lib/%d.so", (int)i);
        uint64_t library = 0x10000 * (i + 1), inner = APP + TW_TEXT + i;
        int32_t tid = r->now.tid = 100 + (int32_t)i;
        r->now.pid = FIXTURE_PID;
        r->part = (uint32_t)(i % 3);
        tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER,
                   &(pd_mmap){FIXTURE_PID, FIXTURE_PID, library, 0x1000, .inode = 1 + i,
                              .filename = {(const uint8_t *)path, strlen(path)}});
        tw_comm(r, FIXTURE_PID, tid, path, false);
        tw_fork(r, tid + 100, tid + 100, tid + 200, tid + 200);
        FIXTURE_STACK(r, library, APP + TW_TEXT, 0x9000);
        fixture_sample(r,
                       (tw_sample){.tid = tid, .cpu = tid, .callchain = TW_WORDS(inner, library)});
        fixture_sample(r,
                       (tw_sample){.event = 1, .tid = tid, .callchain = TW_WORDS(inner, 0x9000)});
        tw_begin(r, PD_RECORD_SWITCH, PD_MISC_SWITCH_OUT);
        tw_end(r);
    }
    return r;
}

TEST(each_question_about_a_busy_recording) {
    static const pd_job jobs[] = {
        {PD_COMMAND_REPORT, .sort = {PD_BY_CPU, PD_BY_LINE}, .inlining = PD_INLINE_ON},
        {PD_COMMAND_REPORT, .function = "main.f", .inlining = PD_INLINE_ON},
        {PD_COMMAND_FOLDED, .filter.comm = "app", .lines = true, .inlining = PD_INLINE_ON},
        {.command = PD_COMMAND_FLAMEGRAPH},
        {PD_COMMAND_FLAMEGRAPH, .input_name = "twice"},
        {.command = PD_COMMAND_PPROF},
        {PD_COMMAND_SUMMARY, .json = true},
        {PD_COMMAND_REPAIR, .scrub = true},
        {PD_COMMAND_DIFF, .json = true}};
    tw_recording *r = busy_recording();
    tw_elf elf = tw_go_elf(tw_go_usual());
    test_files files = {.files = {{PD_FILE_ELF, "/bin/app", tw_elf_finish(&elf, r)}}};
    for (size_t i = 0; i < TW_COUNT(jobs); i++) {
        pd_container container = i == 0 ? PD_CONTAINER_DIRECTORY : PD_CONTAINER_FILE;
        tw_image image = tw_write(r, &(tw_layout){.container = container});
        refuse_each_allocation(&image, &jobs[i], files);
        tw_image_free(&image);
    }
    tw_free(r);
}
