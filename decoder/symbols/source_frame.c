#include "symbols/source_frame.h"

#include "common/paths.h"

uint32_t pd_identify_function(pd_context *cx, pd_source_functions *functions, pd_bytes key,
                              pd_source_function function) {
    if (!PD_RESERVE(cx, &functions->all, 1u)) return PD_NONE;
    uint32_t identity = pd_intern(cx, &functions->keys, key);
    if (identity == functions->all.count) PD_APPEND_RESERVED(&functions->all, function);
    return identity;
}

/* The components come out in reverse, which does no harm in a key. */
void pd_add_path_key(pd_context *cx, pd_buffer *key, pd_bytes path) {
    uint32_t is_absolute = pd_starts_with(path, "/"), skipped = 0;
    for (; path.size; path = pd_directory_name(path)) {
        pd_bytes component = pd_base_name(path);
        if (!component.size || pd_bytes_are(component, ".")) continue;
        if (pd_bytes_are(component, ".."))
            skipped++;
        else if (skipped)
            skipped--;
        else
            PD_IGNORE(pd_buffer_add(cx, key, component) && pd_buffer_add(cx, key, pd_string("/")));
    }
    const uint32_t start[] = {is_absolute, skipped};
    PD_IGNORE(pd_buffer_add(cx, key, pd_bytes_at(start, sizeof start)));
}
