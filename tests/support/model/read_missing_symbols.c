/* The list of modules that leave frames without a name, as docs/symbols.md describes it. */
#include "support/model/readers.h"

struct gap {
    uint64_t samples, nameless; /* that end in the module */
    uint64_t named_callers;     /* frames */
    uint64_t nameless_callers;  /* samples with at least one */
    const char *reason;         /* NULL if the module is not listed */
};

/* A few frames without a name show no lack of symbols, and callers in no map no lack of maps. */
static const char *reason_for(const model_story *story, const model_module *module,
                              struct gap gap) {
    if (!gap.nameless && !gap.nameless_callers) return NULL;
    if (module->program == &model_unknown)
        return story->lost_records ? "maps-lost" : gap.nameless ? "unmapped" : NULL;
    if (!model_takes_symbol_file(module->program)) return NULL;
    if (module->is_replaced) return "replaced";
    if (!module->has_symbols) return "missing";
    return gap.nameless > gap.samples / 100 || gap.nameless_callers > gap.named_callers / 100
               ? "incomplete"
               : NULL;
}

static struct gap gap_of(const model_profile *profile, const model_module *module,
                         bool with_callers) {
    struct gap gap = {0};
    for (const model_entry *entry = profile->entries; entry < profile->entries + profile->count;
         entry++) {
        const model_frame *frame = entry->frames;
        gap.samples += frame->place.module == module;
        gap.nameless += frame->place.module == module && !frame->function;
        while (frame->is_inlined) frame++;
        bool has_nameless_caller = false;
        while (with_callers && ++frame < entry->frames + entry->depth) {
            if (frame->place.module != module || frame->is_inlined) continue;
            gap.named_callers += frame->function != NULL;
            has_nameless_caller |= !frame->function;
        }
        gap.nameless_callers += has_nameless_caller;
    }
    gap.reason = reason_for(profile->story, module, gap);
    return gap;
}

void model_read_missing_symbols(const model_profile *profile, const model_json *list) {
    model_tally found = {0}, expected = {0};
    uint64_t before = UINT64_MAX;
    MODEL_EACH(row, list) {
        model_tally_add(&found, model_members(row, "module build_id samples caller_samples reason"),
                        (model_weight){1, 0});
        uint64_t samples = model_number(model_member(row, "samples"));
        MODEL_REQUIRE(samples <= before, "the largest gap in the symbols comes first");
        before = samples;
    }
    for (const model_module *module = profile->story->modules; module; module = module->next) {
        struct gap gap = gap_of(profile, module, true);
        if (gap.reason)
            model_tally_add(&expected,
                            MODEL_ROW(module->path, module->build_id, model_decimal(gap.nameless),
                                      model_decimal(gap.nameless_callers), gap.reason),
                            (model_weight){1, 0});
    }
    model_require_same_tally(&found, &expected, "each gap in the symbols is listed");
}

void model_read_missing_symbols_text(const model_profile *profile, const char *summary) {
    for (const model_module *module = profile->story->modules; module; module = module->next) {
        struct gap gap = gap_of(profile, module, true);
        if (!gap.reason) continue;
        const char *list =
            strstr(summary, gap.nameless ? "\nMissing symbols, " : "\nMissing symbols of");
        const char *share =
            model_percent(gap.nameless ? gap.nameless : gap.nameless_callers, profile->count, 1);
        MODEL_REQUIRE(list && strstr(list, MODEL_TEXT(" ", share, "  ", module->path)),
                      "each gap in the symbols is listed with its share");
    }
}

uint64_t model_samples_without_symbols(const model_profile *profile) {
    uint64_t samples = 0;
    for (const model_module *module = profile->story->modules; module; module = module->next) {
        struct gap gap = gap_of(profile, module, false);
        if (gap.reason && module->program != &model_unknown) samples += gap.nameless;
    }
    return samples;
}
