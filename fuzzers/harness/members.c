#include "harness/members.h"

#include "common/cursor.h"

static pd_bytes before_nul(pd_bytes text) {
    pd_cursor c = pd_cursor_over(text, false);
    return pd_take_until(&c, 0);
}

void fuzz_parse_members(fuzz_members *members, pd_bytes text) {
    members->count = 0;
    do {
        pd_cursor c = pd_cursor_over(fuzz_take_until(&text, TW_BYTES(FUZZ_MEMBER_MARK)), false);
        uint8_t kind = c.left ? pd_u8(&c) : 0;
        pd_bytes name = before_nul(pd_take_until(&c, '\n'));
        members->items[members->count++] =
            (struct fuzz_member){kind & 3, kind >> 2 & 3, name, pd_rest(&c)};
    } while (text.size && members->count < FUZZ_MOST_MEMBERS);
}

static void add_member(tw_buffer *spool, tw_buffer *index, const struct fuzz_member *member,
                       bool only_lists) {
    pd_index_entry entry = {member->type, member->state, spool->size, .name = member->name};
    if (member->type >= PD_SYMBOLIC_LINK) {
        entry.target = before_nul(member->content);
    } else {
        entry.size = member->content.size;
        pd_copy_into(entry.head, sizeof entry.head,
                     pd_bytes_at(member->content.data, tw_least(entry.size, sizeof entry.head)));
        if (only_lists)
            entry.type = PD_LISTED_FILE;
        else
            tw_append(spool, member->content.data, member->content.size);
    }
    size_t start = index->size, most = sizeof entry + entry.name.size + entry.target.size;
    tw_fill(index, 0, most);
    pd_byte_writer w = pd_byte_writer_over(index->data + start, most);
    pd_write_index_entry(&w, &entry);
    index->size = start + w.used;
}

tw_buffer fuzz_unpacked_bundle(const fuzz_members *members, pd_index_trailer trailer,
                               bool only_lists) {
    tw_buffer spool = {0}, index = {0};
    for (size_t i = 1; i <= members->count; i++)
        add_member(&spool, &index, &members->items[i % members->count], only_lists);
    trailer.index_size = index.size;
    uint8_t end[PD_TRAILER_SIZE];
    pd_byte_writer w = pd_byte_writer_over(end, sizeof end);
    pd_write_index_trailer(&w, &trailer);
    tw_append(&spool, index.data, index.size);
    tw_append(&spool, end, sizeof end);
    tw_release(&index);
    return spool;
}

const struct fuzz_member *fuzz_member_named(const fuzz_members *members, const char *name) {
    for (size_t i = 0; i < members->count; i++)
        if (pd_bytes_are(members->items[i].name, name)) return &members->items[i];
    return NULL;
}
