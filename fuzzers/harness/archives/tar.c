/* ustar, with the long names of GNU tar or the extended headers of pax. */
#include <stdio.h>
#include <string.h>

#include "common/bytes.h"
#include "harness/archives/writers.h"

enum { BLOCK = 512, NAME_SIZE = 100, PREFIX_SIZE = 155 };
enum { MODE_AT = 100, SIZE_AT = 124, TIME_AT = 136, CHECKSUM_AT = 148, TYPE_AT = 156 };
enum { TARGET_AT = 157, MAGIC_AT = 257, OWNER_AT = 265, PREFIX_AT = 345 };

typedef struct tar {
    tw_buffer *out;
    tw_choices *choices;
    bool is_gnu;
} tar;

typedef struct header {
    char type;
    pd_bytes prefix, name, target;
    size_t size;
} header;

static void set_text(uint8_t *field, size_t width, pd_bytes text) {
    if (text.size) memcpy(field, text.data, tw_least(text.size, width));
}

static void set_number(const tar *t, uint8_t *field, int width, size_t number) {
    static const char *const forms[] = {"%0*zo", "%0*zo ", "%*zo "};
    char text[32];
    uint64_t form = tw_noise(t->choices) % 4;
    if (form == TW_COUNT(forms) && t->is_gnu) { /* base 256 */
        tw_set(&(tw_buffer){field, (size_t)width, .big_endian = true}, (size_t)width - 4, 4,
               number);
        field[0] = 0x80;
        return;
    }
    (void)snprintf(text, sizeof text, forms[form % TW_COUNT(forms)], width - 1, number);
    set_text(field, (size_t)width, pd_string(text));
}

static void put_header(const tar *t, header h) {
    uint8_t block[BLOCK] = {[TYPE_AT] = (uint8_t)h.type};
    set_text(block, NAME_SIZE, h.name);
    set_text(block + TARGET_AT, NAME_SIZE, h.target);
    set_text(block + PREFIX_AT, PREFIX_SIZE, h.prefix);
    set_text(block + MAGIC_AT, 8,
             t->is_gnu ? TW_BYTES("ustar  ")
                       : TW_BYTES("ustar\0"
                                  "00"));
    set_text(block + OWNER_AT, 32, TW_BYTES("owner"));
    for (size_t at = MODE_AT; at < SIZE_AT; at += 8) /* the mode, the user and the group */
        set_number(t, block + at, 8, tw_noise(t->choices) % 01000);
    set_number(t, block + SIZE_AT, 12, h.size);
    set_number(t, block + TIME_AT, 12, tw_noise(t->choices) >> 33);
    unsigned sum = 8 * ' ';
    for (size_t i = 0; i < BLOCK; i++) sum += block[i];
    (void)snprintf((char *)block + CHECKSUM_AT, 8, "%06o", sum);
    block[CHECKSUM_AT + 7] = ' ';
    tw_append(t->out, block, BLOCK);
}

static void put_with_data(const tar *t, header h, pd_bytes data) {
    h.size = data.size;
    put_header(t, h);
    tw_append(t->out, data.data, data.size);
    tw_pad(t->out, 0, BLOCK);
}

/* A line starts with its own length. */
static void add_pax_line(tw_buffer *lines, const char *key, pd_bytes value) {
    char start[64];
    size_t rest = strlen(key) + value.size + 3, size = rest;
    while (size < rest + (size_t)snprintf(NULL, 0, "%zu", size)) size++;
    tw_append(lines, start, (size_t)snprintf(start, sizeof start, "%zu %s=", size, key));
    tw_append(lines, value.data, value.size);
    tw_uint(lines, 1, '\n');
}

/* For a text that its field cannot hold, and now and then for one that it can. */
static void extend(const tar *t, tw_buffer *lines, const char *key, char gnu_type, pd_bytes text) {
    if (!text.size || (text.size <= NAME_SIZE && !tw_one_in(t->choices, 8))) return;
    if (t->is_gnu)
        put_with_data(t, (header){gnu_type, .name = TW_BYTES("././@LongLink")},
                      (pd_bytes){text.data, text.size + 1});
    else
        add_pax_line(lines, key, text);
}

static void split_name(header *h) {
    for (size_t at = tw_least(h->name.size, PREFIX_SIZE + 1); at-- > 1;) {
        size_t rest = h->name.size - at - 1;
        if (h->name.data[at] != '/' || h->name.data[at - 1] == '/' || !rest || rest > NAME_SIZE)
            continue;
        h->prefix = (pd_bytes){h->name.data, at};
        h->name = (pd_bytes){h->name.data + at + 1, rest};
        return;
    }
}

/* Leaves out the first few runs of zeros. Gives what is left to store. */
static tw_buffer make_sparse(tw_buffer *lines, pd_bytes content) {
    enum { MOST_HOLES = 3 };
    char text[128];
    (void)snprintf(text, sizeof text, "%zu", content.size);
    add_pax_line(lines, "GNU.sparse.size", pd_string(text));
    tw_buffer stored = {0};
    int used = 0;
    for (size_t start = 0, end = 0, holes = 0; !used || end < content.size; holes++) {
        for (start = end; start < content.size && !content.data[start];) start++;
        for (end = start; end < content.size && (content.data[end] || holes == MOST_HOLES);) end++;
        used += snprintf(text + used, sizeof text - (size_t)used, ",%zu,%zu", start, end - start);
        tw_append(&stored, content.data + start, end - start);
    }
    add_pax_line(lines, "GNU.sparse.map", pd_string(text + 1));
    return stored;
}

static void put_member(const tar *t, const archive_member *member) {
    static const char types[] = {[REGULAR_FILE] = '0',
                                 [HARD_LINK] = '1',
                                 [SYMBOLIC_LINK] = '2',
                                 [FOLDER] = '5',
                                 [FIFO] = '6'};
    static const char file_types[] = {'0', '0', '\0', '7'};
    header h = {types[member->kind], .name = pd_string(member->name),
                .target = pd_string(member->target ? member->target : "")};
    if (member->kind == REGULAR_FILE) h.type = file_types[tw_noise(t->choices) % 4];
    if (!t->is_gnu && tw_one_in(t->choices, 2)) split_name(&h);
    tw_buffer lines = {0}, sparse = {0};
    if (!h.prefix.size) extend(t, &lines, "path", 'L', h.name);
    extend(t, &lines, "linkpath", 'K', h.target);
    bool is_sparse =
        !t->is_gnu && h.type == '0' && member->content.size && tw_one_in(t->choices, 6);
    if (is_sparse) sparse = make_sparse(&lines, member->content);
    if (lines.size && tw_one_in(t->choices, 2)) add_pax_line(&lines, "mtime", TW_BYTES("1.5"));
    if (lines.size) put_with_data(t, (header){'x', .name = TW_BYTES("PaxHeader")}, tw_view(&lines));
    put_with_data(t, h, is_sparse ? tw_view(&sparse) : member->content);
    tw_release(&lines);
    tw_release(&sparse);
}

void write_tar(tw_buffer *out, archive_member *members, size_t count, tw_choices *choices) {
    const tar t = {out, choices, tw_one_in(choices, 2)};
    if (!t.is_gnu && tw_one_in(choices, 8)) /* as git archive starts */
        put_with_data(&t, (header){'g', .name = TW_BYTES("global")}, TW_BYTES("15 comment=abc\n"));
    for (size_t i = 0; i < count; i++) {
        put_member(&t, &members[i]);
        members[i].end = out->size;
    }
    tw_fill(out, 0, (2 + tw_below(choices, 2)) * BLOCK);
}
