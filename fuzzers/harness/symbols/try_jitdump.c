/* A jitdump whose functions are loaded over one another and moved, with lines and rules for
 * unwinding. At each time, an address has the name, line and rule of the code that lies there. */
#include "harness/symbols/elf_file.h"
#include "harness/symbols/generators.h"
#include "symbols/jit/jit.h"
#include "symbols/unwind/row_cache.h"

enum { LOAD, MOVE, DEBUG_INFO, CLOSE, UNWINDING_INFO, UNKNOWN_RECORD = 9 };
enum { MOST_CHANGES = 10, MOST_LINES = 4, BASE = 0x7000000, LINE_BIAS = 64, FIRST_INDEX = 100 };
/* Where these fields of a load end, counted from the start of its record. */
enum { HEADER_END = 16, ADDRESS_END = 40, SIZE_END = 48, INDEX_END = 56 };

#define SCRIPT "/srv/application/lib/server.js"

struct function {
    fuzz_symbol symbol; /* where it was loaded */
    uint64_t address;   /* where it was put last */
    bool names_script;  /* its name ends with SCRIPT, a line and a column, as V8's do */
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
    bool is_v8, uses_cpu_counter, has_lines, has_unwinding;
    uint64_t line_bias;
    struct function functions[MOST_CHANGES];
    struct change changes[MOST_CHANGES]; /* in the order of their times */
    struct record {
        uint32_t kind;
        uint64_t time;
        size_t start, end;
    } records[8 * MOST_CHANGES];
    size_t function_count, count, record_count;
};

static size_t begin_record(struct dump *d, uint32_t kind, uint64_t time) {
    d->records[d->record_count++] = (struct record){kind, time, .start = d->out->size};
    TW_PUT(d->out, "448", kind, 0, time);
    return d->out->size - HEADER_END;
}

static void end_record(struct dump *d, size_t start) {
    if (d->is_v8 || FUZZ_ONE_IN(d->c, 2)) tw_pad(d->out, start, 8);
    tw_set(d->out, start + 4, 4, d->out->size - start);
    d->records[d->record_count - 1].end = d->out->size;
}

/* Node 20 writes noise over the start of a file's name. Only the script in the function's own name
 * can restore that. A name with a NUL in it is otherwise dropped. */
static void put_overwritten_file(struct dump *d, const struct function *f, struct line *line) {
    enum { OVERWRITTEN = 16 };
    bool is_script = !FUZZ_ONE_IN(d->c, 4);
    size_t start = d->out->size;
    tw_cstring(d->out, is_script ? SCRIPT : "/srv/application/lib/client.js");
    memset(d->out->data + start, 0xa5, OVERWRITTEN);
    d->out->data[start + fuzz_swept(d->c, OVERWRITTEN - 1)] = 0;
    line->frame.file = is_script && f->names_script ? SCRIPT : "";
}

/* A file name of "\xff" stands for the one before, and the first line has none before it. The last
 * line may start at the function's end, and a record that gives another address is not about this
 * function. */
