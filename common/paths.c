#include "common/paths.h"

#include "common/cursor.h"

pd_bytes pd_directory_name(pd_bytes path) {
    while (path.size && !pd_drop_suffix(&path, "/")) path.size--;
    return path;
}

pd_bytes pd_base_name(pd_bytes path) {
    pd_bytes head = path;
    while (head.size && !pd_ends_with(head, "/")) head.size--;
    pd_cursor name = pd_after(pd_cursor_over(path, false), head.size);
    return pd_rest(&name);
}

bool pd_drop_suffix(pd_bytes *text, const char *suffix) {
    if (!pd_ends_with(*text, suffix)) return false;
    text->size -= strlen(suffix);
    return true;
}

bool pd_is_numbered(pd_bytes name, const char *prefix, const char *suffix, uint32_t *number) {
    pd_cursor c = pd_cursor_over(name, false);
    if (!pd_accept(&c, prefix)) return false;
    bool is_padded = pd_peek(&c) == '0' && c.left > 1 + strlen(suffix);
    uint64_t value = pd_take_number(&c, 10);
    *number = (uint32_t)value;
    return !c.failed && !is_padded && value < UINT32_MAX && pd_bytes_are(pd_rest(&c), suffix);
}
