/* Threads that run, wait, exit and come back in any order: waits are as long as a plain model says,
 * and every form of report, script and diff accounts for the same samples. The input is a script of
 * choices.
 *
 * fuzz: seeds=scripts max_len=1024 */
#include <stdlib.h>
#include <string.h>

#include "harness/profiles.h"
#include "harness/sums.h"
#include "support/fixtures/fixture.h"

enum { THREADS = 3, SWITCHES = 1, BPF_OUTPUT = 10, ATTR_CONTEXT_SWITCH = 1 << 26 };

struct model {
    uint64_t left_at[THREADS]; /* 0 unless it waits */
    bool has_exited[THREADS];
    uint64_t waited, last_time;
};

static void add_sample(tw_recording *r, tw_choices *choices, uint32_t event) {
    uint64_t *chain = tw_keep(r, NULL, 4 * sizeof *chain);
    chain[0] = PD_CONTEXT_USER;
    for (size_t i = 1; i < 4; i++)
        chain[i] = (tw_one_in(choices, 6) ? 0x1000 : 0x9000) + 8 * tw_below(choices, 10);
    tw_add_sample(r, &(tw_sample){.event = event,
                                  .pid = FIXTURE_PID,
                                  .tid = r->now.tid,
                                  .time = r->now.time,
                                  .period = 1,
                                  .cpu = (int32_t)tw_below(choices, 2),
                                  .ip = chain[1],
                                  .callchain = {chain, 2 + tw_below(choices, 3)}});
}

static void add_step(tw_recording *r, tw_choices *choices, struct model *model) {
    size_t thread = tw_below(choices, THREADS), step = tw_below(choices, 12);
    uint64_t *left_at = &model->left_at[thread];
    r->now.pid = FIXTURE_PID;
    r->now.tid = FIXTURE_PID + 1 + (int32_t)thread;
    model->last_time = r->now.time += 1 + (tw_below(choices, 100) << tw_below(choices, 24));
    if (step < 4) {
        add_sample(r, choices, 0);
    } else if (step < 6) {
        add_sample(r, choices, SWITCHES);
        *left_at = 0; /* if it seemed to wait, its switch in was lost */
    } else if (step < 8) {
        (void)tw_begin(r, PD_RECORD_SWITCH, PD_MISC_SWITCH_OUT);
        tw_end(r);
        if (!*left_at && !model->has_exited[thread]) *left_at = model->last_time;
    } else if (step < 10) {
        (void)tw_begin(r, PD_RECORD_SWITCH, 0);
        tw_end(r);
        if (*left_at) model->waited += model->last_time - *left_at;
        *left_at = 0;
    } else {
        model->has_exited[thread] = step == 10;
        TW_PUT(tw_begin(r, step == 10 ? PD_RECORD_EXIT : PD_RECORD_FORK, 0), "44448", FIXTURE_PID,
               FIXTURE_PID, r->now.tid, FIXTURE_PID, r->now.time);
        tw_end(r);
        *left_at = 0;
    }
}

/* As newer versions of `perf record --off-cpu` write it: all in the RAW data. */
static void add_off_cpu_sample(tw_recording *r, tw_choices *choices, uint32_t event) {
    int32_t ids[] = {FIXTURE_PID, FIXTURE_PID + (int32_t)tw_below(choices, THREADS)};
    size_t is_swapped = tw_below(choices, 2);
    tw_buffer raw = {0};
    TW_PUT(&raw, "4488884", ids[is_swapped], ids[!is_swapped], tw_below(choices, 1 << 20),
           tw_below(choices, 4), PD_CONTEXT_USER, 0x9000 + 8 * tw_below(choices, 10), 0);
    size_t size = tw_one_in(choices, 8) ? 4 : raw.size;
    tw_add_sample(r, &(tw_sample){.event = event,
                                  .time = ++r->now.time,
                                  .raw = {tw_keep(r, raw.data, size), size}});
    tw_release(&raw);
}

/* A recording to compare with, whose samples may be far from those of the first. */
static tw_image another_recording(tw_choices *choices) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, tw_one_in(choices, 8) ? "other" : "cycles",
                 &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    bool has_off_cpu = tw_one_in(choices, 3);
    if (has_off_cpu)
        tw_add_event(r, "offcpu-time",
                     &(pd_attr){.type = PD_TYPE_SOFTWARE,
                                .config = BPF_OUTPUT,
                                .sample_type = (TW_USUAL_FIELDS & ~(uint64_t)PD_SAMPLE_CALLCHAIN) |
                                               PD_SAMPLE_RAW});
    fixture_add_process(r);
    TW_PUT(tw_begin(r, PD_RECORD_FORK, 0), "44448", FIXTURE_PID, FIXTURE_PID, FIXTURE_PID + 1,
           FIXTURE_PID, r->now.time);
    tw_end(r);
    tw_choices same = *choices;
    for (size_t left = tw_below(choices, 128); left; left--) {
        tw_choices again = same;
        r->now.tid = FIXTURE_PID + 1;
        r->now.time += 1000;
        if (has_off_cpu && tw_one_in(choices, 4))
            add_off_cpu_sample(r, choices, 1);
        else
            add_sample(r, tw_one_in(choices, 4) ? choices : &again, 0);
    }
    tw_image image = tw_write(r, &(tw_layout){0});
    tw_free(r);
    return image;
}

