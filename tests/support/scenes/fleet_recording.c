#include "support/scenes/fleet.h"
#include "support/writer/writer_elf.h"

enum {
    FILES = 3,
    DRIVERS = 2,
    JIT_AT = FILES,
    KERNEL_AT,
    DRIVERS_AT,
    MODULES = DRIVERS_AT + DRIVERS
};

#define LOST_ID "lost, with no copies"
#define PLAIN(text)                                                                                \
    { .symbol = (text) }

/* Two builds of one program, with static functions of one name, overloads, and Rust's hashes. */
static const fleet_function old_build[FLEET_FUNCTIONS] = {PLAIN("helper"),
                                                          PLAIN("helper"),
                                                          {"_Z4worki", .name = "work"},
                                                          {"_Z4workl", .name = "work"},
                                                          {"_ZN1a1b17h0123456789abcdefE", "a::b",
                                                           true},
                                                          {"_RNvCs1234_1a1c", "a::c", true},
                                                          PLAIN("main")},
                            new_build[FLEET_FUNCTIONS] = {{"_Z4workl", .name = "work"},
                                                          PLAIN("helper"),
                                                          {"_RNvCs4321_1a1c", "a::c", true},
                                                          PLAIN("helper"),
                                                          PLAIN("helper"),
                                                          {"_ZN1a1b17hfedcba9876543210E", "a::b",
                                                           true},
                                                          PLAIN("main")},
                            of_jits[2][FLEET_FUNCTIONS] = {{PLAIN("f"), PLAIN("main"), PLAIN("f")},
                                                           {PLAIN("main"), PLAIN("g"), PLAIN("f")}},
                            of_kernel[FLEET_FUNCTIONS] = {PLAIN("_text"), PLAIN("main"),
                                                          PLAIN("schedule")},
                            nameless[FLEET_FUNCTIONS];

/* A file is found by its build id, and the first two also at one of the paths. */
static const struct build {
    const char *id;
    const fleet_function *functions;
} builds[] = {{"the build of monday.", old_build},
              {"a build from tuesday", new_build},
              {"one that is stripped", nameless},
              {LOST_ID, NULL},
              {"", NULL}};
static const char *const paths[FILES] = {"/bin/app", "/bin/tool", "/opt/app"};
enum { AT_THEIR_PATHS = 2 };

const fleet_function *fleet_function_at(struct fleet_frame frame) {
    const fleet_function *functions = frame.module->functions;
    return functions && functions[frame.function].symbol ? &functions[frame.function] : NULL;
}

static const char *listed(const fleet_function *functions, uint64_t address, const char *between) {
    const char *text = "";
    for (; functions->symbol; functions++, address += SCENE_FUNCTION_SIZE)
        text = between ? MODEL_TEXT(text, model_hex(address) + 2, between, functions->symbol, "\n")
                       : MODEL_TEXT(text, functions->symbol, " ");
    return text;
}

void fleet_add_files(scene *s, bool has_kallsyms) {
    for (size_t i = 0; builds[i].functions; i++)
        scene_add_file(s,
                       (scene_file){PD_FILE_ELF,
                                    scene_elf(listed(builds[i].functions, 0, NULL), builds[i].id),
                                    .build_id = builds[i].id});
    for (size_t i = 0; i < AT_THEIR_PATHS; i++)
        scene_add_file(s, (scene_file){PD_FILE_ELF, s->files[i].bytes, .path = paths[i]});
    for (int32_t i = 0; i < 2; i++)
        scene_add_file(s, (scene_file){PD_FILE_PERF_MAP,
                                       model_bytes_of(listed(of_jits[i], 0x9000, " 10 ")),
                                       .pid = FIXTURE_PID + i});
    if (has_kallsyms)
        scene_add_file(s, (scene_file){PD_FILE_KALLSYMS, .bytes = model_bytes_of(listed(
                                                             of_kernel, FIXTURE_KERNEL, " T "))});
}

