#include "support/model/workload.h"

#include "support/writer/writer_elf.h"

enum { PID = 10, BUILDS = 4, FUNCTION_SIZE = 0x20 };

/* Samples cost time. No stack is added after so many, which is more where the stacks are large. */
enum { MOST_OF_STACK = 240, ENOUGH_SAMPLES = 260, ENOUGH_IN_LARGE_STACKS = 900 };

const char *const workload_functions[WORKLOAD_FUNCTIONS] = {
    "parse", "emit", "hash", "sort", "copy", "scan", "flush", "main", "_start", NULL};

/* Each string has names that are versions of one another. A hash has at least six digits, and the
 * first word of a name is never a version. */
static const char *const families[] = {"app app-v2 app-0 app-rc1 app_9 app+abcdef app~fedcba98",
                                       "app-abcde",
                                       "app-abcdefg",
                                       "app-v",
                                       "libc.so.6 libc-2.31.so libc.so",
                                       "libx264.so",
                                       "libx265.so libx265.so.199",
                                       "7z",
                                       "8z",
                                       "a-program-with-a-long-name a-program-with-a-long-name-2",
                                       "the-same-program-renamed"};

static void name_module(workload_module *module, tw_choices *choices, const char *family) {
    module->stem = family;
    module->name = model_take(&family, ' ');
    size_t count = 1;
    for (const char *at = module->stem; *at; at++) count += *at == ' ';
    for (size_t left = tw_below(choices, count); left; left--)
        module->name = model_take(&family, ' ');
}

static const char *any_family(tw_choices *choices) {
    return tw_one_in(choices, 3) ? families[0] : TW_ANY(choices, families);
}

static bool has_name(const workload_module *modules, size_t count, const char *name) {
    while (count && !model_equal(modules[count - 1].name, name)) count--;
    return count;
}

static void draw_module(model_workload *w, tw_choices *choices, size_t side, size_t index) {
    workload_module *module = &w->modules[side][index];
    *module = w->modules[MODEL_BEFORE][index];
    size_t change = side == MODEL_BEFORE ? 7 : tw_below(choices, 8);
    if (change >= 4) name_module(module, choices, change > 5 ? any_family(choices) : module->stem);
    if (change >= 3) module->build = tw_one_in(choices, 2) ? tw_below(choices, BUILDS) : 0;
    if (has_name(w->modules[side], index, module->name))
        module->name = module->stem = model_format("other%zu", index);
    module->path = MODEL_TEXT(side == MODEL_BEFORE ? "/old/" : "/new/", module->name);
    module->has_file = !tw_one_in(choices, 12);
}

/* Counts lie on and beside the limits of the statistics. Most change as the whole program does. */
static void draw_counts(workload_stack *stack, tw_choices *choices, size_t size, unsigned scale) {
    static const uint8_t counts[][8] = {{1, 2, 3, 0, 5, 9, 10, 11},
                                        {15, 14, 16, 10, 20, 29, 30, 40},
                                        {100, 99, 101, 100, 140, 150, 60, 180}};
    static const unsigned percents[] = {100, 100, 100, 100, 100, 115, 130, 75,
                                        150, 200, 50,  400, 25,  0,   90,  110};
    size_t own_size = tw_one_in(choices, 8) ? tw_below(choices, 3) : size;
    uint64_t before = TW_ANY(choices, counts[own_size]);
    stack->samples[MODEL_BEFORE] = before;
    stack->samples[MODEL_AFTER] = tw_one_in(choices, size == 2 ? 2 : 8)
                                      ? TW_ANY(choices, counts[size])
                                      : before * scale * TW_ANY(choices, percents) / 10000;
    stack->samples[MODEL_AFTER] = tw_least(stack->samples[MODEL_AFTER], MOST_OF_STACK);
    if (tw_one_in(choices, 16)) stack->samples[MODEL_BEFORE] = 0;
}

