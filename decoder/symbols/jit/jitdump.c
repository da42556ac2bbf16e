#include "symbols/jit/jitdump.h"

#include "base/table.h"
#include "common/cursor.h"
#include "symbols/elf/elf.h"
#include "symbols/line_bias.h"

enum { USES_CPU_COUNTER = 1 };

/* Most of a dump is code, which is skipped. So much of a record is read, which cuts a long name. */
enum { LONGEST_JIT_RECORD = PD_OR_TINY(4096, 160), WINDOW = PD_OR_TINY(128 << 10, 200) };

struct parser {
    pd_context *cx;
    const pd_symbol_file *file;
    pd_jitdump *dump;
    pd_bytes window;
    uint64_t window_start;
    pd_jit_load next;          /* has the records that describe the next load */
    uint64_t first_line;       /* the address of the first line in those */
    uint64_t biased, unbiased; /* how many functions have a first line that shows either */
    bool has_moves;
    uint64_t latest_time;
    pd_table of_index; /* the number of each function, by the index that its moves give */
};

static pd_cursor bytes_from(struct parser *p, uint64_t offset) {
    uint64_t wanted = pd_min(pd_add_capped(offset, LONGEST_JIT_RECORD), p->file->info.size);
    if (wanted > p->window_start + p->window.size) {
        pd_release_bytes(p->cx, p->window);
        p->window = pd_symbol_file_read_up_to(p->file, offset, WINDOW);
        p->window_start = offset;
    }
    pd_cursor c =
        pd_after(pd_cursor_over(p->window, p->dump->big_endian), offset - p->window_start);
    return pd_take(&c, pd_min(c.left, LONGEST_JIT_RECORD));
}

static void add_change(struct parser *p, uint64_t time, uint64_t address,
                       const pd_symbol_entry *function, uint64_t moved_from) {
    pd_map code = {address, pd_add_capped(address, function->end - function->start),
                   function->start, 0};
    if (code.start < code.end)
        PD_IGNORE(PD_APPEND(p->cx, &p->dump->changes, ((pd_jit_change){time, code, moved_from})));
}

static void take_line_record(struct parser *p, pd_cursor c, pd_range body) {
    pd_skip(&c, 8); /* the function's address */
    if (!pd_u64(&c)) return;
    p->first_line = pd_u64(&c);
    p->next.lines = body;
    p->dump->has_lines = true;
}

/* A record that holds only an .eh_frame_hdr means that the code keeps a frame pointer. */
static void take_unwinding_record(struct parser *p, pd_cursor c, pd_range body) {
    uint64_t size = pd_u64(&c), header_size = pd_u64(&c);
    if (size <= header_size) return;
    p->next.unwinding = body;
    p->dump->has_unwinding = true;
}

static void take_load(struct parser *p, uint64_t time, pd_cursor c, bool is_cut) {
    pd_jitdump *dump = p->dump;
    pd_jit_load load = p->next;
    p->next = (pd_jit_load){0};
    pd_skip(&c, 16); /* pid, tid and an address that is not the code's */
    load.address = pd_u64(&c);
    /* Even the address alone shows that the code which lay there is gone. */
    uint64_t size = is_cut && !c.failed && c.left < 8 ? 1 : pd_u64(&c);
    if (size == 0 || size > UINT32_MAX) return;
    uint64_t index = pd_u64(&c);
    if (c.failed && !is_cut) return;
    load.name = pd_keep(p->cx, is_cut ? pd_take_string(&c) : pd_take_until(&c, 0));
    if (load.lines.size) {
        p->biased += pd_shows_line_bias(p->first_line - load.address, size);
        p->unbiased += p->first_line - load.address < PD_LINE_BIAS;
    }
    uint64_t start = dump->functions.count ? PD_LAST(&dump->functions).end : 0;
    if (PD_RESERVE(p->cx, &dump->loads, 1u) &&
        pd_table_put(p->cx, &p->of_index, 0, index, (uint32_t)dump->functions.count) &&
        PD_APPEND(p->cx, &dump->functions, pd_symbol_entry_at(start, size, load.name))) {
        PD_APPEND_RESERVED(&dump->loads, load);
        add_change(p, time, load.address, &PD_LAST(&dump->functions), 0);
    }
}

static void take_move(struct parser *p, uint64_t time, pd_cursor c) {
    p->has_moves = true;
    pd_skip(&c, 16);
    uint64_t from = pd_u64(&c), to = pd_u64(&c);
    pd_skip(&c, 8); /* the size, which a move does not change */
    uint32_t number = pd_table_get(&p->of_index, 0, pd_u64(&c));
    if (!c.failed && number != PD_NONE && !p->cx->stopped)
        add_change(p, time, to, &PD_AT(&p->dump->functions, number), from);
}

