#include "common/elf_notes.h"

enum { NT_GNU_BUILD_ID = 3 };

static pd_bytes take_padded(pd_cursor *c, uint32_t size) {
    pd_bytes bytes = pd_take_bytes(c, size);
    pd_skip(c, pd_clamp((0 - size) & 3, c->left));
    return bytes;
}

pd_bytes pd_find_build_id_note(pd_cursor notes) {
    while (notes.left) {
        uint32_t owner_size = pd_u32(&notes), size = pd_u32(&notes), type = pd_u32(&notes);
        pd_bytes owner = take_padded(&notes, owner_size), content = take_padded(&notes, size);
        if (type == NT_GNU_BUILD_ID && pd_bytes_equal(owner, pd_bytes_at("GNU", 4))) return content;
    }
    return (pd_bytes){0};
}