struct writing {
    tw_choices *choices;
    tw_recording *r;
    fleet_recording *made;
    fleet_module *modules;
    bool has_kallsyms, fills_perfs_cache;
};

static void add_map(struct writing *w, const fleet_module *module, const char *build_id) {
    bool is_user = module->kind == FLEET_FILE || module->kind == FLEET_JIT;
    pd_mmap map = {.pid = is_user ? w->made->pid : -1,
                   .start = module->address,
                   .length = 0x800,
                   .pgoff = module->kind == FLEET_FILE ? TW_TEXT : module->address,
                   .filename =
                       model_bytes_of(module->kind == FLEET_JIT      ? "//anon"
                                      : module->kind == FLEET_KERNEL ? "[kernel.kallsyms]_text"
                                                                     : module->path),
                   .build_id.size = (uint8_t)strlen(build_id)};
    map.tid = map.pid;
    /* The kernel's symbols also name its code beyond its map. */
    if (module->kind == FLEET_KERNEL && w->has_kallsyms && tw_one_in(w->choices, 2)) map.length = 1;
    memcpy(map.build_id.bytes, build_id, map.build_id.size);
    tw_add_map(w->r, PD_RECORD_MMAP2, is_user ? PD_CPUMODE_USER : PD_CPUMODE_KERNEL, &map);
}

/* A build id is in the file's map, in the recording's list, or in both. */
static void add_file(struct writing *w, size_t index) {
    const struct build *build = &TW_ANY(w->choices, builds);
    size_t place = tw_below(w->choices, 3);
    bool has_path = index < AT_THEIR_PATHS, is_listed = place && *build->id;
    fleet_module *module = &w->modules[index];
    *module = (fleet_module){FLEET_FILE,
                             paths[index],
                             strrchr(paths[index], '/') + 1,
                             0x10000 * (1 + index + FILES * tw_below(w->choices, 2)),
                             build->id,
                             is_listed && w->fills_perfs_cache,
                             .functions = !*build->id && has_path ? builds[index].functions
                                                                  : build->functions};
    module->reason = module->functions == nameless ? "stripped"
                     : module->functions           ? "incomplete"
                     : has_path                    ? "another-build"
                                                   : "missing";
    add_map(w, module, place < 2 ? build->id : "");
    if (is_listed) tw_add_build_id(w->r, module->path, PD_CPUMODE_USER, model_bytes_of(build->id));
    /* perf's cache goes by the id, whichever path listed it. */
    for (fleet_module *other = w->modules; other < module; other++)
        if (model_equal(other->build_id, module->build_id))
            other->is_in_perfs_cache = module->is_in_perfs_cache |= other->is_in_perfs_cache;
}

/* Each boot moves the kernel. A driver's map may bear the id of another driver or of the kernel,
 * and then only the list can be believed. */
static void add_kernel(struct writing *w) {
    static const char *const ids[] = {"", "the kernel's own id.", "an id of some driver", LOST_ID};
    static const char *const listed_ids[DRIVERS] = {"the first driver's..", "the second driver's."};
    static const char *const names[DRIVERS][2] = {{"/m/snd-pcm.ko.xz", "[snd_pcm]"},
                                                  {"[ext4]", "[ext4]"}};
    uint64_t base = FIXTURE_KERNEL + 0x200000 * tw_below(w->choices, 2);
    const char *own = ids[tw_below(w->choices, 2)], *in_maps[DRIVERS];
    w->modules[KERNEL_AT] = (fleet_module){FLEET_KERNEL,
                                           "[kernel.kallsyms]",
                                           "[kernel.kallsyms]",
                                           base,
                                           own,
                                           .functions = w->has_kallsyms ? of_kernel : NULL,
                                           "missing"};
    add_map(w, &w->modules[KERNEL_AT], own);
    for (size_t i = 0; i < DRIVERS; i++) in_maps[i] = TW_ANY(w->choices, ids);
    for (size_t i = 0; i < DRIVERS; i++) {
        const char *id = tw_one_in(w->choices, 2) ? listed_ids[i] : "";
        if (*id) tw_add_build_id(w->r, names[i][0], PD_CPUMODE_KERNEL, model_bytes_of(id));
        if (*in_maps[i] && in_maps[i] != own && in_maps[i] != in_maps[!i]) id = in_maps[i];
        w->modules[DRIVERS_AT + i] = (fleet_module){FLEET_DRIVER, names[i][0],
                                                    names[i][1],  base + 0x10000000 * (i + 1),
                                                    id,           .reason = "missing"};
        add_map(w, &w->modules[DRIVERS_AT + i], in_maps[i]);
    }
}