static void take_records(struct parser *p, uint64_t offset) {
    for (bool is_closed = false; offset < p->file->info.size && !p->cx->stopped;) {
        pd_cursor c = bytes_from(p, offset);
        uint32_t kind = pd_u32(&c), size = pd_u32(&c);
        uint64_t time = pd_u64(&c);
        bool has_header = !c.failed && size >= PD_JIT_RECORD_HEADER;
        bool is_cut = !has_header || size > p->file->info.size - offset;
        if (is_cut && is_closed) return;
        if (has_header) {
            pd_range range = {offset + PD_JIT_RECORD_HEADER, size - PD_JIT_RECORD_HEADER};
            pd_cursor body = pd_take(&c, pd_min(c.left, range.size));
            if (kind == PD_JIT_CODE_LOAD) take_load(p, time, body, is_cut);
            if (kind == PD_JIT_CODE_MOVE) take_move(p, time, body);
            if (kind == PD_JIT_DEBUG_INFO) take_line_record(p, body, range);
            if (kind == PD_JIT_UNWINDING_INFO) take_unwinding_record(p, body, range);
            p->latest_time = pd_max(p->latest_time, time);
        }
        if (is_cut) {
            p->dump->is_cut = true;
            p->dump->cut_offset = offset;
            return;
        }
        is_closed = kind == PD_JIT_CLOSE;
        offset += size;
    }
}

static bool reuses_memory(struct parser *p) {
    PD_VECTOR(pd_map) code = {0};
    if (p->has_moves || !PD_RESERVE(p->cx, &code, p->dump->changes.count)) return true;
    for (size_t i = 0; i < p->dump->changes.count; i++)
        PD_APPEND_RESERVED(&code, PD_AT(&p->dump->changes, i).code);
    PD_SORT_BY_START(p->cx, &code);
    bool overlaps = false;
    for (size_t i = 1; i < code.count; i++)
        overlaps |= PD_AT(&code, i).start < PD_AT(&code, i - 1).end;
    PD_VECTOR_RELEASE(p->cx, &code);
    return overlaps;
}

/* Only V8 marks its dumps. LLVM's bias has to be told from the lines. */
static uint64_t line_bias_of(const struct parser *p) {
    enum { ELF32_HEADER = 52 };
    const pd_jitdump *dump = p->dump;
    if (!dump->is_from_v8) return p->biased > p->unbiased ? PD_LINE_BIAS : 0;
    return dump->machine == PD_EM_386 || dump->machine == PD_EM_ARM ? ELF32_HEADER : PD_LINE_BIAS;
}

bool pd_jitdump_read(const pd_symbol_file *file, pd_jitdump *dump) {
    struct parser p = {.cx = file->provider->cx, .file = file, .dump = dump};
    pd_cursor c = bytes_from(&p, 0);
    c.big_endian = dump->big_endian = pd_accept(&c, "JiTD");
    bool is_dump = dump->big_endian || pd_accept(&c, "DTiJ");
    pd_skip(&c, 4);
    uint32_t header_size = pd_u32(&c);
    dump->machine = (uint16_t)pd_u32(&c);
    dump->is_from_v8 = pd_u32(&c) == PD_JIT_V8_MARK;
    pd_skip(&c, 12);
    dump->has_monotonic_times = !(pd_u64(&c) & USES_CPU_COUNTER);
    is_dump = is_dump && !c.failed && header_size >= PD_JIT_FILE_HEADER &&
              pd_map_pool_open(&dump->pool, p.cx);
    if (is_dump) take_records(&p, header_size);
    pd_release_bytes(p.cx, p.window);
    pd_table_release(p.cx, &p.of_index);
    /* .NET takes the time before it takes its lock. */
    PD_SORT_BY_START(p.cx, &dump->changes);
    dump->line_bias = line_bias_of(&p);
    dump->stale_from = dump->is_cut && reuses_memory(&p) ? p.latest_time : UINT64_MAX;
    return is_dump;
}

uint64_t pd_jitdump_next_change(const pd_jitdump *dump) {
    return dump->applied < dump->changes.count ? PD_AT(&dump->changes, dump->applied).time
                                               : UINT64_MAX;
}

static void apply_changes(pd_jitdump *dump, uint64_t time) {
    for (; dump->applied < dump->changes.count && pd_jitdump_next_change(dump) <= time;
         dump->applied++) {
        const pd_jit_change *change = &PD_AT(&dump->changes, dump->applied);
        const pd_map *old = pd_map_tree_find(&dump->pool, dump->code, change->moved_from);
        if (change->moved_from && old && old->position == change->code.position)
            pd_map_tree_erase(&dump->pool, &dump->code, old->start, old->end);
        pd_map_tree_insert(&dump->pool, &dump->code, change->code);
    }
}

void pd_jitdump_keep(pd_jitdump *dump, uint64_t time) {
    apply_changes(dump, time);
    if (dump->snapshots.count && time < PD_LAST(&dump->snapshots).until) return;
    pd_jit_snapshot snapshot = {time, pd_jitdump_next_change(dump), 0};
    if (PD_APPEND(dump->pool.cx, &dump->snapshots, snapshot))
        pd_map_tree_assign(&dump->pool, &PD_LAST(&dump->snapshots).code, dump->code);
}

const pd_map *pd_jitdump_code_at(pd_jitdump *dump, uint64_t time, uint64_t address) {
    size_t count = PD_COUNT_UP_TO(&dump->snapshots, time);
    if (count && time < PD_AT(&dump->snapshots, count - 1).until)
        return pd_map_tree_find(&dump->pool, PD_AT(&dump->snapshots, count - 1).code, address);
    apply_changes(dump, time);
    return pd_map_tree_find(&dump->pool, dump->code, address);
}
