/* A jitdump whose functions are loaded over one another and moved, with lines and rules for
 * unwinding. At each time, an address has the name, line and rule of the code that lies there. */
#include "harness/symbols/elf_file.h"
#include "harness/symbols/generators.h"
#include "symbols/jit/jit.h"
#include "symbols/unwind/row_cache.h"

enum { LOAD, MOVE, DEBUG_INFO, CLOSE, UNWINDING_INFO, UNKNOWN_RECORD = 9 };
enum { MOST_CHANGES = 10, MOST_LINES = 4, BASE = 0x7000000, LINE_BIAS = 64 };

struct function {
    fuzz_symbol symbol; /* where it was loaded */
    uint64_t address;   /* where it was put last */
    struct line {
        uint64_t offset;
        fuzz_frame frame;
    } lines[MOST_LINES];
    size_t line_count;
    uint64_t frame_size; /* in its rule for unwinding; 0 if it has none */
};

struct change {
    uint64_t time, address;
    struct function *function;
    bool is_move;
    size_t start, end; /* of its record, in the file */
};

struct dump {
    fuzz_case *c;
    tw_buffer *out;
    uint16_t machine;
    bool is_v8;
    uint64_t line_bias;
    struct function functions[MOST_CHANGES];
    struct change changes[MOST_CHANGES];
    size_t function_count, count;
};

static size_t begin_record(struct dump *d, uint32_t kind, uint64_t time) {
    TW_PUT(d->out, "448", kind, 0, time);
    return d->out->size - 16;
}

static void end_record(struct dump *d, size_t start) {
    if (d->is_v8 || FUZZ_ONE_IN(d->c, 2)) tw_pad(d->out, start, 8);
    tw_set(d->out, start + 4, 4, d->out->size - start);
}

/* A file name of "\xff" stands for the one before. */
static void put_lines(struct dump *d, struct function *f, uint64_t time) {
    static const char *const files[] = {"a.js", "/srv/application/b.js"};
    fuzz_case *c = d->c;
    f->line_count = tw_least(1 + FUZZ_BELOW(c, MOST_LINES), f->symbol.size / 4);
    size_t start = begin_record(d, DEBUG_INFO, time);
    TW_PUT(d->out, "88", f->address, f->line_count);
    for (size_t i = 0; i < f->line_count; i++) {
        struct line *line = &f->lines[i];
        line->offset = i ? line[-1].offset + 1 + FUZZ_BELOW(c, 4) : d->is_v8 ? FUZZ_BELOW(c, 2) : 0;
        line->frame.file = FUZZ_ANY(c, files);
        line->frame.line = 1 + (uint32_t)fuzz_bits(c, 31);
        TW_PUT(d->out, "844", f->address + d->line_bias + line->offset, line->frame.line, 1);
        bool is_repeated = i && line[-1].frame.file == line->frame.file && FUZZ_ONE_IN(c, 2);
        tw_cstring(d->out, is_repeated ? "\xff" : line->frame.file);
    }
    end_record(d, start);
}

/* The data lies behind the code, at a multiple of 8. Its header comes first or last. */
static void put_unwinding(struct dump *d, struct function *f, uint64_t time) {
    enum { HEADER = 12, CIE = 20, FDE = 20, RELATIVE_4_BYTES = 0x1b, DEF_CFA = 0x0c };
    bool is_header_first = FUZZ_ONE_IN(d->c, 2), has_rules = !FUZZ_ONE_IN(d->c, 6);
    size_t start = begin_record(d, UNWINDING_INFO, time), size = HEADER + has_rules * (CIE + FDE);
    TW_PUT(d->out, "888", size, HEADER, size);
    if (is_header_first) tw_fill(d->out, 0xff, HEADER);
    if (has_rules) {
        uint64_t field = (f->symbol.size + 7) / 8 * 8 + is_header_first * HEADER + CIE + 8;
        f->frame_size = 8 * (1 + (size_t)(f - d->functions));
        TW_PUT(d->out, "441111111113", CIE - 4, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, RELATIVE_4_BYTES,
               0);
        TW_PUT(d->out, "44441111", FDE - 4, CIE + 4, 0 - field, f->symbol.size, 0, DEF_CFA, 7,
               f->frame_size);
    }
    if (!is_header_first) tw_fill(d->out, 0xff, HEADER);
    end_record(d, start);
}

