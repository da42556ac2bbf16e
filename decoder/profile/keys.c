#include "profile/keys.h"

#include "profile/field_keys.h"
#include "records/data_source.h"

static const pd_profile_thread *thread_of(const pd_subject *s) {
    return &PD_AT(&s->profile->threads, s->thread);
}

static uint64_t key_function(const pd_subject *s) {
    return s->line.function;
}

/* In a merge, the function's module stands for all builds of its name. */
static uint64_t key_module(const pd_subject *s) {
    return s->profile->is_merged ? pd_function_of(s->profile, s->line)->module
                                 : PD_AT(&s->profile->locations, s->location).module;
}

static uint64_t key_thread(const pd_subject *s) {
    return thread_of(s)->name;
}

static uint64_t key_process(const pd_subject *s) {
    return (uint64_t)thread_of(s)->pid;
}

static uint64_t key_cpu(const pd_subject *s) {
    return (uint64_t)s->entry->as.sample.cpu;
}

static uint64_t key_file(const pd_subject *s) {
    return s->line.file;
}

static uint64_t key_line(const pd_subject *s) {
    return (uint64_t)s->line.file << 32 | s->line.number;
}

static uint64_t key_tid(const pd_subject *s) {
    return (uint64_t)thread_of(s)->tid;
}

static uint64_t key_cgroup(const pd_subject *s) {
    return pd_profile_string(s->profile, pd_cgroup_path(s->processes, s->record->sample.cgroup));
}

static uint64_t key_address(const pd_subject *s) {
    return s->record->sample.addr;
}

/* The upper half of a struct of weights holds other latencies. */
static uint64_t key_latency(const pd_subject *s) {
    return pd_min(pd_latency_of(s->record), INT64_MAX);
}

static uint64_t attached_text(const pd_subject *s, uint8_t key) {
    return pd_profile_string(s->profile, pd_attached_text(s->entry->as.sample.payload, key));
}

static uint64_t key_state(const pd_subject *s) {
    return attached_text(s, PD_KEY_state);
}

static uint64_t key_waker(const pd_subject *s) {
    return attached_text(s, PD_KEY_waker);
}

static uint64_t key_syscall(const pd_subject *s) {
    return attached_text(s, PD_KEY_syscall);
}

static uint64_t key_error(const pd_subject *s) {
    return attached_text(s, PD_KEY_error);
}

static uint64_t key_ended(const pd_subject *s) {
    return attached_text(s, PD_KEY_ended);
}

static uint64_t attached_function(const pd_subject *s, uint8_t key) {
    const pd_attached_value *address = pd_attached(s->entry->as.sample.payload, key);
    return pd_profile_string(s->profile,
                             address ? s->name_at(s->context, address->number) : pd_string(""));
}

static uint64_t key_from(const pd_subject *s) {
    return attached_function(s, PD_KEY_from);
}

static uint64_t key_to(const pd_subject *s) {
    return attached_function(s, PD_KEY_to);
}

static uint64_t key_mispredicted(const pd_subject *s) {
    const pd_attached_value *value = pd_attached(s->entry->as.sample.payload, PD_KEY_mispredicted);
    return value && value->number;
}

static uint64_t key_memory(const pd_subject *s) {
    char text[PD_LONGEST_DATA_SOURCE];
    pd_byte_writer w = pd_byte_writer_over(text, sizeof text);
    if (s->record->sample_id.fields & PD_SAMPLE_DATA_SRC)
        pd_write_memory_level(&w, s->record->sample.data_src);
    return pd_profile_string(s->profile, pd_written(&w));
}

static uint64_t key_recording(const pd_subject *s) {
    return thread_of(s)->recording_name;
}

static uint64_t key_host(const pd_subject *s) {
    return thread_of(s)->host;
}

static uint64_t key_recording_number(const pd_subject *s) {
    return thread_of(s)->recording;
}

/* A number is signed, so the largest is 2 to the 62nd. */
static uint64_t key_magnitude(const pd_subject *s) {
    uint64_t period = pd_min(s->entry->as.sample.period, INT64_MAX);
    return period ? UINT64_C(1) << (63 - __builtin_clzll(period)) : 0;
}

static uint64_t key_named_thread(const pd_subject *s) {
    return s->thread;
}

static uint64_t key_location(const pd_subject *s) {
    return s->location;
}

static uint64_t key_known_line(const pd_subject *s) {
    return s->line.number ? key_line(s) : 0;
}

static uint64_t key_lineless_place(const pd_subject *s) {
    return s->line.number ? 0 : PD_AT(&s->profile->locations, s->location).position;
}

