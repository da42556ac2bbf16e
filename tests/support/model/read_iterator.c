/* The library's sample iterator. */
#include <perfdecode/samples.h>

#include "support/model/readers.h"

static const char *text_of(pd_bytes bytes) {
    return model_copy(bytes.data, bytes.size);
}

static const char *flag(bool is_set) {
    return is_set ? "yes" : "no";
}

/* An inlined function has a start only if it is also called. */
static void read_frame(const pd_stack_frame *found, const model_frame *frame) {
    const model_module *module = frame->place.module;
    const model_function *function = frame->function;
    const char *name = function ? function->name : "";
    REQUIRE_TEXT(MODEL_ROW(text_of(found->function), text_of(found->mangled_name),
                           text_of(found->module), model_hex_bytes(found->build_id),
                           model_hex(found->position),
                           model_hex(found->is_inlined ? 0 : found->function_start),
                           flag(found->is_kernel), flag(found->is_guess), flag(found->is_inlined),
                           text_of(found->file), model_decimal(found->line)),
                 MODEL_ROW(name, function && function->mangled_name ? function->mangled_name : name,
                           module->path, module->build_id, model_hex(frame->place.position),
                           model_hex(frame->is_inlined ? 0 : frame->start),
                           flag(model_is_in_kernel(module)), flag(frame->place.is_guess),
                           flag(frame->is_inlined), frame->file, model_decimal(frame->line)),
                 "the iterator's frame is what its address stands for");
}

static void read_key(pd_samples *samples, const model_key *key, const model_entry *entry) {
    pd_value value;
    MODEL_REQUIRE(pd_samples_key(samples, model_name_of(key), &value), "the iterator has the key");
    REQUIRE_TEXT(value.kind == PD_VALUE_TEXT   ? text_of(value.bytes)
                 : value.kind == PD_VALUE_BOOL ? (value.number ? "true" : "false")
                 : value.kind == PD_VALUE_HEX  ? model_hex(value.number)
                                               : model_signed((int64_t)value.number),
                 key->value_of(entry, entry->frames).plain, "the iterator gives a key's value");
}

static void read_sample(pd_samples *samples, const model_profile *profile,
                        const model_entry *entry) {
    const pd_named_sample *found = pd_samples_next(samples);
    const model_sample *sample = entry->sample;
    MODEL_REQUIRE(found, "the iterator gives every sample");
    bool is_truncated = entry->frames[entry->depth - 1].is_truncation;
    size_t depth = entry->depth - is_truncated;
    REQUIRE_TEXT(MODEL_ROW(text_of(found->event_name), text_of(found->event->name),
                           text_of(found->thread_name), model_signed(found->pid),
                           model_signed(found->tid), model_signed(found->cpu),
                           model_decimal(found->time), model_decimal(found->period),
                           model_decimal(found->frame_count), flag(found->is_truncated)),
                 MODEL_ROW(sample->event->name, sample->taken_by->name, entry->thread_name,
                           model_signed(sample->thread->pid), model_signed(sample->thread->tid),
                           model_signed(sample->cpu), model_decimal(entry->time),
                           model_decimal(entry->period), model_decimal(depth), flag(is_truncated)),
                 "the iterator's sample has its event, thread, time and period");
    for (size_t i = 0; i < depth; i++) read_frame(pd_samples_frame(samples, i), &entry->frames[i]);
    MODEL_REQUIRE(!pd_samples_frame(samples, depth), "no frame follows the outermost");

    for (const char *rest = "function module file line thread process tid cpu from to mispredicted";
         *rest;)
        read_key(samples, model_key_named(model_take(&rest, ' ')), entry);
    const model_keys *further = &profile->question->field_keys;
    for (size_t i = 0; i < further->count; i++) read_key(samples, further->items[i], entry);
}

void model_read_iterator(const model_profile *profile, const pd_job *job, test_source source) {
    test_heap heap = {0};
    pd_host host = {.memory = test_heap_memory(&heap),
                    .input = test_source_input(&source),
                    .files = model_symbol_files(&profile->story->files)};
    bool is_plain = !*job->settings && !job->lines && !job->inlining;
    pd_samples *samples = is_plain ? pd_samples_open(&host, &job->options, &job->filter)
                                   : pd_samples_open_job(job, &host);
    for (size_t i = 0; i < profile->count; i++) read_sample(samples, profile, &profile->entries[i]);
    MODEL_REQUIRE(!pd_samples_next(samples), "the iterator gives no other samples");
    pd_samples_close(samples);
    MODEL_REQUIRE(heap.held == 0, "the iterator frees all that it allocated");
}
