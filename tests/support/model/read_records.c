/* records, and the counts and features of summary, against what the generator of recordings wrote.
 */
#include "support/generator/generator.h"
#include "support/model/check.h"
#include "support/model/readers.h"

static bool is_plain(pd_bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++)
        if (bytes.data[i] >= 0x80) return false;
    return true;
}

/* A number may be signed, in hex, true or false, or the bits of a real. Bytes are in hex, and text
 * beyond ASCII is left to the targets that check escaping. */
static bool shows(const model_json *found, const tw_value *value) {
    if (!value->width)
        return found->is_string &&
               (tw_same(found->bytes, value->bytes) || !is_plain(value->bytes) ||
                model_equal(found->text, model_hex_bytes(value->bytes)));
    uint64_t sign = UINT64_C(1) << (value->width * 8 - 1);
    double real;
    memcpy(&real, &value->number, sizeof real);
    if (found->is_string) return model_equal(found->text, model_hex(value->number));
    return model_equal(found->text, model_decimal(value->number)) ||
           model_equal(found->text, model_signed((int64_t)((value->number ^ sign) - sign))) ||
           model_equal(found->text, value->number ? "true" : "false") ||
           model_equal(found->text, model_format("%.15g", real)) ||
           model_equal(found->text, "null");
}

/* NOLINTNEXTLINE(misc-no-recursion): results nest only a few levels deep. */
static void tick_off(const model_json *json, const tw_value *values, tw_span *left) {
    MODEL_EACH(item, json) tick_off(item, values, left);
    if (json->count || !left->count || !shows(json, &values[left->first])) return;
    left->first++;
    left->count--;
}

static void require_values(const tw_model *model, const model_json *json, tw_span values) {
    tick_off(json, model->values, &values);
    if (values.count) (void)fprintf(stderr, "found: %s\n", model_flat(json));
    MODEL_REQUIRE(!values.count, "each value that was written is shown, in its order");
}

static const char *list_of(const char *const *items, size_t count) {
    return count ? MODEL_TEXT("[", model_join(",", items, count), "]") : "";
}

static const char *words_of(tw_words words) {
    const char **items = MODEL_NEW(const char *, words.count);
    for (size_t i = 0; i < words.count; i++) items[i] = model_hex(words.items[i]);
    return list_of(items, words.count);
}

struct member {
    uint64_t fields; /* any of which gives it */
    const char *key, *value;
};

static void require_members(const model_json *json, uint64_t fields, const struct member *members,
                            size_t count) {
    for (const struct member *member = members; member < members + count; member++)
        REQUIRE_TEXT(MODEL_ROW(member->key, model_flat(model_member(json, member->key))),
                     MODEL_ROW(member->key, fields & member->fields ? member->value : ""),
                     "a field is shown under its name");
}

static void read_sample_id(const model_json *json, const tw_sample *s, uint64_t fields) {
    const struct member members[] = {
        {PD_SAMPLE_TID, "pid", model_signed(s->pid)},
        {PD_SAMPLE_TID, "tid", model_signed(s->tid)},
        {PD_SAMPLE_TIME, "time", model_decimal(s->time)},
        {PD_SAMPLE_ID | PD_SAMPLE_IDENTIFIER, "id", model_decimal(s->id)},
        {PD_SAMPLE_STREAM_ID, "stream_id", model_decimal(s->stream_id)},
        {PD_SAMPLE_CPU, "cpu", model_signed(s->cpu)}};
    require_members(json, fields, members, TW_COUNT(members));
}

static const char *registers_of(tw_registers registers, uint64_t mask) {
    return MODEL_TEXT("{abi:", model_decimal(registers.abi),
                      ",mask:", model_hex(registers.abi ? mask : 0),
                      ",values:", words_of(registers.values), "}");
}

static const char *flag(bool is_set) {
    return is_set ? "true" : "false";
}

static void read_lists(const model_json *json, const tw_sample *s, const pd_attr *attr) {
    const model_json *branches = model_member(json, "branches"), *read = model_member(json, "read");
    REQUIRE_NUMBER(branches->count, s->branch_count, "each branch is shown");
    const pd_branch *b = s->branches;
    MODEL_EACH(branch, branches) {
        REQUIRE_TEXT(
            model_members(branch, "from to mispredicted predicted in_transaction aborted "
                                  "cycles type speculation new_type privilege counters"),
            MODEL_ROW(model_hex(b->from), model_hex(b->to), flag(b->mispredicted),
                      flag(b->predicted), flag(b->in_transaction), flag(b->aborted),
                      model_decimal(b->cycles), model_decimal(b->type),
                      model_decimal(b->speculation), model_decimal(b->new_type),
                      model_decimal(b->privilege),
                      attr->branch_sample_type & PD_BRANCH_COUNTERS ? model_hex(b->counters) : ""),
            "a branch has its fields");
        b++;
    }
    if (!(attr->sample_type & PD_SAMPLE_READ)) return;
    const struct member times[] = {{PD_READ_ENABLED, "enabled", model_decimal(s->enabled)},
                                   {PD_READ_RUNNING, "running", model_decimal(s->running)}};
    require_members(read, attr->read_format, times, TW_COUNT(times));
    for (size_t i = 0; i < s->counter_count; i++) {
        const struct member members[] = {
            {1u << 31, "value", model_decimal(s->counters[i].value)},
            {PD_READ_ID, "id", model_decimal(s->counters[i].id)},
            {PD_READ_LOST, "lost", model_decimal(s->counters[i].lost)}};
        require_members(model_item(model_member(read, "values"), i), attr->read_format | 1u << 31,
                        members, TW_COUNT(members));
    }
}

