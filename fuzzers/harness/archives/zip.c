/* Zip archives: stored and deflated, with sizes before or after the data, in 32 or 64 bits. */
#include <string.h>

#include "common/bytes.h"
#include "harness/archives/writers.h"

enum { IS_ENCRYPTED = 1, DEFLATE64 = 9 };
enum { HAS_DESCRIPTOR = 1 << 3, IS_UTF8 = 1 << 11, DEFLATED = 8, ZIP64_EXTRA = 1, UNIX = 3 << 8 };

typedef struct entry {
    pd_bytes name;
    uint64_t flags, method, crc, packed_size, size, offset, mode;
    bool is_64;
    size_t other_extra; /* the size of a field that no reader knows */
} entry;

/* What a local and a central header share, up to the size of the extra fields. */
static void put_fields(tw_buffer *out, entry e, size_t size_of_zip64) {
    enum { DATE = 40 << 9 | 1 << 5 | 1 };
    size_t extra = (e.is_64 ? 4 + size_of_zip64 : 0) + (e.other_extra ? 4 + e.other_extra : 0);
    TW_PUT(out, "222224", e.is_64 ? 45 : 20, e.flags, e.method, 0, DATE, e.crc);
    TW_PUT(out, "4422", e.is_64 ? UINT32_MAX : e.packed_size, e.is_64 ? UINT32_MAX : e.size,
           e.name.size, extra);
}

static void put_name_and_extras(tw_buffer *out, entry e, tw_words zip64) {
    tw_append(out, e.name.data, e.name.size);
    if (e.other_extra) TW_PUT(out, "22", 0xd935, e.other_extra);
    tw_fill(out, 0, e.other_extra);
    if (!e.is_64) return;
    TW_PUT(out, "22", ZIP64_EXTRA, zip64.count * 8);
    tw_put_words(out, zip64);
}

static void put_local(tw_buffer *out, entry e, pd_bytes packed, tw_choices *choices) {
    entry known = e;
    if (e.flags & HAS_DESCRIPTOR) known.crc = known.packed_size = known.size = 0;
    tw_append(out, "PK\3\4", 4);
    put_fields(out, known, 16);
    put_name_and_extras(out, known, TW_WORDS(known.size, known.packed_size));
    tw_append(out, packed.data, packed.size);
    if (!(e.flags & HAS_DESCRIPTOR)) return;
    if (!tw_one_in(choices, 4)) tw_append(out, "PK\7\10", 4);
    TW_PUT(out, e.is_64 ? "488" : "444", e.crc, e.packed_size, e.size);
}

static void put_central(tw_buffer *out, entry e, size_t comment) {
    tw_append(out, "PK\1\2", 4);
    tw_uint(out, 2, (e.mode ? UNIX : 0) | 30);
    put_fields(out, e, 24);
    TW_PUT(out, "22244", comment, 0, 0, e.mode << 16, e.is_64 ? UINT32_MAX : e.offset);
    put_name_and_extras(out, e, TW_WORDS(e.size, e.packed_size, e.offset));
    tw_fill(out, 'c', comment);
}

static void put_member(tw_buffer *out, tw_buffer *directory, const archive_member *member,
                       tw_choices *choices) {
    static const uint64_t modes[] = {
        [REGULAR_FILE] = 0100644, [FOLDER] = 040755, [SYMBOLIC_LINK] = 0120777};
    pd_bytes content = member->target ? pd_string(member->target) : member->content;
    entry e = {pd_string(member->name), .crc = crc_of(content), .size = content.size,
               .offset = out->size, .mode = modes[member->kind]};
    e.is_64 = tw_one_in(choices, 4);
    if (tw_one_in(choices, 4)) e.other_extra = tw_below(choices, 40);
    if (tw_one_in(choices, 2)) e.flags = IS_UTF8;
    if (member->kind != SYMBOLIC_LINK && tw_one_in(choices, 4)) e.mode = 0; /* from Windows */
    tw_buffer packed = {0};
    if (member->state == PD_MEMBER_ENCRYPTED) e.flags |= IS_ENCRYPTED;
    if (member->state == PD_MEMBER_UNSUPPORTED) e.method = DEFLATE64;
    bool has_data = member->kind == REGULAR_FILE || member->content.size;
    if (has_data && !member->state && tw_one_in(choices, 2)) {
        e.method = DEFLATED;
        if (tw_one_in(choices, 2)) e.flags |= HAS_DESCRIPTOR;
        write_deflated(&packed, content, choices);
        content = tw_view(&packed);
    }
    e.packed_size = content.size;
    put_local(out, e, content, choices);
    put_central(directory, e, tw_one_in(choices, 8) ? tw_below(choices, 20) : 0);
    tw_release(&packed);
}

void write_zip(tw_buffer *out, archive_member *members, size_t count, tw_choices *choices) {
    enum { LONGEST_DESCRIPTOR = 24 }; /* a reader looks that far for one */
    tw_buffer directory = {0};
    for (size_t i = 0; i < count; i++) {
        put_member(out, &directory, &members[i], choices);
        members[i].end = out->size + LONGEST_DESCRIPTOR;
    }
    size_t start = out->size, comment = tw_one_in(choices, 4) ? tw_below(choices, 80) : 0;
    tw_append(out, directory.data, directory.size);
    bool is_64 = tw_one_in(choices, 4);
    if (is_64) {
        TW_PUT(out, "4822448888", 0x06064b50, 44, 45, 45, 0, 0, count, count, directory.size,
               start);
        TW_PUT(out, "4484", 0x07064b50, 0, start + directory.size, 1);
    }
    TW_PUT(out, "42222442", 0x06054b50, 0, 0, count, count, directory.size,
           is_64 && tw_one_in(choices, 2) ? UINT32_MAX : start, comment);
    tw_fill(out, 'c', comment);
    tw_release(&directory);
}
