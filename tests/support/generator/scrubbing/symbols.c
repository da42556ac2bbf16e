/* simpleperf's symbols, in each of its three forms. All are scrubbed into the FILE feature. */
#include <string.h>

#include "support/generator/scrubbing/parts.h"

enum { IN_FILE, IN_FILE2, IN_RECORDS, FORMS };
enum { KERNEL, MODULE, ELF, DEX, SYMBOL_MAP };
enum { JIT_SYMBOLS = 0x4000, LONGEST_FUNCTION = 1 << 24, MOST_SYMBOLS = 3 };

struct symbol {
    uint64_t start, size;
    const char *name;
};

static void add_file(tw_scrubbing *s, tw_path path, uint32_t kind) {
    for (size_t i = 0; i < s->symbol_file_count; i++)
        if (!strcmp(s->symbol_files[i].path.text, path.text)) return;
    uint64_t lowest = tw_noise(&s->choices) % 256 * 0x1000;
    if (s->symbol_form == IN_RECORDS && !s->is_scrubbed) {
        tw_buffer *body = tw_begin(s->r, PD_RECORD_SIMPLEPERF_DSO, 0);
        TW_PUT(body, "888", kind, s->symbol_file_count, lowest);
        tw_text(body, path.text);
        tw_end(s->r);
    }
    s->symbol_files[s->symbol_file_count++] = (struct tw_symbol_file){path, kind, lowest};
}

void tw_draw_symbol_files(tw_scrubbing *s) {
    s->symbol_form = tw_below(&s->choices, FORMS);
    add_file(s, (tw_path){.text = "[kernel.kallsyms]"}, KERNEL);
    for (size_t i = 0; i < TW_PATHS; i++)
        if (*s->paths[i].text && tw_one_in(&s->choices, 2))
            add_file(s, s->paths[i], MODULE + (uint32_t)tw_below(&s->choices, 4));
}

static void put_varint(tw_buffer *out, uint64_t value) {
    for (; value >> 7; value >>= 7) tw_uint(out, 1, value | 0x80);
    tw_uint(out, 1, value);
}

static void put_number_field(tw_buffer *out, unsigned number, uint64_t value) {
    put_varint(out, number << 3);
    put_varint(out, value);
}

static void put_bytes_field(tw_buffer *out, unsigned number, const void *data, size_t size) {
    put_varint(out, number << 3 | 2);
    put_varint(out, size);
    tw_append(out, data, size);
}

/* A file as one pass writes it. */
struct entry {
    struct tw_symbol_file file;
    const char *path;
    uint64_t offset; /* 0 for none */
    struct symbol symbols[MOST_SYMBOLS];
    size_t count;
};

static void put_file2(tw_buffer *out, const struct entry *entry) {
    put_bytes_field(out, 1, entry->path, strlen(entry->path));
    put_number_field(out, 2, entry->file.kind);
    put_number_field(out, 3, entry->file.lowest_address);
    tw_buffer inner = {0};
    for (const struct symbol *symbol = entry->symbols; symbol < entry->symbols + entry->count;
         symbol++) {
        put_number_field(&inner, 1, symbol->start);
        put_number_field(&inner, 2, symbol->size);
        put_bytes_field(&inner, 3, symbol->name, strlen(symbol->name));
        put_bytes_field(out, 4, inner.data, inner.size);
        inner.size = 0;
    }
    put_number_field(&inner, 1, entry->offset);
    if (entry->offset)
        put_bytes_field(out, entry->file.kind == ELF ? 6 : 7, inner.data, inner.size);
    tw_release(&inner);
}

static void put_file(tw_buffer *out, const struct entry *entry) {
    tw_cstring(out, entry->path);
    TW_PUT(out, "484", entry->file.kind, entry->file.lowest_address, entry->count);
    for (size_t i = 0; i < entry->count; i++) {
        TW_PUT(out, "84", entry->symbols[i].start, entry->symbols[i].size);
        tw_cstring(out, entry->symbols[i].name);
    }
    if (entry->file.kind == DEX) tw_uint(out, 4, 0);
    if (entry->offset) tw_uint(out, 8, entry->offset);
}