static uint64_t period_of(const tw_sample *sample, const pd_attr *attr) {
    return attr->sample_type & PD_SAMPLE_PERIOD ? sample->period
           : attr->flags & PD_ATTR_FREQ         ? 1
                                                : attr->sample_period;
}

/* The program's memory is shown only on request. */
static void read_sample(const model_json *json, const tw_sample *s, const pd_attr *attr,
                        bool shows_memory) {
    bool has_three = attr->sample_type & PD_SAMPLE_WEIGHT_STRUCT;
    const struct member members[] = {
        {PD_SAMPLE_IP, "ip", model_hex(s->ip)},
        {PD_SAMPLE_ADDR, "addr", model_hex(s->addr)},
        {UINT64_MAX, "period", model_decimal(period_of(s, attr))},
        {PD_SAMPLE_CALLCHAIN, "callchain", words_of(s->callchain)},
        {PD_SAMPLE_REGS_USER, "regs_user", registers_of(s->user_registers, attr->sample_regs_user)},
        {PD_SAMPLE_REGS_INTR, "regs_intr",
         registers_of(s->interrupt_registers, attr->sample_regs_intr)},
        {PD_SAMPLE_STACK_USER, "stack_size", model_decimal(s->user_stack_room)},
        {PD_SAMPLE_STACK_USER, "stack_dyn_size", model_decimal(s->user_stack.size)},
        {PD_SAMPLE_STACK_USER, "stack", shows_memory ? model_hex_bytes(s->user_stack) : ""},
        {PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT, "weight",
         model_decimal(has_three ? (uint32_t)s->weight : s->weight)},
        {PD_SAMPLE_WEIGHT_STRUCT, "weight2", model_decimal(s->weight >> 32 & 0xffff)},
        {PD_SAMPLE_WEIGHT_STRUCT, "weight3", model_decimal(s->weight >> 48)},
        {PD_SAMPLE_DATA_SRC, "data_src", model_hex(s->data_src)},
        {PD_SAMPLE_TRANSACTION, "transaction", model_hex(s->transaction)},
        {PD_SAMPLE_PHYS_ADDR, "phys_addr", model_hex(s->phys_addr)},
        {PD_SAMPLE_CGROUP, "cgroup", model_decimal(s->cgroup)},
        {PD_SAMPLE_DATA_PAGE_SIZE, "data_page_size", model_decimal(s->data_page_size)},
        {PD_SAMPLE_CODE_PAGE_SIZE, "code_page_size", model_decimal(s->code_page_size)},
        {PD_SAMPLE_AUX, "aux_size", model_decimal(s->aux.size)},
        {PD_SAMPLE_AUX, "aux", shows_memory ? model_hex_bytes(s->aux) : ""}};
    require_members(json, attr->sample_type, members, TW_COUNT(members));
    read_sample_id(json, s, attr->sample_type);
    read_lists(json, s, attr);
    const char *raw = model_hex_bytes(s->raw);
    MODEL_REQUIRE(!strncmp(model_member(json, "raw")->text, raw, strlen(raw)), "RAW data is shown");
}

static bool is_of_chosen_type(const tw_job *job, const tw_record *record) {
    bool is_given = false;
    for (size_t i = 0; i < job->given_count; i++) {
        if (!model_equal(job->given[i].name, "type")) continue;
        if (model_is_listed(pd_record_name(record->type), job->given[i].value, ',')) return true;
        is_given = true;
    }
    return !is_given;
}

static void read_records(const tw_model *model, const tw_image *image, const tw_job *job,
                         const char *rest) {
    const tw_recording *r = model->recording;
    for (size_t i = 0; i < r->record_count; i++) {
        const tw_record *record = &r->records[i];
        const pd_attr *attr = &r->events[record->sample.event].attr;
        if (!is_of_chosen_type(job, record)) continue;
        MODEL_REQUIRE(*rest, "each record is shown");
        const model_json *json = model_take_json(&rest);
        REQUIRE_TEXT(model_members(json, "type offset size misc"),
                     MODEL_ROW(pd_record_name(record->type),
                               model_decimal(image->data_offset + record->offset),
                               model_decimal(tw_get(&r->data, record->offset + 6, 2)),
                               model_decimal(record->misc)),
                     "a record has its header");
        if (record->type == PD_RECORD_SAMPLE)
            read_sample(json, &record->sample, attr, job->settings.job.show_memory);
        if (record->has_trailer)
            read_sample_id(model_member(json, "sample_id"), &record->sample, attr->sample_type);
        require_values(model, json, model->records[i]);
    }
    REQUIRE_TEXT(rest, "", "no other record is shown");
}