static void put_lines(struct dump *d, struct function *f, uint64_t time) {
    static const char *const files[] = {"a.js", "/srv/application/b.js", SCRIPT};
    fuzz_case *c = d->c;
    bool is_stray = FUZZ_ONE_IN(c, 12), has_end = FUZZ_ONE_IN(c, 3);
    size_t count = tw_least(1 + FUZZ_BELOW(c, MOST_LINES), f->symbol.size / 4);
    size_t start = begin_record(d, DEBUG_INFO, time);
    TW_PUT(d->out, "88", f->address + is_stray, count + has_end);
    for (size_t i = 0; i < count; i++) {
        struct line *line = &f->lines[i];
        bool may_start_late = d->is_v8 || !d->line_bias;
        line->offset =
            i ? line[-1].offset + 1 + FUZZ_BELOW(c, 4) : may_start_late * FUZZ_BELOW(c, 4);
        line->frame.file = FUZZ_ANY(c, files);
        line->frame.line = (uint32_t)fuzz_bits(c, 32);
        TW_PUT(d->out, "844", f->address + d->line_bias + line->offset, line->frame.line, 1);
        bool is_repeated = i && line[-1].frame.file == line->frame.file && FUZZ_ONE_IN(c, 2);
        if (!i && line->frame.line % 8 == 1) {
            tw_cstring(d->out, "\xff");
            line->frame = (fuzz_frame){0};
        } else if (d->is_v8 && FUZZ_ONE_IN(c, 4)) {
            put_overwritten_file(d, f, line);
        } else {
            tw_cstring(d->out, is_repeated ? "\xff" : line->frame.file);
        }
    }
    if (has_end) TW_PUT(d->out, "84411", f->address + d->line_bias + f->symbol.size, 9, 1, 'x', 0);
    end_record(d, start);
    f->line_count = is_stray ? 0 : count;
    d->has_lines = true;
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
        uint64_t covered = f->symbol.size + FUZZ_PICK(d->c, 0, 4096); /* more changes nothing */
        d->has_unwinding = true;
        f->frame_size = 8 * (1 + (size_t)(f - d->functions));
        TW_PUT(d->out, "441111111113", CIE - 4, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, RELATIVE_4_BYTES,
               0);
        TW_PUT(d->out, "44441111", FDE - 4, CIE + 4, 0 - field, covered, 0, DEF_CFA, 7,
               f->frame_size);
    }
    if (!is_header_first) tw_fill(d->out, 0xff, HEADER);
    end_record(d, start);
}

/* None of these changes any code: a load of no size or of over 4 GiB, a move of such a load, a load
 * or a move whose last byte is missing, a record of no lines, and one of an unknown kind. */
static void put_idle_record(struct dump *d, uint64_t time, uint64_t address) {
    enum { IDLE_INDEX = 7 };
    fuzz_case *c = d->c;
    uint32_t kind = FUZZ_PICK(c, LOAD, MOVE, DEBUG_INFO, UNKNOWN_RECORD, CLOSE);
    bool is_short = kind != DEBUG_INFO && c->condition != FUZZ_LOSSY && FUZZ_ONE_IN(c, 3);
    if (kind == LOAD && c->condition == FUZZ_LOSSY) return; /* a cut could hide its size */
    uint64_t size = is_short ? 8 : FUZZ_PICK(c, 0, UINT64_C(1) << 32, UINT64_MAX);
    uint64_t index = is_short ? FIRST_INDEX : IDLE_INDEX;
    size_t start = begin_record(d, kind, time);
    if (kind == LOAD) TW_PUT(d->out, "448888", 7, 8, 0x1234, address, size, index);
    if (kind == MOVE) TW_PUT(d->out, "4488888", 7, 8, 0x1234, BASE, address, size, index);
    if (kind == DEBUG_INFO) TW_PUT(d->out, "88", address, 0);
    end_record(d, start);
    if (!is_short || (kind != LOAD && kind != MOVE)) return;
    d->records[d->record_count - 1].end = --d->out->size;
    tw_set(d->out, start + 4, 4, d->out->size - start);
}

static void put_load(struct dump *d, struct change *change) {
    fuzz_case *c = d->c;
    size_t number = d->function_count++;
    struct function *f = change->function = &d->functions[number];
    f->address = change->address;
    f->names_script = FUZZ_ONE_IN(c, 2);
    const char *name = f->names_script ? fuzz_text(c, "JS:*f%zu " SCRIPT ":12:3", number)
                                       : fuzz_name(c, "JS:*f", number, 110);
    int longest_name = (fuzz_is_tiny() ? 160 : 4096) - INDEX_END;
    f->symbol = (fuzz_symbol){fuzz_text(c, "%.*s", longest_name, name), NULL, f->address,
                              4 + fuzz_bits(c, 7)};
    if (FUZZ_ONE_IN(c, 2)) put_lines(d, f, change->time);
    if (FUZZ_ONE_IN(c, 2)) put_unwinding(d, f, change->time);
    size_t start = change->start = begin_record(d, LOAD, change->time);
    TW_PUT(d->out, "448888", 7, 8, 0x1234, f->address, f->symbol.size, FIRST_INDEX + number);
    tw_cstring(d->out, name);
    tw_fill(d->out, 0x90, f->symbol.size);
    end_record(d, start);
}

