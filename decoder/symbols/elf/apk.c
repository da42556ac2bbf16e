#include "symbols/elf/apk.h"

#include "common/cursor.h"
#include "symbols/by_start.h"

enum { END_SIZE = 22, LONGEST_COMMENT = 65536, LOCAL_HEADER_SIZE = 30, STORED = 0, PAGE = 4096 };

static bool is_zip(const pd_symbol_file *file) {
    pd_bytes magic = pd_symbol_file_read(file, 0, 4);
    bool matches = pd_bytes_are(magic, "PK\3\4");
    pd_release_bytes(file->provider->cx, magic);
    return matches;
}

/* The record that points to the directory is followed by a comment of any length. */
static pd_range find_directory(const pd_symbol_file *file) {
    uint64_t size = pd_min(file->info.size, END_SIZE + LONGEST_COMMENT);
    pd_bytes tail = pd_symbol_file_read(file, file->info.size - size, size);
    pd_range directory = {0};
    for (pd_cursor c = pd_cursor_over(tail, false); c.left >= END_SIZE; pd_skip(&c, 1)) {
        if (!pd_starts_with(pd_rest(&c), "PK\5\6")) continue;
        pd_cursor fields = pd_after(c, 12);
        directory.size = pd_u32(&fields);
        directory.start = pd_u32(&fields);
    }
    pd_release_bytes(file->provider->cx, tail);
    return directory;
}

/* Only the header in front of the data says how much padding there is. */
static uint64_t data_offset(const pd_symbol_file *file, uint64_t header_offset) {
    pd_bytes header = pd_symbol_file_read(file, header_offset, LOCAL_HEADER_SIZE);
    pd_cursor c = pd_after(pd_cursor_over(header, false), 26);
    uint64_t name_size = pd_u16(&c), extra_size = pd_u16(&c);
    pd_release_bytes(file->provider->cx, header);
    return header_offset + LOCAL_HEADER_SIZE + name_size + extra_size;
}

/* Takes an entry of the directory, after its signature. Empty unless it could be mapped. */
static pd_range take_entry(const pd_symbol_file *file, pd_cursor *c) {
    pd_skip(c, 6);
    uint16_t method = pd_u16(c);
    pd_skip(c, 12);
    pd_range data = {.size = pd_u32(c)};
    uint64_t variable_size = pd_u16(c); /* of the name, the extra field and the comment */
    variable_size += pd_u16(c);
    variable_size += pd_u16(c);
    pd_skip(c, 8);
    uint64_t header_offset = pd_u32(c);
    pd_skip(c, variable_size);
    if (method != STORED) return (pd_range){0};
    data.start = data_offset(file, header_offset);
    return data.start % PAGE ? (pd_range){0} : data;
}

/* Without the directory, which comes last, each member's header leads to the next. */
static void walk_members(const pd_symbol_file *file, pd_ranges *libraries) {
    pd_context *cx = file->provider->cx;
    for (uint64_t offset = 0;;) {
        pd_bytes header = pd_symbol_file_read(file, offset, LOCAL_HEADER_SIZE);
        pd_cursor c = pd_cursor_over(header, false);
        bool is_member = pd_accept(&c, "PK\3\4");
        pd_skip(&c, 4);
        uint16_t method = pd_u16(&c);
        pd_skip(&c, 8);
        pd_range data = {data_offset(file, offset), pd_u32(&c)};
        pd_release_bytes(cx, header);
        bool is_library = method == STORED && data.size && data.start % PAGE == 0;
        if (!is_member || (is_library && !PD_APPEND(cx, libraries, data))) return;
        offset = data.start + data.size;
    }
}

pd_ranges pd_apk_libraries(const pd_symbol_file *file, bool *is_cut) {
    pd_context *cx = file->provider->cx;
    pd_ranges libraries = {0};
    if (!is_zip(file)) return libraries;
    pd_range where = find_directory(file);
    *is_cut = !where.size;
    if (*is_cut) walk_members(file, &libraries);
    pd_bytes directory = pd_symbol_file_read(file, where.start, where.size);
    for (pd_cursor c = pd_cursor_over(directory, false); pd_accept(&c, "PK\1\2");) {
        pd_range data = take_entry(file, &c);
        if (data.size && !PD_APPEND(cx, &libraries, data)) break;
    }
    pd_release_bytes(cx, directory);
    PD_SORT_BY_START(cx, &libraries);
    return libraries;
}
