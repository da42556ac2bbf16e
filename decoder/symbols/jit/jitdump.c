#include "symbols/jit/jitdump.h"

#include "base/table.h"
#include "common/cursor.h"
#include "symbols/elf/elf.h"

enum { CODE_LOAD = 0, CODE_MOVE = 1, DEBUG_INFO = 2, USES_CPU_COUNTER = 1 };
enum { FILE_HEADER = 40, RECORD_HEADER = 16 };

/* Most of a dump is code, which is skipped. So much of a record is read, which cuts a long name. */
enum { LONGEST_JIT_RECORD = 4096, WINDOW = 128 << 10 };

/* V8 puts this in the header's padding. It adds the size of an ELF header to the address of each
 * line, to suit the files that `perf inject` makes. */
#define V8_MARK UINT32_C(0xdeadbeef)

struct parser {
    pd_context *cx;
    const pd_lent_file *file;
    pd_jitdump *dump;
    bool big_endian;
    pd_bytes window;
    uint64_t window_start;
    uint64_t line_bias;
    pd_range lines;    /* in the file: the body of the record that describes the next load */
    pd_table of_index; /* the number of each function, by the index that its moves give */
};

static pd_cursor bytes_from(struct parser *p, uint64_t offset) {
    uint64_t wanted = pd_min(pd_add_capped(offset, LONGEST_JIT_RECORD), p->file->info.size);
    if (wanted > p->window_start + p->window.size) {
        pd_release_bytes(p->cx, p->window);
        p->window = pd_lent_file_read_up_to(p->file, offset, WINDOW);
        p->window_start = offset;
    }
    pd_cursor c = pd_after(pd_cursor_over(p->window, p->big_endian), offset - p->window_start);
    return pd_take(&c, pd_min(c.left, LONGEST_JIT_RECORD));
}

static void add_change(struct parser *p, uint64_t time, uint64_t address,
                       const pd_symbol_entry *function, uint64_t moved_from) {
    pd_map code = {address, pd_add_capped(address, function->end - function->start),
                   function->start, 0};
    if (code.start < code.end)
        PD_IGNORE(PD_APPEND(p->cx, &p->dump->changes, ((pd_jit_change){time, code, moved_from})));
}