static void draw_periods(const model_workload *w, workload_stack *stack, tw_choices *choices,
                         const uint64_t *usual) {
    static const unsigned doublings[] = {0, 1, 2, 4, 5, 8, 11};
    unsigned shift = 0;
    for (size_t side = 0; side < MODEL_SIDES; side++) {
        if (tw_one_in(choices, w->is_of_waits ? 2 : 12)) shift = TW_ANY(choices, doublings);
        stack->period[side] = tw_one_in(choices, 48) ? 0 : usual[side] << shift;
    }
}

static void draw_stacks(model_workload *w, tw_choices *choices) {
    static const unsigned scales[] = {100, 100, 200, 50, 100, 400, 25, 130};
    static const uint64_t periods[] = {1, 1000, 250000, 1 << 20, 5000000, 1, 1000, 0};
    uint64_t usual[MODEL_SIDES] = {TW_ANY(choices, periods)}, all = 0;
    usual[MODEL_AFTER] = tw_one_in(choices, 4) ? TW_ANY(choices, periods) : usual[MODEL_BEFORE];
    size_t size = tw_one_in(choices, 16) ? 2 : tw_one_in(choices, 3);
    size_t modules = 1 + tw_below(choices, WORKLOAD_MODULES);
    size_t count = 1 + tw_below(choices, tw_one_in(choices, 8) ? WORKLOAD_STACKS : 8);
    if (size == 2) count += 4; /* so many large ones show a dispersion */
    unsigned scale = TW_ANY(choices, scales);
    bool has_other_events = !w->is_of_waits && tw_one_in(choices, 4);
    while (w->stack_count < tw_least(count, WORKLOAD_STACKS) &&
           all < (size == 2 ? ENOUGH_IN_LARGE_STACKS : ENOUGH_SAMPLES)) {
        workload_stack *stack = &w->stacks[w->stack_count];
        if (has_other_events && w->stack_count) stack->event = tw_below(choices, WORKLOAD_EVENTS);
        stack->depth = w->is_of_waits || tw_one_in(choices, 2) ? 2 : 1;
        for (size_t i = 0; i < stack->depth; i++) {
            stack->frames[i].module = tw_below(choices, modules);
            /* With zeros for choices, each stack has a function of its own. */
            stack->frames[i].function =
                (w->stack_count + tw_below(choices, WORKLOAD_FUNCTIONS)) % WORKLOAD_FUNCTIONS;
        }
        draw_counts(stack, choices, size, scale);
        draw_periods(w, stack, choices, usual);
        all += stack->samples[MODEL_BEFORE] + stack->samples[MODEL_AFTER];
        w->stack_count++;
    }
    for (size_t side = 0; side < MODEL_SIDES; side++)
        w->stacks->samples[side] += !w->stacks->samples[side];
}

static pd_build_id id_of(size_t build) {
    return (pd_build_id){.size = build ? 20 : 0, .bytes = {(uint8_t)build, [19] = 1}};
}

/* All files have the same functions. */
static pd_bytes file_of(size_t build) {
    static tw_recording *keeper;
    static pd_bytes files[BUILDS];
    if (files[build].size) return files[build];
    if (!keeper) keeper = tw_new(false);
    tw_elf elf = tw_elf_new(EM_X86_64);
    for (size_t i = 0; workload_functions[i]; i++)
        tw_elf_symbol(&elf, workload_functions[i], STB_GLOBAL, TW_TEXT + i * FUNCTION_SIZE,
                      FUNCTION_SIZE);
    pd_build_id id = id_of(build);
    if (build) tw_elf_build_id(&elf, (pd_bytes){id.bytes, id.size});
    return files[build] = tw_elf_finish(&elf, keeper);
}

static uint64_t start_of(size_t side, size_t module) {
    return (1 + side + module) << 16;
}

