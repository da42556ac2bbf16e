#include "symbols/lookup/names.h"

#include "common/build_id.h"
#include "common/cursor.h"
#include "common/paths.h"

enum { SHORTEST_ID = 8 };

pd_build_id pd_build_id_in_path(pd_bytes path) {
    pd_cursor hex = pd_cursor_over(pd_base_name(pd_directory_name(path)), false);
    uint8_t bytes[PD_MAX_BUILD_ID];
    pd_byte_writer w = pd_byte_writer_over(bytes, sizeof bytes);
    while (hex.left) {
        pd_cursor pair = pd_take(&hex, 2);
        pd_write_u8(&w, (uint8_t)pd_take_number(&pair, 16));
        if (pair.failed || pair.left || w.failed) return (pd_build_id){0};
    }
    return w.used < SHORTEST_ID ? (pd_build_id){0} : pd_build_id_from(pd_written(&w));
}

pd_bytes pd_packed_path(pd_bytes name) {
    pd_cursor c = pd_cursor_over(name, false);
    while (c.left && !pd_accept(&c, PD_PACKED_FOLDER)) (void)pd_take_until(&c, '/');
    return pd_rest(&c);
}

pd_bytes pd_original_path(pd_bytes path) {
    pd_bytes name = pd_base_name(path);
    if ((pd_bytes_are(name, "elf") || pd_bytes_are(name, "debug") || pd_bytes_are(name, "vdso")) &&
        pd_build_id_in_path(path).size)
        path = pd_directory_name(pd_directory_name(path));
    (void)(pd_drop_suffix(&path, ".debug") || pd_drop_suffix(&path, ".debuginfo") ||
           pd_drop_suffix(&path, ".dbg"));
    (void)pd_drop_suffix(&path, PD_DELETED);
    return path;
}

static pd_bytes module_name(pd_context *cx, pd_buffer *buffer, pd_bytes stem) {
    PD_CLEAR(buffer);
    PD_IGNORE(pd_buffer_add(cx, buffer, stem) && pd_buffer_add(cx, buffer, pd_string(".ko")));
    for (size_t i = 0; i < buffer->count; i++)
        if (PD_AT(buffer, i) == '-') PD_AT(buffer, i) = '_';
    return pd_buffer_bytes(buffer);
}

pd_bytes pd_short_name(pd_context *cx, pd_buffer *buffer, pd_bytes path) {
    pd_bytes name = pd_base_name(pd_original_path(path)), stem = name;
    if (pd_starts_with(name, "[vdso") || pd_starts_with(name, "linux-vdso.so") ||
        (pd_starts_with(name, "vdso") && pd_ends_with(name, ".so")))
        return pd_string("[vdso]");
    if (pd_starts_with(name, "[kernel.kallsyms]") || pd_starts_with(name, "vmlinux"))
        return pd_string("vmlinux");
    if (pd_starts_with(name, "[") && pd_ends_with(name, "]"))
        return module_name(cx, buffer, pd_bytes_at(name.data + 1, name.size - 2));
    (void)(pd_drop_suffix(&stem, ".xz") || pd_drop_suffix(&stem, ".zst") ||
           pd_drop_suffix(&stem, ".gz"));
    return pd_drop_suffix(&stem, ".ko") ? module_name(cx, buffer, stem) : name;
}

size_t pd_shared_components(pd_bytes a, pd_bytes b) {
    size_t count = 0;
    for (; a.size && b.size && pd_bytes_equal(pd_base_name(a), pd_base_name(b)); count++) {
        a = pd_directory_name(a);
        b = pd_directory_name(b);
    }
    return count;
}