/* V8 calls a function "JS:*name SCRIPT:line:column". */
static pd_bytes script_of(const pd_symbol_entry *function) {
    pd_cursor c = pd_cursor_over(pd_bytes_at(function->name, function->name_limit), false);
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

static void take_lines(struct parser *p, pd_cursor c, uint64_t address,
                       const pd_symbol_entry *function) {
    pd_jitdump *dump = p->dump;
    if (pd_u64(&c) != address) return;
    uint32_t file = PD_NONE;
    pd_range code = {address + p->line_bias, function->end - function->start + 1};
    pd_bytes script = script_of(function);
    for (uint64_t count = pd_u64(&c); count; count--) {
        uint64_t offset = pd_u64(&c) - code.start;
        uint32_t line = pd_u32(&c);
        pd_skip(&c, 4); /* a discriminator or a column */
        pd_bytes name = p->line_bias ? take_v8_file(&c, code, script) : pd_take_string(&c);
        if (c.failed) break;
        name.size = pd_clamp(name.size, PD_MAX_PATH);
        if (!pd_bytes_are(name, "\xff")) file = pd_intern(p->cx, &dump->files, name);
        if (file != PD_NONE && offset < function->end - function->start)
            PD_IGNORE(PD_APPEND(p->cx, &dump->lines,
                                ((pd_jit_line){function->start + offset, file, line})));
    }
    if (c.failed)
        pd_report(p->cx, PD_CODE_BAD_DEBUG_INFO, pd_at(0),
                  "a function in a jitdump lacks some lines, because their record is malformed");
    PD_IGNORE(PD_APPEND(p->cx, &dump->lines, ((pd_jit_line){.start = function->end})));
}

static void add_lines(struct parser *p, uint64_t address, const pd_symbol_entry *function) {
    pd_bytes record = pd_lent_file_read(p->file, p->lines.start, p->lines.size);
    if (record.size) take_lines(p, pd_cursor_over(record, p->big_endian), address, function);
    pd_release_bytes(p->cx, record);
    p->lines = (pd_range){0};
}

static void take_load(struct parser *p, uint64_t time, pd_cursor c) {
    pd_symbol_table *functions = &p->dump->functions;
    uint64_t address = pd_u64(&c), size = pd_u64(&c), index = pd_u64(&c);
    if (c.failed || size == 0 || size > UINT32_MAX) return;
    uint64_t start = functions->count ? PD_LAST(functions).end : 0;
    if (pd_table_put(p->cx, &p->of_index, 0, index, (uint32_t)functions->count) &&
        PD_APPEND(p->cx, functions,
                  pd_symbol_entry_at(start, size, pd_keep(p->cx, pd_take_until(&c, 0))))) {
        add_change(p, time, address, &PD_LAST(functions), 0);
        add_lines(p, address, &PD_LAST(functions));
    }
}

static void take_move(struct parser *p, uint64_t time, pd_cursor c) {
    uint64_t from = pd_u64(&c), to = pd_u64(&c);
    pd_skip(&c, 8); /* the size, which a move does not change */
    uint32_t number = pd_table_get(&p->of_index, 0, pd_u64(&c));
    if (!c.failed && number != PD_NONE)
        add_change(p, time, to, &PD_AT(&p->dump->functions, number), from);
}

static void take_records(struct parser *p, uint64_t offset) {
    while (!p->cx->stopped) {
        pd_cursor c = bytes_from(p, offset);
        uint32_t kind = pd_u32(&c), size = pd_u32(&c);
        uint64_t time = pd_u64(&c);
        if (c.failed || size < RECORD_HEADER || size > p->file->info.size - offset) return;
        pd_cursor body = pd_take(&c, pd_min(c.left, size - RECORD_HEADER));
        pd_skip(&body, 16); /* pid, tid and an address that is not the code's */
        if (kind == CODE_LOAD) take_load(p, time, body);
        if (kind == CODE_MOVE) take_move(p, time, body);
        if (kind == DEBUG_INFO && p->dump->wants_lines)
            p->lines = (pd_range){offset + RECORD_HEADER, size - RECORD_HEADER};
        offset += size;
    }
}

bool pd_jitdump_read(const pd_lent_file *file, pd_jitdump *dump) {
    struct parser p = {.cx = file->lender->cx, .file = file, .dump = dump};
    pd_cursor c = bytes_from(&p, 0);
    c.big_endian = p.big_endian = pd_accept(&c, "JiTD");
    bool is_dump = p.big_endian || pd_accept(&c, "DTiJ");
    pd_skip(&c, 4);
    uint32_t header_size = pd_u32(&c);
    uint32_t machine = pd_u32(&c);
    if (pd_u32(&c) == V8_MARK) p.line_bias = machine == PD_EM_386 || machine == PD_EM_ARM ? 52 : 64;
    pd_skip(&c, 12);
    dump->has_monotonic_times = !(pd_u64(&c) & USES_CPU_COUNTER);
    is_dump =
        is_dump && !c.failed && header_size >= FILE_HEADER && pd_map_pool_open(&dump->pool, p.cx);
    if (is_dump) take_records(&p, header_size);
    pd_release_bytes(p.cx, p.window);
    pd_table_release(p.cx, &p.of_index);
    /* .NET takes the time before it takes its lock. */
    PD_SORT_BY_START(p.cx, &dump->changes);
    PD_SORT_BY_START(p.cx, &dump->lines);
    return is_dump;
}

uint64_t pd_jitdump_next_change(const pd_jitdump *dump) {
    return dump->applied < dump->changes.count ? PD_AT(&dump->changes, dump->applied).time
                                               : UINT64_MAX;
}

const pd_map *pd_jitdump_code_at(pd_jitdump *dump, uint64_t time, uint64_t address) {
    for (; dump->applied < dump->changes.count && pd_jitdump_next_change(dump) <= time;
         dump->applied++) {
        const pd_jit_change *change = &PD_AT(&dump->changes, dump->applied);
        const pd_map *old = pd_map_tree_find(&dump->pool, dump->code, change->moved_from);
        if (change->moved_from && old && old->position == change->code.position)
            pd_map_tree_erase(&dump->pool, &dump->code, old->start, old->end);
        pd_map_tree_insert(&dump->pool, &dump->code, change->code);
    }
    return pd_map_tree_find(&dump->pool, dump->code, address);
}