/* The sum of the numbers that follow `key` in the output. */
static uint64_t ask(pd_job job, test_source source, const char *key) {
    pd_files files = fuzz_jit_map();
    job.json = true;
    test_result result = fuzz_run(job, source, NULL, &files);
    REQUIRE(result.status == PD_COMPLETE, "a sound recording has an answer");
    uint64_t sum = 0;
    for (const char *at = test_output(&result); (at = strstr(at, key));)
        sum += strtoull(at += strlen(key), NULL, 10);
    test_result_free(&result);
    return sum;
}

static pd_job any_question(tw_choices *choices) {
    static const pd_command commands[] = {
        PD_COMMAND_REPORT, PD_COMMAND_REPORT, PD_COMMAND_SCRIPT,    PD_COMMAND_SUMMARY,
        PD_COMMAND_DIFF,   PD_COMMAND_FOLDED, PD_COMMAND_FLAMEGRAPH};
    static const char *const functions[] = {"", "", "", "f", "f#2", "f#9", "name", "[", "#", "a;b"};
    pd_job job = {.command = TW_ANY(choices, commands)};
    size_t flags = tw_below(choices, 1 << 10);
    job.json = flags & 1, job.verbose = job.header = flags & 2, job.nanoseconds = flags & 4;
    job.hides_callchains = flags & 8, job.lines = flags & 16, job.rows = flags & 32 ? 2 : 0;
    job.children = (pd_children)tw_below(choices, 3);
    job.inlining = (pd_inlining)tw_below(choices, 3);
    for (size_t i = tw_below(choices, 4); i--;)
        job.sort[i] = (uint8_t)(1 + tw_below(choices, PD_BY_LINE));
    strcpy(job.function, TW_ANY(choices, functions)); /* NOLINT: they are short */
    if (flags & 64) job.fields.added = (uint32_t)tw_below(choices, 1 << 13);
    if (flags & 64) job.fields.removed = (uint32_t)tw_below(choices, 1 << 13);
    if (flags & 128) job.filter = (pd_filter){.event = "off-cpu"};
    if (flags & 256) job.filter.from = 1000, job.filter.to = 1 << 20;
    job.settings = fuzz_any_settings(choices);
    job.filter.from_is_relative = job.filter.to_is_relative = flags & 512;
    return job;
}

static void require_agreement(test_source source, tw_choices *choices, uint64_t waited) {
    pd_job report = {.command = PD_COMMAND_REPORT, .filter.event = "off-cpu"};
    REQUIRE(ask(report, source, "\"self\": ") == waited, "waits are as long as the switches say");
    uint64_t samples = ask((pd_job){.command = PD_COMMAND_REPORT}, source, "\"self_samples\": ");
    report = (pd_job){.command = PD_COMMAND_REPORT};
    for (size_t i = 1 + tw_below(choices, 3); i--;)
        report.sort[i] = (uint8_t)(1 + tw_below(choices, PD_BY_LINE));
    REQUIRE(ask(report, source, "\"self_samples\": ") == samples, "each sample is in one row");
    source.twice = true;
    pd_job diff = {.command = PD_COMMAND_DIFF};
    REQUIRE(ask(diff, source, "\"after_samples\": ") == samples &&
                !ask(diff, source, "\"change\": "),
            "a recording does not differ from itself");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tw_choices choices = fuzz_script(data, size);
    tw_choices options = {.state = tw_below(&choices, 1 << 16)};
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cycles",
                 &(pd_attr){.sample_type = TW_USUAL_FIELDS, .flags = ATTR_CONTEXT_SWITCH});
    tw_add_event(r, "cs",
                 &(pd_attr){.type = PD_TYPE_SOFTWARE, .config = 3, .sample_type = TW_USUAL_FIELDS});
    fixture_add_process(r);
    struct model model = {0};
    for (size_t left = tw_below(&choices, 128); left; left--) add_step(r, &choices, &model);
    for (size_t i = 0; i < THREADS; i++)
        if (model.left_at[i]) model.waited += model.last_time - model.left_at[i];

    tw_image image = tw_write(r, &(tw_layout){0});
    test_source source = test_source_of(&image);
    require_agreement(source, &options, model.waited);
    pd_files names = fuzz_jit_map();
    fuzz_require_sum_doubles(source, &names, &options);
    tw_image other = another_recording(&options);
    for (size_t i = 0; i < 6; i++) {
        source = test_source_of(tw_one_in(&options, 4) ? &other : &image);
        if (tw_one_in(&options, 2)) source.second = tw_view(&other.parts[0]);
        pd_job job = any_question(&options);
        pd_files files = fuzz_jit_map();
        source.twice = job.command >= PD_COMMAND_FOLDED && job.command != PD_COMMAND_REPORT &&
                       !tw_one_in(&options, 4);
        test_result result = fuzz_run(job, source, &options, &files);
        test_result_free(&result);
    }
    tw_image_free(&other);
    tw_image_free(&image);
    tw_free(r);
    return 0;
}
