#include "profile/model.h"

pd_module pd_module_copy(pd_context *cx, pd_module module) {
    module.image.path = pd_keep(cx, module.image.path);
    module.image.reference = pd_keep(cx, module.image.reference);
    module.short_name = pd_keep(cx, module.short_name);
    module.label = pd_keep(cx, module.label);
    return module;
}

pd_function pd_function_copy(pd_context *cx, pd_function function) {
    bool is_mangled = !pd_bytes_equal(function.name, function.mangled_name);
    function.name = pd_keep(cx, function.name);
    function.mangled_name = is_mangled ? pd_keep(cx, function.mangled_name) : function.name;
    return function;
}

pd_profile_recording pd_recording_copy(pd_context *cx, pd_profile_recording recording) {
    pd_bytes *texts[] = {&recording.command, &recording.hostname, &recording.os_release,
                         &recording.arch,    &recording.cpu,      &recording.name};
    for (size_t i = 0; i < PD_COUNT_OF(texts); i++) *texts[i] = pd_keep(cx, *texts[i]);
    return recording;
}

void pd_note_span(pd_profile *profile, pd_row *row, pd_longest span) {
    if (row->longest)
        pd_longest_add(&PD_AT(&profile->longest, row->longest - 1), span);
    else if (PD_APPEND(profile->cx, &profile->longest, span))
        row->longest = (uint32_t)profile->longest.count;
}

static pd_bytes keep_with_nul(pd_context *cx, pd_bytes text) {
    void *copy = pd_arena_allocate(cx, text.size + 1);
    if (!copy) return pd_string("");
    pd_copy_into(copy, text.size, text);
    return pd_bytes_at(copy, text.size);
}

void pd_keep_key_names(pd_profile *profile, pd_field_keys field_keys, pd_bytes weight_key) {
    if (weight_key.size && !profile->weight_key.size)
        profile->weight_key = pd_keep(profile->cx, weight_key);
    for (size_t i = profile->field_keys.count; i < field_keys.count; i++)
        profile->field_keys.items[profile->field_keys.count++] =
            keep_with_nul(profile->cx, field_keys.items[i]);
}
