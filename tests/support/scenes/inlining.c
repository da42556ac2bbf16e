/* One function of the source in all the forms that a compiler gives it: inlined, copied, cloned
 * under another name, and with its unlikely code apart. Any may be met first, in any recording. */
#include "support/scenes/scene.h"
#include "support/writer/writer_elf.h"

enum { MOST_SAMPLES = 6, INLINED_FROM = 8 };

/* In the order of their addresses. All have debug information, in which all but MAIN are `work`. */
enum part { MAIN, COPY, COLD, WITHOUT_SYMBOL, OTHER_COPY, CLONE, PARTS, INLINED = PARTS, FORMS };

static const char *const symbols[PARTS] = {"main", "_Z4worki", "_Z4worki.part.0.cold",
                                           NULL,   "_Z4worki", "work_clone"};
static const char *const names[FORMS] = {"main", "work",       "work", "[app]",
                                         "work", "work_clone", "work"};

static uint64_t start_of(size_t part) {
    return TW_TEXT + part * SCENE_FUNCTION_SIZE;
}

#define WITH_CODE "\x11\x01\x12\x07"
#define ABBREVIATIONS                                                                              \
    "\1\x11\1\x13\x0b" WITH_CODE "\0\0"                                                            \
    "\2\x2e\0\x03\x08\x6e\x08\0\0"                                                                 \
    "\3\x2e\1\x03\x08" WITH_CODE "\0\0"                                                            \
    "\4\x1d\0\x31\x13" WITH_CODE "\0\0"                                                            \
    "\5\x2e\0\x31\x13" WITH_CODE "\0\0"

static void add_program(scene *s, pd_bytes build_id) {
    enum { UNIT = 1, DECLARATION, CALLER, INLINED_CALL, INSTANCE, LANGUAGE_CXX = 4 };
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_build_id(&elf, build_id);
    tw_buffer info = {0}, abbreviations = {0};
    TW_PUT(&info, "42411188", 0, 4, 0, 8, UNIT, LANGUAGE_CXX, TW_TEXT, start_of(PARTS) - TW_TEXT);
    size_t work = info.size;
    tw_uint(&info, 1, DECLARATION);
    tw_cstring(&info, names[COPY]);
    tw_cstring(&info, symbols[COPY]);
    tw_uint(&info, 1, CALLER);
    tw_cstring(&info, names[MAIN]);
    TW_PUT(&info, "8814881", TW_TEXT, SCENE_FUNCTION_SIZE, INLINED_CALL, work,
           TW_TEXT + INLINED_FROM, SCENE_FUNCTION_SIZE - INLINED_FROM, 0);
    for (size_t i = 0; i < PARTS; i++) {
        if (i != MAIN) TW_PUT(&info, "1488", INSTANCE, work, start_of(i), SCENE_FUNCTION_SIZE);
        if (symbols[i])
            tw_elf_symbol(&elf, symbols[i], STB_LOCAL, start_of(i), SCENE_FUNCTION_SIZE);
    }
    tw_fill(&info, 0, 1);
    tw_set(&info, 0, 4, info.size - 4);
    tw_elf_section(&elf, ".debug_info", SHT_PROGBITS, &info);
    tw_append(&abbreviations, ABBREVIATIONS, sizeof ABBREVIATIONS);
    tw_elf_section(&elf, ".debug_abbrev", SHT_PROGBITS, &abbreviations);
    tw_recording *keeper = tw_new(false);
    scene_add_file(s, (scene_file){PD_FILE_ELF, tw_elf_finish(&elf, keeper), .path = "/bin/app"});
    tw_free(keeper);
}

/* A return address at the start of a function stands for the call before it, if that has a name. */
static size_t form_before(size_t part) {
    return part == MAIN || !symbols[part - 1] ? part : part - 1 == MAIN ? INLINED : part - 1;
}

/* For each form, the samples that have it innermost, and anywhere. Each sample is one bit. */
struct forms {
    uint64_t self[FORMS], total[FORMS];
    size_t first_copy; /* INLINED if there has been none */
};

static void note(struct forms *forms, size_t form, uint64_t sample) {
    forms->total[form] |= sample;
    if (form == INLINED) forms->total[MAIN] |= sample;
    if (forms->first_copy == INLINED && (form == COPY || form == OTHER_COPY))
        forms->first_copy = form;
}

/* The inlined code counts for the copy that was met first. */
static void join_inlined(struct forms *forms) {
    if (forms->first_copy == INLINED) return;
    forms->self[forms->first_copy] |= forms->self[INLINED];
    forms->total[forms->first_copy] |= forms->total[INLINED];
    forms->self[INLINED] = forms->total[INLINED] = 0;
}

static struct forms draw_recording(scene *s, pd_bytes build_id) {
    struct forms forms = {.first_copy = INLINED};
    tw_recording *r = fixture_new();
    tw_add_build_id(r, "/bin/app", PD_CPUMODE_USER, build_id);
    for (size_t i = 1 + tw_below(s->choices, MOST_SAMPLES); i--;) {
        uint64_t sample = UINT64_C(1) << (s->input_count * MOST_SAMPLES + i);
        size_t leaf = tw_below(s->choices, FORMS), caller = tw_below(s->choices, 2 * PARTS);
        uint64_t words[] = {0x1000 + (leaf == INLINED ? TW_TEXT + INLINED_FROM : start_of(leaf)),
                            0x1000 + start_of(caller)};
        fixture_sample(r,
                       (tw_sample){.period = sample, .callchain = {words, caller < PARTS ? 2 : 1}});
        forms.self[leaf] |= sample;
        note(&forms, leaf, sample);
        if (caller < PARTS) note(&forms, form_before(caller), sample);
    }
    scene_add_input(s, r);
    join_inlined(&forms);
    return forms;
}

void scene_of_inlining(scene *s) {
    pd_bytes build_id = TW_BYTES("the build of the app");
    add_program(s, build_id);
    struct forms all = {.first_copy = INLINED};
    size_t count = 1 + tw_below(s->choices, SCENE_MOST_INPUTS);
    while (s->input_count < count) {
        struct forms more = draw_recording(s, build_id);
        for (size_t i = 0; i < FORMS; i++) {
            all.self[i] |= more.self[i];
            all.total[i] |= more.total[i];
        }
        if (all.first_copy == INLINED) all.first_copy = more.first_copy;
    }
    join_inlined(&all);
    s->merges = count > 1;
    tw_start_job(&s->job, PD_COMMAND_REPORT);
    s->job.settings.job.json = true;
    s->job.settings.job.inlining = PD_INLINE_ON;
    const char *output = scene_run(s);

    model_tally found = {0}, expected = {0};
    MODEL_EACH(row, model_member(model_take_json(&output), "functions")) {
        model_tally_add(&found, model_members(row, "name self total"), (model_weight){1, 0});
    }
    for (size_t i = 0; i < FORMS; i++)
        if (all.total[i])
            model_tally_add(
                &expected,
                MODEL_ROW(names[i], model_decimal(all.self[i]), model_decimal(all.total[i])),
                (model_weight){1, 0});
    model_require_same_tally(&found, &expected, "inlined code joins one copy of its function");
}
