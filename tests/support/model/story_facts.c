/* What the recording of a story holds beside threads and samples. */
#include "support/model/teller.h"

/* The words of a command line have bars between them here. Results that are passed on keep them up
 * to the recorded program, since what follows that may be a password. */
static void add_command_line(struct teller *t) {
    static const char *const recorders[] = {"perf|record", "/usr/bin/perf|rec", "perf|c2c|record"};
    static const char *const options[] = {
        "|-g",          "|-F|99",    "|-e|cycles", "|-age|cycles",        "|-m|16M",
        "|-o|out.data", "|-F99",     "|-ag",       "|--call-graph|dwarf", "|--event=cycles",
        "|-z",          "|-p|1,4-7", "|-c|1000",   "|--switch-events",    "|--count|10k"};
    static const char *const programs[] = {"|./app",  "|--|./app", "|7z", "|--|-x",
                                           "|record", "|-g|99",    "|-",  "|--|99"};
    static const char *const arguments[] = {"|secret", "|--password=x", "|-e", "|--", "|5"};
    tw_choices *choices = t->choices;
    const char *kept = TW_ANY(choices, recorders), *rest = "";
    /* perf record's -k and -u take a value, and those of perf c2c record take none. */
    if (tw_one_in(choices, 4)) kept = MODEL_TEXT(kept, strstr(kept, "c2c") ? "|-u" : "|-u|root");
    for (size_t left = tw_below(choices, 3); left; left--)
        kept = MODEL_TEXT(kept, TW_ANY(choices, options));
    if (!tw_one_in(choices, 8)) {
        kept = MODEL_TEXT(kept, TW_ANY(choices, programs));
        for (size_t left = tw_below(choices, 3); left; left--)
            rest = MODEL_TEXT(rest, TW_ANY(choices, arguments));
    }
    if (tw_one_in(choices, 16)) kept = "perf", rest = "|top|./app|secret";

    const char *all = MODEL_TEXT(kept, rest);
    t->story->command = model_replaced(all, '|', ' ');
    t->story->command_without_arguments =
        MODEL_TEXT(model_replaced(kept, '|', ' '), *rest ? " ..." : "");
    if (tw_one_in(choices, 8)) all = t->story->command; /* hiperf writes one string */
    tw_buffer *feature = tw_feature(t->file, PD_FEATURE_CMDLINE);
    tw_uint(feature, 4, 0);
    for (uint64_t count = 1; *all; count++) {
        tw_str(feature, model_take(&all, '|'));
        tw_set(feature, 0, 4, count);
    }
}

static void list(struct teller *t, const char *path, pd_cpumode mode, const char *id) {
    tw_add_build_id(t->file, path, mode, model_bytes_of(id));
}

#define KERNEL_ID "the kernel's own id."
#define DRIVER_ID "the driver's own id."
#define VDSO_ID "the vdso, in 64 bits"
#define LOW_VDSO_ID "the vdso, in 32 bits"

/* The list may call the kernel by its file. Two containers have different C libraries at one path,
 * so neither id can be believed. */
static void list_build_ids(struct teller *t) {
    list(t, model_app.path, PD_CPUMODE_USER, model_app.build_id);
    list(t, model_missing.path, PD_CPUMODE_USER, model_missing.build_id);
    list(t, tw_one_in(t->choices, 2) ? "/boot/vmlinux-6" : model_kernel.path, PD_CPUMODE_KERNEL,
         KERNEL_ID);
    list(t, model_kernel.path, PD_CPUMODE_GUEST_KERNEL, "the kernel of a host");
    list(t, "/elsewhere/snd-pcm.ko", PD_CPUMODE_KERNEL, DRIVER_ID);
    list(t, "[vdso]", PD_CPUMODE_USER, VDSO_ID);
    list(t, "[vdso32]", PD_CPUMODE_USER, LOW_VDSO_ID);
    list(t, model_libc.path, PD_CPUMODE_USER, "a library, one build");
    list(t, model_libc.path, PD_CPUMODE_USER, "a library, its twin.");
}