static void put_load(struct dump *d, struct change *change) {
    fuzz_case *c = d->c;
    size_t number = d->function_count++;
    struct function *f = change->function = &d->functions[number];
    f->address = change->address;
    f->symbol =
        (fuzz_symbol){fuzz_name(c, "JS:*f", number, 100), NULL, f->address, 4 + fuzz_bits(c, 7)};
    if (FUZZ_ONE_IN(c, 2)) put_lines(d, f, change->time);
    if (FUZZ_ONE_IN(c, 2)) put_unwinding(d, f, change->time);
    size_t start = change->start = begin_record(d, LOAD, change->time);
    TW_PUT(d->out, "448888", 7, 8, 0x1234, f->address, f->symbol.size, 100 + number);
    tw_cstring(d->out, f->symbol.name);
    tw_fill(d->out, 0x90, f->symbol.size);
    end_record(d, start);
}

static void put_move(struct dump *d, struct change *change) {
    size_t number = FUZZ_BELOW(d->c, d->function_count);
    struct function *f = change->function = &d->functions[number];
    size_t start = change->start = begin_record(d, MOVE, change->time);
    TW_PUT(d->out, "4488888", 7, 8, 0x1234, f->address, change->address, f->symbol.size,
           100 + number);
    end_record(d, start);
    f->address = change->address;
}

static void put_header(struct dump *d) {
    size_t size = 40 + (FUZZ_ONE_IN(d->c, 4) ? fuzz_swept(d->c, 24) : 0);
    TW_PUT(d->out, "44444488", 0x4a695444, 1, size, d->machine, d->is_v8 ? 0xdeadbeef : 0, 7, 1, 0);
    tw_fill(d->out, 0, size - d->out->size);
}

static bool holds(const struct change *change, uint64_t address) {
    return address - change->address < change->function->symbol.size;
}

/* The last of the first `count` changes to put code at the address. A function that has moved on
 * since is gone, and `has_moved` is set. */
static const struct change *change_at(const struct dump *d, size_t count, uint64_t address,
                                      bool *has_moved) {
    for (size_t i = count; i--;) {
        if (!holds(&d->changes[i], address)) continue;
        for (size_t later = i + 1; later < count; later++)
            *has_moved |= d->changes[later].function == d->changes[i].function;
        return &d->changes[i];
    }
    return NULL;
}

static bool is_overwritten(const struct dump *d, const struct change *change, size_t count) {
    for (const struct change *other = change + 1; other < d->changes + count; other++)
        if (other->function != change->function &&
            (holds(change, other->address) || holds(other, change->address)))
            return true;
    return false;
}

static void require_code(fuzz_lookup *l, pd_module_symbols *module, const struct dump *d,
                         const struct function *f, uint64_t position, uint64_t offset) {
    fuzz_require_symbol(l, module, position, &f->symbol, f->symbol.start + offset);
    size_t lines = f->line_count;
    while (lines && f->lines[lines - 1].offset > offset) lines--;
    fuzz_require_frames(l, module, position, lines ? &f->lines[lines - 1].frame : NULL, lines > 0);
    pd_unwind_end why;
    const pd_cfi_row *row = pd_row_at(l->symbols, module, position, d->machine, &why);
    REQUIRE(fuzz_condition_of(l) == FUZZ_DAMAGED || (row ? row->cfa.number : 0) == f->frame_size,
            "generated code has its own rules");
}

static void require_address(fuzz_lookup *l, pd_module_symbols *module, const struct dump *d,
                            uint64_t time, uint64_t address) {
    size_t count = 0;
    while (count < d->count && d->changes[count].time <= time) count++;
    bool has_moved = false;
    const struct change *change = change_at(d, count, address, &has_moved);
    const pd_map *code = pd_jitdump_code_at(pd_jitdump_of(module), time, address);
    uint64_t position = code ? pd_map_position(code, address) : 0;
    if (fuzz_condition_of(l) != FUZZ_DAMAGED) {
        REQUIRE(change || !code, "only code that was loaded is found");
        REQUIRE(code || !change || has_moved, "code stays until it moves");
        REQUIRE(!code || !has_moved || is_overwritten(d, change, count), "code that moves is gone");
    }
    if (code && change)
        require_code(l, module, d, change->function, position, address - change->address);
}