static void put_move(struct dump *d, struct change *change) {
    size_t number = FUZZ_BELOW(d->c, d->function_count);
    struct function *f = change->function = &d->functions[number];
    size_t start = change->start = begin_record(d, MOVE, change->time);
    TW_PUT(d->out, "4488888", 7, 8, 0x1234, f->address, change->address, f->symbol.size,
           FIRST_INDEX + number);
    end_record(d, start);
    f->address = change->address;
}

/* Code often lies just where other code starts or ends. .NET may give a load a time before that of
 * the record in front of it. */
static void put_change(struct dump *d, uint64_t time, size_t spread) {
    fuzz_case *c = d->c;
    struct change change = {time, .address = BASE + FUZZ_BELOW(c, spread)};
    if (d->count && FUZZ_ONE_IN(c, 2)) {
        const struct change *other = &d->changes[FUZZ_BELOW(c, d->count)];
        uint64_t size = other->function->symbol.size;
        change.address = other->address + FUZZ_PICK(c, size, size, size - 1, 0);
    }
    change.is_move = d->function_count && FUZZ_ONE_IN(c, 5);
    if (!change.is_move && FUZZ_ONE_IN(c, 5)) change.time -= FUZZ_BELOW(c, 3);
    (change.is_move ? put_move : put_load)(d, &change);
    change.end = d->out->size;
    size_t at = d->count++;
    for (; at && d->changes[at - 1].time > change.time; at--) d->changes[at] = d->changes[at - 1];
    d->changes[at] = change;
    if (FUZZ_ONE_IN(c, 5)) put_idle_record(d, time, change.address);
}

static void put_header(struct dump *d) {
    size_t size = 40 + (FUZZ_ONE_IN(d->c, 4) ? fuzz_swept(d->c, 24) : 0);
    TW_PUT(d->out, "44444488", 0x4a695444, 1, size, d->machine, d->is_v8 ? 0xdeadbeef : 0, 7, 1,
           d->uses_cpu_counter);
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
    const fuzz_frame *frame = lines ? &f->lines[lines - 1].frame : NULL;
    fuzz_require_frames(l, module, position, frame, frame && frame->line);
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
    for (size_t n = 0; n < 2; n++) {
        const struct change *change = &d->changes[tw_below(&l->choices, d->count)];
        uint64_t size = change->function->symbol.size;
        const uint64_t offsets[] = {0, tw_below(&l->choices, 12), size - 1, size};
        for (size_t i = 0; i < TW_COUNT(offsets); i++)
            require_address(l, module, d, time, change->address + offsets[i]);
    }
}

/* How much of a change's code the file shows. A load that is cut behind its address has one byte.
 */
static uint64_t known_size(const struct dump *d, const struct change *change) {
    if (change->is_move || d->out->size < change->start + ADDRESS_END) return 0;
    return d->out->size < change->start + SIZE_END ? 1 : change->function->symbol.size;
}

static bool has_overlapping_loads(const struct dump *d) {
    for (const struct change *a = d->changes; a < d->changes + d->count; a++)
        for (const struct change *b = d->changes; b < d->changes + d->count; b++)
            if (a != b && known_size(d, b) && b->address - a->address < known_size(d, a))
                return true;
    return false;
}

/* If a JIT has moved or replaced code, a lost record may have done so too. What follows the record
 * that closes a dump is no loss. */