/* A member that is 0 is left out, but for the type. */
static void read_attr(const model_json *json, const pd_attr *attr) {
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {{"type", attr->type},
                   {"config", attr->config},
                   {"config1", attr->config1},
                   {"config2", attr->config2},
                   {"config3", attr->config3},
                   {attr->flags & PD_ATTR_FREQ ? "sample_freq" : "sample_period",
                    attr->sample_period},
                   {"precise_ip", attr->flags >> 15 & 3},
                   {"wakeup_events", attr->wakeup_events},
                   {"bp_type", attr->bp_type},
                   {"sample_regs_user", attr->sample_regs_user},
                   {"sample_stack_user", attr->sample_stack_user},
                   {"clockid", (uint32_t)attr->clockid},
                   {"sample_regs_intr", attr->sample_regs_intr},
                   {"aux_watermark", attr->aux_watermark},
                   {"sample_max_stack", attr->sample_max_stack},
                   {"aux_sample_size", attr->aux_sample_size}},
      sets[] = {{"sample_type", attr->sample_type},
                {"read_format", attr->read_format},
                {"flags", attr->flags & ~(UINT64_C(3) << 15)},
                {"branch_sample_type", attr->branch_sample_type}};
    for (size_t i = 0; i < TW_COUNT(numbers); i++)
        REQUIRE_NUMBER(model_number(model_member(json, numbers[i].key)), numbers[i].value,
                       "an attr has the numbers that were written");
    for (size_t i = 0; i < TW_COUNT(sets); i++) {
        uint64_t bits = 0;
        MODEL_EACH(bit, model_member(json, sets[i].key)) {
            bits += *bit->text == '0' ? (uint64_t)__builtin_popcountll(model_number(bit)) : 1;
        }
        REQUIRE_NUMBER(bits, (uint64_t)__builtin_popcountll(sets[i].value),
                       "each bit of an attr has a name, or is among the rest in hex");
    }
}

static void read_summary(const tw_model *model, const model_json *json) {
    const tw_recording *r = model->recording;
    model_tally found = {0}, expected = {0};
    model_weight events[TW_MAX_EVENTS] = {0};
    MODEL_EACH(count, model_member(json, "records")) {
        model_tally_add(&found, count->key, (model_weight){model_number(count), 0});
    }
    for (const tw_record *record = r->records; record < r->records + r->record_count; record++) {
        model_tally_add(&expected, pd_record_name(record->type), (model_weight){1, 0});
        if (record->type == PD_RECORD_SAMPLE)
            model_add_up_to_limit(
                &events[record->sample.event],
                period_of(&record->sample, &r->events[record->sample.event].attr));
    }
    model_require_same_tally(&found, &expected, "summary counts the records of each type");
    for (size_t i = 0; i < r->event_count; i++)
        REQUIRE_TEXT(model_members(model_item(model_member(json, "events"), i), "samples period"),
                     MODEL_ROW(model_decimal(events[i].samples), model_decimal(events[i].period)),
                     "an event has its samples and period");
    const tw_event *event = r->events;
    MODEL_EACH(attr, model_member(json, "attrs")) read_attr(attr, &event++->attr);
    for (uint32_t feature = 0; feature < PD_FEATURE_COUNT; feature++)
        if (model->features[feature].count && feature != PD_FEATURE_TRACING_DATA)
            require_values(model,
                           model_member(model_member(json, "features"), pd_feature_name(feature)),
                           model->features[feature]);
}

void model_check_listing(tw_choices *for_job, tw_choices *for_recording) {
    tw_job *job = MODEL_NEW(tw_job, 1);
    tw_draw_job(job, for_job, tw_one_in(for_job, 3) ? JOB_FOR(SUMMARY) : JOB_FOR(RECORDS), NULL);
    *job->settings.job.entry = 0;
    bool is_summary = job->settings.job.json = job->settings.job.command == PD_COMMAND_SUMMARY;
    tw_model *model =
        tw_generate(for_recording, (tw_generator_options){.big_endian = tw_one_in(for_job, 4),
                                                          .max_records = 8,
                                                          .few_features = !is_summary,
                                                          .perf_only = true});
    tw_image image = tw_write(model->recording, &(tw_layout){.attr_size = model->least_attr_size});
    test_source source = test_source_of(&image);
    test_result result = test_run(&job->settings.job, &source, NULL, NULL);
    MODEL_REQUIRE(result.status == PD_COMPLETE, "a sound recording is complete");
    const char *output = test_output(&result);
    if (is_summary)
        read_summary(model, model_take_json(&output));
    else
        read_records(model, &image, job, output);
    test_result_free(&result);
    tw_image_free(&image);
    tw_model_free(model);
    model_forget();
}