static void add_modules(model_workload *w, tw_recording *r, size_t side) {
    for (size_t i = 0; i < WORKLOAD_MODULES; i++) {
        const workload_module *module = &w->modules[side][i];
        tw_add_map(r, PD_RECORD_MMAP2, PD_CPUMODE_USER,
                   &(pd_mmap){.pid = PID,
                              .tid = PID,
                              .start = start_of(side, i),
                              .length = TW_ELF_PAGE,
                              .prot = 5,
                              .build_id = id_of(module->build),
                              .filename = model_bytes_of(module->path)});
        if (module->has_file)
            w->files.files[side * WORKLOAD_MODULES + i] =
                (test_file){PD_FILE_ELF, module->path, file_of(module->build)};
    }
}

static void add_samples(tw_recording *r, const workload_stack *stack, size_t side, size_t event) {
    uint64_t chain[3] = {PD_CONTEXT_USER};
    for (size_t i = 0; i < stack->depth; i++)
        chain[i + 1] = start_of(side, stack->frames[i].module) + TW_TEXT +
                       stack->frames[i].function * FUNCTION_SIZE + 4;
    size_t start = r->data.size;
    tw_add_sample(r, &(tw_sample){.event = (uint32_t)event,
                                  .pid = PID,
                                  .tid = PID,
                                  .time = 1,
                                  .ip = chain[1],
                                  .period = stack->period[side],
                                  .callchain = {chain, stack->depth + 1}});
    size_t size = r->data.size - start;
    const char *record = model_copy(r->data.data + start, size);
    for (uint64_t left = stack->samples[side] - 1; left; left--) tw_append(&r->data, record, size);
}

/* The later recording may list the events in another order. */
static void record(model_workload *w, size_t side, size_t rotation) {
    enum { CPU_CLOCK = 0, PAGE_FAULTS = 2, BPF_OUTPUT = 10 };
    tw_recording *r = tw_new(false);
    for (size_t place = 0; place < WORKLOAD_EVENTS; place++) {
        size_t event = (place + WORKLOAD_EVENTS - rotation) % WORKLOAD_EVENTS;
        pd_attr attr = {.type = event || w->counts_time ? PD_TYPE_SOFTWARE : PD_TYPE_HARDWARE,
                        .config = event            ? PAGE_FAULTS
                                  : w->is_of_waits ? BPF_OUTPUT
                                                   : CPU_CLOCK,
                        .sample_type = TW_USUAL_FIELDS};
        tw_add_event(r, w->events[event], &attr);
    }
    tw_comm(r, PID, PID, w->thread_names[side], true);
    add_modules(w, r, side);
    for (const workload_stack *stack = w->stacks; stack < w->stacks + w->stack_count; stack++)
        if (stack->samples[side])
            add_samples(r, stack, side, (stack->event + rotation) % WORKLOAD_EVENTS);
    w->images[side] = tw_write(r, &(tw_layout){0});
    tw_free(r);
}

model_workload *workload_draw(tw_choices *choices) {
    static const char *const shown[] = {"cycles", "cpu-clock", "offcpu-time"};
    model_workload *w = MODEL_NEW(model_workload, 1);
    size_t kind = tw_below(choices, TW_COUNT(shown));
    *w = (model_workload){{shown[kind], "page-faults", "faults", "page-faults:u"},
                          .counts_time = kind > 0,
                          .is_of_waits = kind == 2};
    draw_stacks(w, choices);
    for (size_t side = 0; side < MODEL_SIDES; side++) {
        for (size_t i = 0; i < WORKLOAD_MODULES; i++) draw_module(w, choices, side, i);
        const char *program = w->modules[tw_one_in(choices, 4) ? MODEL_BEFORE : side]->name;
        w->thread_names[side] =
            tw_one_in(choices, 8) ? "worker" : model_copy(program, strnlen(program, 15));
        record(w, side, side == MODEL_AFTER ? tw_below(choices, WORKLOAD_EVENTS) : 0);
    }
    return w;
}

test_source workload_source(const model_workload *w) {
    test_source source = test_source_of(&w->images[MODEL_BEFORE]);
    source.twice = true;
    source.second = tw_view(&w->images[MODEL_AFTER].parts[0]);
    return source;
}

void workload_free(model_workload *w) {
    for (size_t side = 0; side < MODEL_SIDES; side++) tw_image_free(&w->images[side]);
}