const char *story_build_id(const struct teller *t, const model_program *program) {
    if (program->build_id) return program->build_id;
    if (!t->lists_build_ids) return "";
    if (program == &model_vdso) return t->user_base > UINT32_MAX ? VDSO_ID : LOW_VDSO_ID;
    return program == &model_kernel ? KERNEL_ID : program == &model_driver ? DRIVER_ID : "";
}

void story_describe(struct teller *t) {
    add_command_line(t);
    t->story->arch = t->story->files.is_aarch64 ? "aarch64" : "x86_64";
    tw_str(tw_feature(t->file, PD_FEATURE_ARCH), t->story->arch);
    TW_PUT(tw_feature(t->file, PD_FEATURE_NRCPUS), "44", 1024, CPUS);
    tw_str(tw_feature(t->file, PD_FEATURE_CPUDESC), "a CPU");
    tw_uint(tw_feature(t->file, PD_FEATURE_TOTAL_MEM), 8, 3 << 20);
    t->lists_build_ids = tw_one_in(t->choices, 3);
    if (t->lists_build_ids) list_build_ids(t);
    if (tw_one_in(t->choices, 2)) {
        const uint64_t now = UINT64_C(1700000000000000000);
        TW_PUT(tw_feature(t->file, PD_FEATURE_CLOCK_DATA), "4488", 1, 1, now, t->time);
        t->story->wall_clock_offset = now - t->time;
    }
}

/* perf itself adds records with no time, which say again what the LOST records have said. */
void story_lose_samples(struct teller *t) {
    model_story *story = t->story;
    uint64_t *const sums[] = {&story->lost_records, &story->lost_in_hardware, &story->lost_again,
                              &story->dropped_by_bpf};
    uint64_t *sum = TW_ANY(t->choices, sums), count = 1 + tw_below(t->choices, 3);
    *sum += count;
    story_advance(t, story_any_task(t));
    if (sum == &story->lost_records) {
        t->last_loss = t->time;
        TW_RECORD(t->draft, PD_RECORD_LOST, "88", t->draft->events[0].ids[0], count);
        return;
    }
    if (sum == &story->lost_again) t->draft->now.time = 0;
    uint16_t misc = sum == &story->dropped_by_bpf ? PD_MISC_LOST_SAMPLES_BPF : 0;
    tw_uint(tw_begin(t->draft, PD_RECORD_LOST_SAMPLES, misc), 8, count);
    tw_end(t->draft);
}

void story_throttle(struct teller *t) {
    if (!tw_one_in(t->choices, 4)) return;
    story_advance(t, story_any_task(t));
    uint64_t id = t->draft->events[0].ids[t->cpu], length = t->pace * tw_below(t->choices, 4);
    TW_RECORD(t->draft, PD_RECORD_THROTTLE, "888", t->time, id, id);
    t->draft->now.time = t->time += length;
    TW_RECORD(t->draft, PD_RECORD_UNTHROTTLE, "888", t->time, id, id);
    t->story->throttles++;
    t->story->throttled_time += length;
}

/* As `perf stat record` does at each interval: a counter's running totals on one CPU. */
void story_read_counter(struct teller *t) {
    if (t->has_group || !tw_one_in(t->choices, 2)) return;
    size_t cpu = tw_below(t->choices, 2);
    struct model_reading *reading = &t->story->events[0].readings[cpu];
    reading->value += 1000 * tw_below(t->choices, 5);
    reading->enabled += 4;
    reading->running += tw_below(t->choices, 5);
    t->draft->part = (uint32_t)cpu + 1;
    TW_RECORD(t->draft, PD_RECORD_STAT, "844888", t->draft->events[0].ids[cpu], cpu, 0,
              reading->value, reading->enabled, reading->running);
}