static void put_entry(tw_scrubbing *s, size_t number, const struct entry *entry) {
    size_t form = s->is_scrubbed ? IN_FILE : s->symbol_form;
    for (size_t i = 0; form == IN_RECORDS && i < entry->count; i++) {
        tw_buffer *body = tw_begin(s->r, PD_RECORD_SIMPLEPERF_SYMBOL, 0);
        TW_PUT(body, "888", entry->symbols[i].start, entry->symbols[i].size, number);
        tw_text(body, entry->symbols[i].name);
        tw_end(s->r);
    }
    if (form == IN_RECORDS) return;
    uint32_t feature = form == IN_FILE ? PD_FEATURE_FILE : PD_FEATURE_FILE2;
    tw_buffer *out =
        s->r->has_feature[feature] ? &s->r->features[feature] : tw_feature(s->r, feature);
    size_t start = out->size;
    tw_uint(out, 4, 0);
    (form == IN_FILE ? put_file : put_file2)(out, entry);
    tw_set(out, start, 4, out->size - start - 4);
}

/* Run-time addresses lie in the memory that first mapped the file. */
static struct tw_drawn_map owner_of(const tw_scrubbing *s, const struct tw_symbol_file *file,
                                    bool *is_jit) {
    struct tw_drawn_map owner = {.mode = PD_CPUMODE_UNKNOWN};
    for (size_t i = s->map_count; i--;) {
        const char *name = (const char *)s->maps[i].map.filename.data;
        if (!name || strcmp(name, file->path.text) != 0) continue;
        owner = s->maps[i];
        *is_jit |= (owner.map.prot & JIT_SYMBOLS) != 0;
    }
    if (file->kind == KERNEL) owner.mode = PD_CPUMODE_KERNEL;
    return owner;
}

static void draw_symbols_of(tw_scrubbing *s, size_t number) {
    static const uint64_t sizes[] = {0x20, LONGEST_FUNCTION, UINT32_MAX};
    struct entry entry = {.file = s->symbol_files[number]};
    uint32_t kind = entry.file.kind;
    size_t count = tw_below(&s->choices, MOST_SYMBOLS + 1);
    if (!count && s->is_scrubbed) return;
    if (count) tw_note_program(s, &entry.file.path);
    entry.path = tw_path_text(s, &entry.file.path);
    bool moves = kind == KERNEL || kind == SYMBOL_MAP;
    struct tw_drawn_map owner = owner_of(s, &entry.file, &moves);
    for (size_t i = 0; i < count; i++) {
        uint64_t start = tw_draw_address(s),
                 size = (uint32_t)tw_near(s, TW_ANY(&s->choices, sizes));
        if (kind == MODULE && !i) moves = start >> 31;
        if (kind == KERNEL && !s->is_scrubbed && (!i || start < s->facts->lowest_kernel_symbol))
            s->facts->lowest_kernel_symbol = start;
        if (s->is_scrubbed) size = tw_least(UINT64_MAX - start, tw_least(size, LONGEST_FUNCTION));
        if (moves) start = tw_moved(s, owner.mode, owner.map.pid, start);
        bool is_kept = !s->is_scrubbed || !moves || start;
        const char *name = tw_draw_name(s, is_kept);
        if (is_kept) entry.symbols[entry.count++] = (struct symbol){start, size, name};
    }
    if (count && (kind == ELF || kind == MODULE) && s->symbol_form != IN_RECORDS)
        entry.offset = 0x1000 * tw_below(&s->choices, 2);
    if (s->is_scrubbed && moves) entry.file.lowest_address = entry.offset = 0;
    put_entry(s, number, &entry);
}

void tw_draw_symbols(tw_scrubbing *s) {
    for (size_t i = 0; i < s->symbol_file_count; i++) draw_symbols_of(s, i);
}