static void require_cut_noticed(const struct dump *d, const pd_jitdump *dump) {
    bool reuses_memory = has_overlapping_loads(d);
    uint64_t latest = 0;
    const struct record *cut = NULL;
    for (const struct record *r = d->records; r < d->records + d->record_count; r++) {
        if (r->start >= d->out->size) break;
        if (r->end > d->out->size && (r == d->records || r[-1].kind != CLOSE)) cut = r;
        if (r->start + HEADER_END > d->out->size) break;
        reuses_memory |= r->kind == MOVE;
        latest = pd_max(latest, r->time);
    }
    REQUIRE(cut ? dump->is_cut && dump->cut_offset == cut->start : !dump->is_cut,
            "the record that is cut is known");
    REQUIRE(dump->stale_from == (cut && reuses_memory ? latest : UINT64_MAX),
            "code names nothing from the time when it may have been replaced");
}

static void require_summary(fuzz_lookup *l, const struct dump *d, const pd_jitdump *dump) {
    require_cut_noticed(d, dump);
    REQUIRE(fuzz_warns_of_loss(l) == dump->is_cut, "a dump that is cut is reported");
    REQUIRE(dump->has_monotonic_times == !d->uses_cpu_counter, "the clock of a dump is known");
    REQUIRE(d->c->condition == FUZZ_LOSSY ||
                (dump->has_lines == d->has_lines && dump->has_unwinding == d->has_unwinding),
            "only records with content count as lines and rules");
}

/* A cut file is asked only about the times before its first lost change. A forked process sees the
 * code as it stood at a time that was kept. */
static void ask(fuzz_lookup *l, const void *model) {
    const struct dump *d = model;
    pd_module_key key = {PD_MODULE_JITDUMP, .path = pd_string("/jit-7.dump")};
    pd_module_symbols *module = fuzz_module(l, key);
    pd_jitdump *dump = module ? pd_jitdump_of(module) : NULL;
    fuzz_require_state(l, module, PD_MODULE_UNVERIFIED);
    if (!dump) return;
    if (fuzz_condition_of(l) != FUZZ_DAMAGED && !l->recording) require_summary(l, d, dump);
    uint64_t kept[MOST_CHANGES];
    size_t kept_count = 0;
    require_time(l, module, d, d->changes[0].time - 1);
    for (size_t i = 0; i < d->count && d->changes[i].end <= d->out->size; i++) {
        uint64_t time = d->changes[i].time;
        if (i + 1 < d->count && d->changes[i + 1].time == time) continue;
        if (tw_one_in(&l->choices, 2)) pd_jitdump_keep(dump, kept[kept_count++] = time);
        require_time(l, module, d, time);
    }
    while (kept_count--) require_time(l, module, d, kept[kept_count]);
}

void fuzz_try_jitdump(fuzz_case *c) {
    struct dump d = {c, .out = fuzz_buffer(c, FUZZ_ONE_IN(c, 3))};
    d.machine = FUZZ_PICK(c, EM_X86_64, EM_AARCH64, EM_386, EM_ARM);
    d.is_v8 = FUZZ_ONE_IN(c, 3);
    d.line_bias = !d.is_v8                                     ? FUZZ_PICK(c, 0, LINE_BIAS)
                  : d.machine == EM_386 || d.machine == EM_ARM ? sizeof(Elf32_Ehdr)
                                                               : LINE_BIAS;
    d.uses_cpu_counter = FUZZ_ONE_IN(c, 4);
    put_header(&d);
    size_t spread = FUZZ_PICK(c, 64, 512, 1 << 16), count = 1 + fuzz_swept(c, MOST_CHANGES - 1);
    for (uint64_t time = 3; d.count < count; time += FUZZ_BELOW(c, 3)) put_change(&d, time, spread);
    if (FUZZ_ONE_IN(c, 2)) {
        end_record(&d, begin_record(&d, CLOSE, 0));
        tw_fill(d.out, 0, FUZZ_BELOW(c, 40)); /* some JITs grow the file by pages */
    }
    fuzz_maybe_damage(c, d.out, 1);
    fuzz_maybe_cut(c, d.out);
    if (FUZZ_ONE_IN(c, 8)) fuzz_offer(c, PD_FILE_ELF, NULL, TW_BYTES("another file of its name"));
    fuzz_offer(c, PD_FILE_ELF, NULL, tw_view(d.out));
    fuzz_maybe_merge(c);
    fuzz_ask(c, ask, &d);
}
