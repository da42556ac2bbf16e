#include "container/tracing_data.h"

#include "common/paths.h"
#include "common/words.h"

static void add_format(pd_metadata *meta, pd_bytes system, pd_cursor text, size_t long_size) {
    pd_context *cx = meta->cx;
    pd_tracepoint format;
    if (!pd_parse_tracepoint(cx, system, text, long_size, &format)) return;
    if (pd_table_get(&meta->tracepoint_of_id, 0, format.id) != PD_NONE) return;
    if (!PD_APPEND(cx, &meta->tracepoints, format)) return;
    PD_IGNORE(pd_table_put(cx, &meta->tracepoint_of_id, 0, format.id,
                           (uint32_t)meta->tracepoints.count - 1));
    pd_name_tracepoint(meta, format.id, format.name, PD_NAMED_BY_FORMAT);
}

static void walk_system(pd_walk *walk, pd_bytes system, size_t long_size) {
    pd_cursor *c = &walk->c;
    pd_emit_object(walk->visitor, NULL);
    pd_emit_text(walk->visitor, "name", system);
    pd_emit_array(walk->visitor, "formats");
    for (uint32_t count = pd_u32(c); count && !c->failed; count--) {
        pd_cursor text = pd_take(c, pd_u64(c));
        pd_emit_text(walk->visitor, NULL, pd_rest(&text));
        if (walk->target) add_format(walk->target, system, text, long_size);
    }
    pd_emit_end(walk->visitor);
    pd_emit_end(walk->visitor);
}

static void walk_header_text(pd_walk *walk, const char *name) {
    if (!pd_bytes_are(pd_take_string(&walk->c), name)) pd_fail(&walk->c);
    pd_emit_text(walk->visitor, name, pd_take_bytes(&walk->c, pd_u64(&walk->c)));
}

void pd_walk_tracing_data(pd_walk *walk) {
    pd_cursor *c = &walk->c;
    pd_bytes all = pd_rest(c);
    if (!pd_accept(c, "\027\010Dtracing")) pd_fail(c);
    pd_bytes version = pd_take_string(c);
    c->big_endian = pd_u8(c) != 0;
    uint8_t long_size = pd_u8(c);
    uint32_t page_size = pd_u32(c);
    if (!page_size) pd_fail(c);
    pd_emit_text(walk->visitor, "version", version);
    pd_emit_unsigned(walk->visitor, "long_size", long_size);
    pd_emit_unsigned(walk->visitor, "page_size", page_size);
    walk_header_text(walk, "header_page");
    walk_header_text(walk, "header_event");

    pd_emit_array(walk->visitor, "systems");
    walk_system(walk, pd_string("ftrace"), long_size);
    for (uint32_t count = pd_u32(c); count && !c->failed; count--)
        walk_system(walk, pd_take_string(c), long_size);
    pd_emit_end(walk->visitor);
    pd_cursor formats = pd_cursor_over(pd_bytes_at(all.data, all.size - c->left), c->big_endian);
    pd_emit_unsigned(walk->visitor, "kallsyms_size", pd_take(c, pd_u32(c)).left);
    pd_bytes printk_formats = pd_take_bytes(c, pd_u32(c));
    pd_emit_unsigned(walk->visitor, "printk_formats_size", printk_formats.size);
    pd_metadata *meta = walk->target;
    if (meta) {
        meta->tracing_formats = formats;
        meta->printk_formats = printk_formats;
    }
    if (!pd_bytes_are(version, "0.5") && c->left >= 8)
        pd_emit_unsigned(walk->visitor, "saved_cmdlines_size", pd_take(c, pd_u64(c)).left);
}

bool pd_take_kernel_string(pd_cursor *lines, pd_kernel_string *string) {
    while (lines->left) {
        pd_cursor line = pd_cursor_over(pd_take_until(lines, '\n'), false);
        (void)pd_accept(&line, "0x");
        string->address = pd_take_number(&line, 16);
        if (!pd_accept(&line, " : ")) continue;
        string->quoted = pd_rest(&line);
        if (!pd_accept(&line, "\"")) continue;
        string->text = pd_rest(&line);
        (void)(pd_drop_suffix(&string->text, "\\n\"") || pd_drop_suffix(&string->text, "\""));
        return true;
    }
    return false;
}