static void require_time(fuzz_lookup *l, pd_module_symbols *module, const struct dump *d,
                         uint64_t time) {
    for (size_t n = 0; n < 3; n++) {
        const struct change *change = &d->changes[tw_below(&l->choices, d->count)];
        uint64_t size = change->function->symbol.size;
        const uint64_t offsets[] = {0, tw_below(&l->choices, 12), size - 1, size};
        for (size_t i = 0; i < TW_COUNT(offsets); i++)
            require_address(l, module, d, time, change->address + offsets[i]);
    }
}

/* If a JIT has moved or replaced code, a lost record may have done so too. */
static void require_cut_noticed(const struct dump *d, const pd_jitdump *dump) {
    bool reuses_memory = false, is_in_record = false;
    uint64_t latest = 0;
    for (const struct change *c = d->changes; c < d->changes + d->count; c++) {
        is_in_record |= c->start < d->out->size && d->out->size < c->end;
        if (c->end > d->out->size) continue;
        reuses_memory |= c->is_move;
        latest = c->time;
        for (const struct change *older = d->changes; older < c; older++)
            reuses_memory |= holds(older, c->address) || holds(c, older->address);
    }
    REQUIRE(dump->is_cut || !is_in_record, "a record that is cut is noticed");
    REQUIRE(dump->stale_from >= latest, "whole records stay in force");
    REQUIRE(!dump->is_cut || !reuses_memory || dump->stale_from != UINT64_MAX,
            "code that may have been replaced names nothing");
}

/* A cut file is asked only about the times before its first lost change. A forked process sees the
 * code as it stood at a time that was kept. */
static void ask(fuzz_lookup *l, const void *model) {
    const struct dump *d = model;
    pd_module_key key = {PD_MODULE_JITDUMP, .path = pd_string("/jit-7.dump")};
    pd_module_symbols *module = fuzz_module(l, key);
    pd_jitdump *dump = module ? pd_jitdump_of(module) : NULL;
    fuzz_require_state(l, module, PD_MODULE_UNVERIFIED);
    if (dump && fuzz_condition_of(l) != FUZZ_DAMAGED) require_cut_noticed(d, dump);
    uint64_t kept = 0;
    for (size_t i = 0; dump && i < d->count && d->changes[i].end <= d->out->size; i++) {
        uint64_t time = d->changes[i].time;
        if (i + 1 < d->count && d->changes[i + 1].time == time) continue;
        require_time(l, module, d, time);
        if (!kept && tw_one_in(&l->choices, 3)) pd_jitdump_keep(dump, kept = time);
    }
    if (kept) require_time(l, module, d, kept);
}

void fuzz_try_jitdump(fuzz_case *c) {
    struct dump d = {c, .out = fuzz_buffer(c, FUZZ_ONE_IN(c, 3))};
    d.machine = FUZZ_PICK(c, EM_X86_64, EM_AARCH64, EM_386, EM_ARM);
    d.is_v8 = FUZZ_ONE_IN(c, 3);
    d.line_bias = !d.is_v8                                     ? FUZZ_PICK(c, 0, LINE_BIAS)
                  : d.machine == EM_386 || d.machine == EM_ARM ? sizeof(Elf32_Ehdr)
                                                               : LINE_BIAS;
    put_header(&d);
    size_t spread = FUZZ_PICK(c, 64, 512, 1 << 16), count = 1 + fuzz_swept(c, MOST_CHANGES - 1);
    for (uint64_t time = 1; d.count < count; time += FUZZ_BELOW(c, 3)) {
        struct change *change = &d.changes[d.count++];
        *change = (struct change){time, .address = BASE + FUZZ_BELOW(c, spread)};
        change->is_move = d.function_count && FUZZ_ONE_IN(c, 4);
        (change->is_move ? put_move : put_load)(&d, change);
        change->end = d.out->size;
        if (FUZZ_ONE_IN(c, 8)) end_record(&d, begin_record(&d, UNKNOWN_RECORD, time));
    }
    if (FUZZ_ONE_IN(c, 2)) {
        end_record(&d, begin_record(&d, CLOSE, 0));
        tw_fill(d.out, 0, FUZZ_BELOW(c, 40)); /* some JITs grow the file by pages */
    }
    fuzz_maybe_damage(c, d.out, 1);
    fuzz_maybe_cut(c, d.out);
    fuzz_offer(c, PD_FILE_ELF, NULL, tw_view(d.out));
    fuzz_ask(c, ask, &d);
}
