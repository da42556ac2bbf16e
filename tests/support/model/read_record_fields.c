/* The fields of script that show a memory access or a branch stack. */
#include "support/model/readers.h"

bool model_lacks_memory_field(uint32_t fields, const model_sample *sample) {
    return (fields & PD_FIELD_ADDR && !(sample->taken_by->fields & PD_SAMPLE_ADDR)) ||
           (fields & (PD_FIELD_DATA_SRC | PD_FIELD_WEIGHT) && !sample->source);
}

static const char *symbol_at(model_place place, bool with_offset) {
    model_frame frame = model_frame_at(place, (model_view){0});
    if (!frame.function) return "[unknown]";
    return MODEL_TEXT(model_spelled(frame.name), with_offset ? "+" : "",
                      with_offset ? model_hex(place.position - frame.start) : "");
}

static const char *module_at(uint32_t fields, const char *before, model_place place) {
    return fields & PD_FIELD_DSO ? MODEL_TEXT(before, model_spelled(place.module->path), ")") : "";
}

const char *model_memory_text(uint32_t fields, const model_sample *sample, int *widest_source) {
    enum { PAGE_FAULTS = 2 };
    const char *text = fields & PD_FIELD_ADDR ? model_format("%16" PRIx64, sample->address) : "";
    if (*text && sample->taken_by->type == PD_TYPE_SOFTWARE &&
        sample->taken_by->config == PAGE_FAULTS) {
        if (fields & PD_FIELD_SYM)
            text = MODEL_TEXT(text, " ", symbol_at(sample->data, fields & PD_FIELD_SYMOFF));
        text = MODEL_TEXT(text, module_at(fields, " (", sample->data));
    }
    if (fields & PD_FIELD_DATA_SRC) {
        int width = (int)strlen(sample->source->text);
        if (width > *widest_source) *widest_source = width;
        text = MODEL_TEXT(text, model_format("%16" PRIx64 " %-*s", sample->source->bits,
                                             *widest_source, sample->source->text));
    }
    return fields & PD_FIELD_WEIGHT ? MODEL_TEXT(text, model_format("%16" PRIu64, sample->latency))
                                    : text;
}

static const char *end_text(uint32_t fields, model_place place) {
    return MODEL_TEXT(fields & PD_FIELD_BRSTACK ? model_hex(place.address) : symbol_at(place, true),
                      module_at(fields, "(", place), "/");
}

const char *model_branches_text(uint32_t fields, const model_sample *sample) {
    const char *text = "";
    for (size_t i = 0; i < sample->branch_count && fields & MODEL_BRANCH_FIELDS; i++) {
        const model_branch *branch = &sample->branches[i];
        const pd_branch *flags = &branch->recorded;
        text = MODEL_TEXT(text, fields & PD_FIELD_BRSTACK ? " " : "",
                          end_text(fields, branch->from), end_text(fields, branch->to),
                          model_format("%c/%c/%c/%d/%s ",
                                       "-MP"[flags->mispredicted + 2 * flags->predicted],
                                       "-X"[flags->in_transaction], "-A"[flags->aborted],
                                       flags -> cycles, flags -> type ? "CALL" : ""));
    }
    return text;
}

void model_read_record_fields(const model_question *q, const model_json *found,
                              const model_sample *sample) {
    uint32_t fields = q->fields;
    REQUIRE_TEXT(model_members(found, "addr data_src weight"),
                 MODEL_ROW(fields & PD_FIELD_ADDR ? model_hex(sample->address) : "",
                           fields & PD_FIELD_DATA_SRC ? model_hex(sample->source->bits) : "",
                           fields & PD_FIELD_WEIGHT ? model_decimal(sample->latency) : ""),
                 "a sample has the fields of its access that were asked for");
    const model_json *branches = model_member(found, "branches");
    REQUIRE_NUMBER(branches->count, fields & MODEL_BRANCH_FIELDS ? sample->branch_count : 0,
                   "a sample has all its branches");
    const model_branch *branch = sample->branches;
    model_view view = {.inlines = q->inlining == PD_INLINE_ON};
    bool has_names = fields & PD_FIELD_BRSTACKSYM;
    MODEL_EACH(item, branches) {
        REQUIRE_TEXT(
            model_members(item, "from to from_function to_function cycles type"),
            MODEL_ROW(model_hex(branch->from.address), model_hex(branch->to.address),
                      has_names ? model_spelled(model_frame_at(branch->from, view).name) : "",
                      has_names ? model_spelled(model_frame_at(branch->to, view).name) : "",
                      model_decimal(branch->recorded.cycles), branch->recorded.type ? "CALL" : ""),
            "a branch has its two ends");
        REQUIRE_TEXT(model_member(item, "mispredicted")->text,
                     branch->recorded.mispredicted ? "true" : "false",
                     "a branch says whether it was mispredicted");
        branch++;
    }
}
