#include "support/model/keys.h"

#define KEY(name)                                                                                  \
    static model_value name(__attribute__((unused)) const model_entry *entry,                      \
                            __attribute__((unused)) const model_frame *frame)

/* The truncation is in no map, like any address without a module. */
static const char *identity_of(const model_module *module) {
    return module->program == &model_unknown ? "" : model_decimal(module->number);
}

KEY(function) {
    return (model_value){frame->name, .identity = MODEL_ROW(identity_of(frame->place.module),
                                                            model_hex((uintptr_t)frame->function))};
}

KEY(module) {
    const model_module *found = frame->place.module;
    return (model_value){found->path, found->short_name, .identity = identity_of(found)};
}

KEY(file) {
    return (model_value){.plain = frame->file};
}

KEY(line) {
    const char *number = model_decimal(frame->line);
    return (model_value){number,
                         frame->line ? MODEL_TEXT(strrchr(frame->file, '/') + 1, ":", number) : "",
                         .identity = MODEL_ROW(frame->file, number)};
}

KEY(thread) {
    return (model_value){.plain = entry->thread_name};
}

KEY(process) {
    return (model_value){.plain = model_signed(entry->sample->thread->pid)};
}

KEY(tid) {
    return (model_value){.plain = model_signed(entry->sample->thread->tid)};
}

KEY(cpu) {
    return (model_value){model_signed(entry->sample->cpu),
                         .text = entry->sample->cpu < 0 ? "" : NULL};
}

KEY(cgroup) {
    return (model_value){.plain = entry->sample->cgroup};
}

KEY(address) {
    return (model_value){.plain = model_hex(entry->sample->address)};
}

KEY(magnitude) {
    uint64_t power = UINT64_C(1) << 62;
    while (power > entry->own_period) power /= 2;
    return (model_value){.plain = model_decimal(power)};
}

KEY(host) {
    return (model_value){.plain = "testhost"};
}

KEY(state) {
    return (model_value){.plain = entry->sample->state ? entry->sample->state : ""};
}

KEY(waker) {
    return (model_value){.plain = entry->sample->waker ? entry->sample->waker : ""};
}

KEY(ended) {
    return (model_value){.plain = entry->sample->ended ? entry->sample->ended : ""};
}

KEY(call) {
    return (model_value){.plain = entry->sample->syscall ? entry->sample->syscall : ""};
}

KEY(error) {
    return entry->sample->error ? (model_value){.plain = entry->sample->error}
                                : (model_value){"", .text = "-"};
}

KEY(from) {
    return (model_value){.plain = entry->sample->branch ? entry->frames->name : ""};
}

KEY(to) {
    return (model_value){.plain = entry->target};
}

KEY(mispredicted) {
    const model_branch *branch = entry->sample->branch;
    return (model_value){.plain = branch && branch->recorded.mispredicted ? "true" : "false"};
}

KEY(memory) {
    return (model_value){.plain = entry->sample->source ? entry->sample->source->level : ""};
}

KEY(latency) {
    return (model_value){.plain = model_decimal(entry->sample->latency)};
}

KEY(recording) {
    return (model_value){.plain = entry->recording};
}

static model_value field_named(const model_entry *entry, const char *name) {
    const model_field *field = entry->sample->fields;
    while (field && !model_equal(field->name, name)) field = field->next;
    return field ? (model_value){field->value, .is_number = field->is_number}
                 : (model_value){"", .is_absent = true};
}

/* Those that the stories have, and two that none has. */
/* clang-format off */
#define FIELDS(X)                                                                                  \
    X(common_pid) X(n) X(s) X(p) X(v) X(id) X(ret) X(comm) X(pid) X(prio) X(prev_comm) X(prev_pid) \
    X(prev_prio) X(prev_state) X(next_comm) X(next_pid) X(next_prio) X(b) X(filename)
/* clang-format on */
#define FIELD_KEY(name)                                                                            \
    KEY(field_##name) {                                                                            \
        return field_named(entry, #name);                                                          \
    }
#define FIELD_ROW(name) {"field:" #name, field_##name, .is_of_tracepoint = true},
FIELDS(FIELD_KEY)

static const model_key keys[] = {
    FIELDS(FIELD_ROW){"recording", recording, .is_number = false},
    {"function sym symbol", function, .is_of_frame = true},
    {"module dso", module, .is_of_frame = true},
    {"file srcfile", file, .is_of_frame = true, .needs_lines = true},
    {"line srcline", line, .is_number = true, .is_of_frame = true, .needs_lines = true},
    {"thread comm", thread, .is_number = false},
    {"process pid", process, .is_number = true},
    {"tid", tid, .is_number = true},
    {"cpu", cpu, .is_number = true},
    {"cgroup", cgroup, .field = PD_SAMPLE_CGROUP},
    {"address", address, .is_number = true, .field = PD_SAMPLE_ADDR},
    /* In a story, a weight always comes with a data source. */
    {"latency", latency, .is_number = true, .field = PD_SAMPLE_DATA_SRC},
    {"memory mem", memory, .field = PD_SAMPLE_DATA_SRC},
    {"from symbol_from", from, .is_of_producer = true},
    {"to symbol_to", to, .is_of_producer = true},
    {"mispredicted mispredict", mispredicted, .is_of_producer = true},
    {"magnitude", magnitude, .is_number = true},
    {"host", host, .is_number = false},
    {"state", state, .is_of_producer = true},
    {"waker", waker, .is_of_producer = true},
    {"syscall", call, .is_of_producer = true},
    {"error", error, .is_of_producer = true},
    {"ended", ended, .is_of_producer = true}};

const model_key *model_key_named(const char *name) {
    for (size_t i = 0; i < TW_COUNT(keys); i++)
        if (strstr(keys[i].names, name) && model_is_listed(name, keys[i].names, ' '))
            return &keys[i];
    return NULL;
}

const char *model_name_of(const model_key *key) {
    const char *names = key->names;
    return model_take(&names, ' ');
}

const char *model_identity_of(const model_key *key, const model_entry *entry,
                              const model_frame *frame) {
    model_value value = key->value_of(entry, frame);
    return value.identity ? value.identity : value.plain;
}

const char *model_text_of(const model_key *key, const model_entry *entry,
                          const model_frame *frame) {
    model_value value = key->value_of(entry, frame);
    const char *text = value.text ? value.text : value.plain;
    return *text ? model_spelled(text) : "[unknown]";
}