static void add_jit(struct writing *w) {
    int32_t pid = w->made->pid;
    const char *path = MODEL_TEXT("/tmp/perf-", model_signed(pid), ".map");
    bool has_map = pid < FIXTURE_PID + 2;
    w->modules[JIT_AT] = (fleet_module){FLEET_JIT,
                                        path,
                                        path + strlen("/tmp/"),
                                        0x9000,
                                        "",
                                        .functions = has_map ? of_jits[pid - FIXTURE_PID] : NULL,
                                        has_map ? "incomplete" : "missing"};
    add_map(w, &w->modules[JIT_AT], "");
}

static void add_events(struct writing *w) {
    enum { OF_CYCLES = 10 };
    static const fleet_event events[] = {{"cycles", "cycles"},
                                         {"cycles:P", "cycles"},
                                         {"cycles:ppp", "cycles"},
                                         {"cpu_core/cycles/", "cycles"},
                                         {"cycles/period=9,call-graph=fp/", "cycles"},
                                         {"cycles:u", "cycles:u"},
                                         {"cpu_core/cycles/uP", "cycles:u"},
                                         {"cycles:k", "cycles:k"},
                                         {"cycles:uk", "cycles:uk"},
                                         {"cycles:kuD", "cycles:uk"},
                                         {"sys:read", "sys:read"},
                                         {"sys:write", "sys:write"},
                                         {"up", "up"},
                                         {"u", "u"},
                                         {"cpu/event=1/", "cpu/event=1/"},
                                         {"cpu/event=1,freq=9/", "cpu/event=1/"},
                                         {"cpu/event=2/", "cpu/event=2/"}};
    w->made->has_stacks = !tw_one_in(w->choices, 3);
    w->made->event_count = 1 + tw_below(w->choices, FLEET_MOST_EVENTS);
    for (size_t i = 0; i < w->made->event_count; i++) {
        size_t choice = tw_below(w->choices, i ? TW_COUNT(events) : OF_CYCLES);
        w->made->events[i] = events[choice];
        tw_add_event(w->r, events[choice].name,
                     &(pd_attr){.config = choice >= OF_CYCLES,
                                .sample_type = TW_USUAL_FIELDS -
                                               (w->made->has_stacks ? 0 : PD_SAMPLE_CALLCHAIN)});
    }
}

