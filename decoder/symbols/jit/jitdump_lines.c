#include "symbols/jit/jitdump_lines.h"

#include "base/optional.h"
#include "common/cursor.h"

/* V8 calls a function "JS:*name SCRIPT:line:column". */
static pd_bytes script_of(pd_bytes name) {
    pd_cursor c = pd_cursor_over(name, false);
    (void)pd_take_until(&c, ' ');
    pd_bytes script = pd_rest(&c);
    for (int colons = 0; script.size && colons < 2; script.size--)
        colons += pd_ends_with(script, ":");
    return script;
}

/* Node 20 writes the name of a file from freed memory, so its first bytes are noise and may be
 * NULs. It really ends where an address in `code` follows, or only padding. Returns nothing if it
 * cannot be restored. */
static pd_bytes take_v8_file(pd_cursor *c, pd_range code, pd_bytes script) {
    enum { OVERWRITTEN = 16, PADDING = 8 };
    pd_bytes all = pd_rest(c), first = pd_take_string(c);
    for (pd_cursor next = *c; c->left >= PADDING && !pd_range_holds(code, pd_u64(&next)); next = *c)
        (void)pd_take_string(c);
    if (c->failed) return first;
    pd_bytes name = pd_bytes_at(all.data, all.size - c->left - 1);
    pd_cursor written = pd_after(pd_cursor_over(name, false), OVERWRITTEN),
              known = pd_after(pd_cursor_over(script, false), OVERWRITTEN);
    if (name.size == script.size && known.left &&
        pd_bytes_equal(pd_rest(&written), pd_rest(&known)))
        return script;
    return name.size == first.size ? name : pd_string("");
}

/* False if the record is malformed. */
static bool take_lines(pd_jit_lines *lines, pd_cursor c, const pd_jitdump *dump, size_t number) {
    const pd_jit_load *load = &PD_AT(&dump->loads, number);
    const pd_symbol_entry *function = &PD_AT(&dump->functions, number);
    if (pd_u64(&c) != load->address) return !c.failed;
    uint32_t file = PD_NONE;
    pd_range code = {load->address + dump->line_bias, function->end - function->start + 1};
    pd_bytes script = script_of(load->name);
    for (uint64_t count = pd_u64(&c); count; count--) {
        uint64_t offset = pd_u64(&c) - code.start;
        uint32_t line = pd_u32(&c);
        pd_skip(&c, 4); /* a discriminator or a column */
        pd_bytes name = dump->is_from_v8 ? take_v8_file(&c, code, script) : pd_take_string(&c);
        if (c.failed) break;
        name.size = pd_clamp(name.size, PD_MAX_PATH);
        if (!pd_bytes_are(name, "\xff")) file = pd_intern(lines->cx, &lines->files, name);
        if (file != PD_NONE && offset < function->end - function->start)
            PD_IGNORE(PD_APPEND(lines->cx, &lines->lines,
                                ((pd_jit_line){function->start + offset, file, line})));
    }
    PD_IGNORE(PD_APPEND(lines->cx, &lines->lines, ((pd_jit_line){.start = function->end})));
    return !c.failed;
}

pd_jit_lines *pd_jit_lines_read(pd_context *cx, const pd_symbol_file *file,
                                const pd_jitdump *dump) {
    pd_jit_lines *lines = pd_arena_allocate(cx, sizeof *lines);
    if (!lines) return NULL;
    lines->cx = cx;
    pd_file_provider provider = *file->provider;
    pd_symbol_file view = *file;
    provider.cx = cx;
    view.provider = &provider;
    for (size_t i = 0; i < dump->loads.count && !cx->stopped; i++) {
        pd_range range = PD_AT(&dump->loads, i).lines;
        if (!range.size) continue;
        pd_bytes record = pd_symbol_file_read(&view, range.start, range.size);
        if (!take_lines(lines, pd_cursor_over(record, dump->big_endian), dump, i))
            pd_report(
                pd_warnings_of(cx), PD_CODE_BAD_DEBUG_INFO, pd_at(0),
                "a function in a jitdump lacks some lines, because their record is malformed");
        pd_release_bytes(cx, record);
    }
    PD_SORT_BY_START(cx, &lines->lines);
    return lines;
}

void pd_jit_frames_at(const pd_jit_lines *lines, uint64_t position, pd_source_frames *frames) {
    size_t count = PD_COUNT_UP_TO(&lines->lines, position);
    pd_jit_line found = count ? PD_AT(&lines->lines, count - 1) : (pd_jit_line){0};
    if (!found.line) return;
    pd_source_frame frame = {PD_NONE, found.line, PD_AT(&lines->files.strings, found.file)};
    PD_IGNORE(PD_APPEND(lines->cx, frames, frame));
}