#define GETTER(name, scope, ...) [PD_KEY_##name] = {key_##name, scope},
static const struct {
    uint64_t (*get)(const pd_subject *subject); /* NULL for a tracepoint's field */
    pd_key_scope scope;
} getters[PD_ALL_KEYS] = {PD_KEYS(GETTER) PD_QUERY_KEYS(GETTER)};

pd_key_scope pd_scope_of(uint8_t key) {
    return getters[key].get ? getters[key].scope : PD_OF_TRACEPOINT;
}

pd_key_needs pd_needs_of(const pd_key_list *keys) {
    pd_key_needs needs = {0};
    for (size_t i = 0; i < keys->count; i++) {
        const pd_key *key = &pd_keys[PD_AT(keys, i)];
        needs.frames |= key->scope == PD_OF_FRAME;
        needs.names |= key->scope == PD_OF_FRAME && key->kind != PD_AS_MODULE;
        needs.names |= key->names_address;
        needs.named_addresses |= key->names_address;
        needs.lines |= pd_key_needs_lines(key);
        needs.threads |= key->scope == PD_OF_THREAD;
        needs.records |= key->scope == PD_OF_RECORD;
        needs.raw |= key->scope == PD_OF_TRACEPOINT;
    }
    return needs;
}

uint64_t pd_key_of(const pd_subject *subject, uint8_t key) {
    pd_profile *profile = subject->profile;
    if (subject->entry && !getters[key].get)
        return pd_field_key_of(profile, subject->reader, subject->entry, key);
    if (subject->entry || !pd_is_label(pd_scope_of(key))) return getters[key].get(subject);
    uint32_t labels = subject->labels;
    for (size_t i = profile->label_keys.count - 1; PD_AT(&profile->label_keys, i) != key; i--)
        labels = PD_AT(&profile->labels, labels - 1).scope;
    return PD_AT(&profile->labels, labels - 1).key;
}

uint32_t pd_labels_of(const pd_subject *sample) {
    pd_profile *profile = sample->profile;
    uint32_t labels = 0;
    for (size_t i = 0; i < profile->label_keys.count; i++)
        labels = pd_add_label(profile, labels, pd_key_of(sample, PD_AT(&profile->label_keys, i)));
    return labels;
}

pd_value pd_key_value(const pd_profile *profile, uint8_t key, uint64_t value) {
    pd_value result = {PD_VALUE_TEXT, .name = pd_key_name(&profile->field_keys, key)};
    switch (pd_keys[key].kind) {
    case PD_AS_NUMBER: return (pd_value){PD_VALUE_SIGNED, result.name, .number = value};
    case PD_AS_HEX: return (pd_value){PD_VALUE_HEX, result.name, .number = value};
    case PD_AS_BOOL: return (pd_value){PD_VALUE_BOOL, result.name, .number = value};
    case PD_AS_LINE: return (pd_value){PD_VALUE_UNSIGNED, result.name, .number = (uint32_t)value};
    case PD_AS_TEXT: result.bytes = PD_AT(&profile->strings.strings, value); break;
    case PD_AS_FIELD:
        result = pd_field_key_value(profile, value);
        result.name = pd_key_name(&profile->field_keys, key);
        break;
    case PD_AS_FUNCTION: result.bytes = PD_AT(&profile->functions, value).name; break;
    case PD_AS_MODULE: result.bytes = PD_AT(&profile->modules, value).image.path; break;
    case PD_AS_FILE: result.bytes = PD_AT(&profile->source_files.strings, value); break;
    }
    return result;
}

/* A value also answers to what tables show for it, such as a module to its short name. */
static bool holds(const pd_subject *subject, const pd_condition *condition) {
    uint64_t number = pd_key_of(subject, condition->key);
    pd_value value = pd_key_value(subject->profile, condition->key, number);
    if (value.kind != PD_VALUE_TEXT)
        return condition->is_number && value.number == condition->number;
    const char *if_empty = pd_keys[condition->key].if_empty;
    if (!value.bytes.size && if_empty && pd_bytes_are(condition->text, if_empty)) return true;
    return pd_bytes_equal(value.bytes, condition->text) ||
           (pd_keys[condition->key].kind == PD_AS_MODULE &&
            pd_bytes_equal(PD_AT(&subject->profile->modules, number).short_name, condition->text));
}

bool pd_meets(const pd_subject *subject, const pd_condition *conditions, size_t count,
              bool of_frames) {
    _Static_assert(PD_KEY_ROWS <= 64, "each key has a bit");
    uint64_t asked = 0, met = 0;
    for (size_t i = 0; i < count; i++) {
        if ((pd_scope_of(conditions[i].key) == PD_OF_FRAME) != of_frames) continue;
        asked |= UINT64_C(1) << conditions[i].key;
        if (holds(subject, &conditions[i])) met |= UINT64_C(1) << conditions[i].key;
    }
    return met == asked;
}