/* perf copies files into its cache unless it is told not to, and simpleperf has none. */
static void add_facts(struct writing *w) {
    static const struct {
        const char *text;
        bool fills_cache;
    } commands[] = {{"perf record -g", true},
                    {"perf record --call-graph=NONE -a", true},
                    {"perf record -o NAME -e", true},
                    {"perf record -N", false},
                    {"perf record -gNa", false},
                    {"perf record --no-buildid-cache", false},
                    {"perf record --buildid-mmap", false},
                    {"simpleperf record", false}};
    static const uint64_t amounts[] = {0, 0, 0, 1, UINT64_C(1) << 63};
    static const uint64_t durations[] = {1000, 0, (UINT64_C(1) << 63) - 2};
    fleet_recording *made = w->made;
    size_t choice = tw_below(w->choices, TW_COUNT(commands));
    w->fills_perfs_cache = commands[choice].fills_cache;
    tw_buffer *feature = tw_feature(w->r, PD_FEATURE_CMDLINE);
    tw_uint(feature, 4, 1);
    tw_str(feature, made->command = commands[choice].text);
    if (*made->command == 's') (void)tw_feature(w->r, PD_FEATURE_FILE);
    tw_str(tw_feature(w->r, PD_FEATURE_HOSTNAME),
           made->host = tw_one_in(w->choices, 3) ? "db" : "web");
    made->wall_time = 1000000 * tw_below(w->choices, 4);
    if (made->wall_time)
        TW_PUT(tw_feature(w->r, PD_FEATURE_CLOCK_DATA), "4488", 1, 1, made->wall_time, 1);
    made->duration = made->sample_count > 1 ? TW_ANY(w->choices, durations) : 0;
    made->lost = TW_ANY(w->choices, amounts);
    made->dropped_by_bpf = TW_ANY(w->choices, amounts);
    TW_RECORD(w->r, PD_RECORD_LOST, "88", w->r->events->ids[0], made->lost);
    tw_uint(tw_begin(w->r, PD_RECORD_LOST_SAMPLES, PD_MISC_LOST_SAMPLES_BPF), 8,
            made->dropped_by_bpf);
    tw_end(w->r);
}

/* The kernel's code is only ever innermost, and in one of its three functions. */
static void add_sample(struct writing *w, size_t index) {
    fleet_recording *made = w->made;
    fleet_sample *sample = &made->samples[index];
    sample->event = index ? tw_below(w->choices, made->event_count) : 0;
    sample->depth = made->has_stacks ? 1 + tw_below(w->choices, FLEET_DEEPEST) : 1;
    sample->tid = made->pid + 100 * (int32_t)tw_below(w->choices, 2);
    sample->period = 1 + tw_below(w->choices, 4);
    uint64_t words[2 * FLEET_DEEPEST];
    for (size_t i = 0; i < sample->depth; i++) {
        size_t at = tw_below(w->choices, i ? KERNEL_AT : MODULES);
        size_t function = tw_below(w->choices, at == KERNEL_AT ? 3 : FLEET_FUNCTIONS);
        sample->frames[i] = (struct fleet_frame){&w->modules[at], function};
        words[2 * i] = at >= KERNEL_AT ? PD_CONTEXT_KERNEL : PD_CONTEXT_USER;
        words[2 * i + 1] = w->modules[at].address + function * SCENE_FUNCTION_SIZE + index % 2;
    }
    fixture_sample(w->r,
                   (tw_sample){(uint32_t)sample->event, .pid = made->pid, .tid = sample->tid,
                               .time = 1 + (index ? made->duration : 0), .period = sample->period,
                               .callchain = {words, 2 * sample->depth}});
}

void fleet_draw_recording(scene *s, bool has_kallsyms, fleet_recording *made) {
    struct writing w = {s->choices, tw_new(false), made, MODEL_NEW(fleet_module, MODULES),
                        .has_kallsyms = has_kallsyms};
    made->sample_count = 1 + tw_below(s->choices, FLEET_MOST_SAMPLES);
    made->pid = FIXTURE_PID + (int32_t)tw_below(s->choices, 3);
    made->thread_name = tw_one_in(s->choices, 2) ? "app" : "web";
    add_events(&w);
    add_facts(&w);
    tw_comm(w.r, made->pid, made->pid, made->thread_name, true);
    tw_comm(w.r, made->pid, made->pid + 100, made->thread_name, false);
    for (size_t i = 0; i < FILES; i++) add_file(&w, i);
    add_jit(&w);
    add_kernel(&w);
    for (size_t i = 0; i < made->sample_count; i++) add_sample(&w, i);
    made->data_size = w.r->data.size;
    scene_add_input(s, w.r);
}
