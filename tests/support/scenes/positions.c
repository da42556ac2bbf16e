/* Samples at the edges of functions and of the gaps between them, where a cache that gives a
 * position its neighbour's name would go wrong. Only a tiny build has those caches so soon. */
#include "support/scenes/scene.h"
#include "support/writer/writer_elf.h"

enum { FUNCTIONS = 5, MOST_SAMPLES = 40, LIBRARY = 0x20000, DSO_KERNEL = 0, DSO_ELF = 2 };

/* A function's position plus `base` is its address. */
struct module {
    const char *path, *label;
    uint64_t base;
    uint64_t starts[FUNCTIONS + 1], ends[FUNCTIONS];
    const char *late_name; /* of all its code, once the recording has brought symbols for it */
};

/* The kernel's functions have no sizes, and so no gaps. */
static void draw_module(scene *s, struct module *module) {
    static const uint64_t sizes[] = {2, 1, 16, 255, 256, 257, 513};
    bool is_kernel = module->base == FIXTURE_KERNEL;
    const char *kallsyms = "ffffffff81000000 T _text\n";
    tw_elf elf = tw_elf_new(EM_X86_64);
    module->starts[0] = TW_TEXT;
    for (size_t i = 0; i < FUNCTIONS; i++) {
        const char *name = MODEL_TEXT(module->label, model_decimal(i));
        uint64_t start = module->starts[i], size = TW_ANY(s->choices, sizes);
        module->ends[i] = start + size;
        module->starts[i + 1] = start + size + (is_kernel ? 0 : tw_below(s->choices, 3));
        tw_elf_symbol(&elf, name, STB_GLOBAL, start, size);
        kallsyms = MODEL_TEXT(kallsyms, model_hex(module->base + start) + 2, " T ", name, "\n");
    }
    tw_recording *keeper = tw_new(false);
    pd_bytes file = tw_elf_finish(&elf, keeper);
    scene_add_file(s, is_kernel ? (scene_file){PD_FILE_KALLSYMS, .bytes = model_bytes_of(kallsyms)}
                                : (scene_file){PD_FILE_ELF, file, .path = module->path});
    tw_free(keeper);
}

static const char *name_at(const struct module *module, uint64_t position) {
    if (module->late_name) return module->late_name;
    for (size_t i = 0; i < FUNCTIONS; i++)
        if (position >= module->starts[i] && position < module->ends[i])
            return MODEL_TEXT(module->label, model_decimal(i));
    return MODEL_TEXT("[", module->label, "]");
}

static uint64_t any_position(tw_choices *choices, const struct module *module) {
    size_t index = tw_below(choices, FUNCTIONS);
    uint64_t start = module->starts[index], size = module->starts[index + 1] - start;
    const uint64_t offsets[] = {0, size - 1, 1, size - 2, size / 2, 256, 257};
    uint64_t offset = TW_ANY(choices, offsets);
    return start + (offset < size ? offset : 0);
}

/* Old versions of simpleperf show who wrote a recording only by such records. */
static void add_late_symbols(tw_recording *r, struct module *module) {
    bool is_kernel = module->base == FIXTURE_KERNEL;
    tw_buffer *body = tw_begin(r, PD_RECORD_SIMPLEPERF_DSO, 0);
    TW_PUT(body, "888", is_kernel ? DSO_KERNEL : DSO_ELF, 1, 0);
    tw_text(body, module->path);
    tw_end(r);
    body = tw_begin(r, PD_RECORD_SIMPLEPERF_SYMBOL, 0);
    TW_PUT(body, "888", is_kernel ? FIXTURE_KERNEL : 0, TW_ELF_PAGE, 1);
    tw_text(body, module->late_name = "late");
    tw_end(r);
}

/* The samples before any late symbols may or may not get those, so their lines are left out. */
void scene_of_positions(scene *s) {
    struct module modules[] = {{"/bin/app", "app", .base = 0x1000},
                               {"/lib/z.so", "z.so", .base = LIBRARY},
                               {"[kernel.kallsyms]", "k", .base = FIXTURE_KERNEL}};
    for (size_t i = 0; i < TW_COUNT(modules); i++) draw_module(s, &modules[i]);
    tw_recording *r = fixture_new();
    tw_mmap(r, FIXTURE_PID, LIBRARY, TW_ELF_PAGE, 0, "/lib/z.so");
    size_t count = 1 + tw_below(s->choices, MOST_SAMPLES);
    size_t first_checked = tw_one_in(s->choices, 3) ? tw_below(s->choices, count) : 0;
    model_tally expected = {0};
    for (size_t i = 0; i < count; i++) {
        struct module *module = &TW_ANY(s->choices, modules);
        if (i == first_checked) tw_comm(r, FIXTURE_PID, FIXTURE_PID, "checked", false);
        if (i == first_checked && i) add_late_symbols(r, module);
        uint64_t position = any_position(s->choices, module), period = UINT64_C(1) << i;
        fixture_sample(r, (tw_sample){.ip = module->base + position, .period = period});
        if (tw_one_in(s->choices, 3)) tw_round(r);
        if (i >= first_checked)
            model_tally_add(&expected, MODEL_TEXT("checked;", name_at(module, position)),
                            (model_weight){.period = period});
    }
    scene_add_input(s, r);
    tw_start_job(&s->job, PD_COMMAND_FOLDED);
    if (tw_one_in(s->choices, 4)) (void)tw_set_option(&s->job, "where", "thread=checked");
    const char *checked = strstr(scene_run(s), "checked;");
    model_tally found = scene_folded_lines(checked ? checked : "");
    model_require_same_tally(&found, &expected, "each position counts for its own function");
}
