/* Writes a line table. Its header has any parameters, and its program reaches each row by any
 * opcodes that get there. */
#include "harness/symbols/dwarf.h"

enum {
    DW_LNS_copy = 1,
    DW_LNS_advance_pc,
    DW_LNS_advance_line,
    DW_LNS_set_file,
    DW_LNS_set_column,
    DW_LNS_const_add_pc = 8,
    DW_LNS_fixed_advance_pc,
    STANDARD_OPCODES = 13
};
enum { DW_LNE_end_sequence = 1, DW_LNE_set_address, DW_LNE_define_file, DW_LNE_set_discriminator };
enum { DW_LNCT_path = 1, DW_LNCT_directory_index, DW_LNCT_timestamp, DW_LNCT_MD5 = 5 };
enum { LAST_SOURCE = FUZZ_SOURCES - 1, VENDOR_OPCODE = 0x90 };

struct table {
    fuzz_unit *u;
    fuzz_case *c;
    tw_buffer *out;
    uint16_t version;
    size_t offset_size, instruction_size, line_range, opcode_base;
    int line_base;
    bool defines_last_source; /* in the program, and not in the header */
    uint64_t address;
    size_t file;
    uint32_t line;
};

static size_t operand_count(size_t opcode) {
    static const uint8_t standard[STANDARD_OPCODES] = {0, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    return opcode < STANDARD_OPCODES ? standard[opcode] : opcode % 4;
}

static void put_old_file(struct table *t, tw_buffer *out, const struct fuzz_source *source) {
    tw_cstring(out, source->name);
    fuzz_uleb(out, fuzz_maybe_wrong(t->c, source->directory, FUZZ_DIRECTORIES + 1));
    fuzz_uleb(out, fuzz_bits(t->c, 32)); /* its time */
    fuzz_uleb(out, fuzz_bits(t->c, 20)); /* its size */
}

static void put_old_lists(struct table *t, const size_t order[FUZZ_SOURCES]) {
    const fuzz_dwarf_model *m = t->u->m;
    for (size_t i = 1; i < FUZZ_DIRECTORIES; i++) tw_cstring(t->out, m->directories[i]);
    tw_cstring(t->out, "");
    for (size_t i = 0; i < (size_t)FUZZ_SOURCES - t->defines_last_source; i++)
        put_old_file(t, t->out, &m->sources[order[i]]);
    tw_cstring(t->out, "");
}

static void put_field(struct table *t, uint16_t form, const char *text, uint64_t number) {
    const fuzz_dwarf_file *file = t->u->file;
    number = fuzz_maybe_wrong(t->c, number, FUZZ_DIRECTORIES + 1);
    switch (form) {
    case DW_FORM_string: tw_cstring(t->out, text); break;
    case DW_FORM_strp: tw_uint(t->out, t->offset_size, fuzz_add_string(file->str, text)); break;
    case DW_FORM_line_strp:
        tw_uint(t->out, t->offset_size, fuzz_add_string(file->line_str, text));
        break;
    case DW_FORM_data1: tw_uint(t->out, 1, number); break;
    case DW_FORM_data2: tw_uint(t->out, 2, number); break;
    case DW_FORM_data16: tw_fill(t->out, 0xd5, 16); break;
    default: fuzz_uleb(t->out, number);
    }
}

static void put_described_list(struct table *t, const struct fuzz_source *items, size_t count,
                               bool has_directories) {
    fuzz_case *c = t->c;
    const uint16_t fields[][2] = {
        {DW_LNCT_path, FUZZ_PICK(c, DW_FORM_line_strp, DW_FORM_string, DW_FORM_strp)},
        {DW_LNCT_directory_index, FUZZ_PICK(c, DW_FORM_udata, DW_FORM_data1, DW_FORM_data2)},
        {DW_LNCT_MD5, DW_FORM_data16},
        {DW_LNCT_timestamp, DW_FORM_udata}};
    size_t field_count = has_directories ? 2 + FUZZ_BELOW(c, 3) : 1, order[TW_COUNT(fields)];
    fuzz_shuffle(c, order, field_count);
    tw_uint(t->out, 1, field_count);
    for (size_t i = 0; i < field_count; i++)
        TW_PUT(t->out, "11", fields[order[i]][0], fields[order[i]][1]);
    fuzz_uleb(t->out, count);
    for (const struct fuzz_source *item = items; item < items + count; item++)
        for (size_t i = 0; i < field_count; i++) {
            const uint16_t *field = fields[order[i]];
            put_field(t, field[1], item->name,
                      field[0] == DW_LNCT_timestamp ? 999 : item->directory);
        }
}

static void put_lists(struct table *t) {
    const fuzz_dwarf_model *m = t->u->m;
    size_t order[FUZZ_SOURCES] = {[LAST_SOURCE] = LAST_SOURCE};
    fuzz_shuffle(t->c, order, (size_t)FUZZ_SOURCES - t->defines_last_source);
    for (size_t i = 0; i < FUZZ_SOURCES; i++)
        t->u->file_numbers[order[i]] =
            fuzz_maybe_wrong(t->c, i + (t->version < 5), FUZZ_SOURCES + 2);
    if (t->version < 5) {
        put_old_lists(t, order);
        return;
    }
    struct fuzz_source items[FUZZ_SOURCES] = {0};
    for (size_t i = 0; i < FUZZ_DIRECTORIES; i++) items[i].name = m->directories[i];
    put_described_list(t, items, FUZZ_DIRECTORIES, false);
    for (size_t i = 0; i < FUZZ_SOURCES; i++) items[i] = m->sources[order[i]];
    put_described_list(t, items, FUZZ_SOURCES, true);
}

static void put_header(struct table *t) {
    tw_buffer *out = t->out;
    tw_uint(out, 2, t->version);
    if (t->version == 5) TW_PUT(out, "11", t->u->m->elf->word, 0);
    tw_uint(out, t->offset_size, 0);
    size_t begun = out->size;
    tw_uint(out, 1, t->instruction_size);
    if (t->version >= 4) tw_uint(out, 1, 1); /* operations in an instruction */
    TW_PUT(out, "1111", FUZZ_BELOW(t->c, 2), (uint8_t)t->line_base,
           fuzz_maybe_wrong(t->c, t->line_range, 1), fuzz_maybe_wrong(t->c, t->opcode_base, 9));
    for (size_t opcode = 1; opcode < t->opcode_base; opcode++)
        tw_uint(out, 1, operand_count(opcode));
    put_lists(t);
    if (!t->u->m->suits_llvm && FUZZ_ONE_IN(t->c, 8)) tw_fill(out, DW_LNS_copy, 3);
    fuzz_end_length(out, t->offset_size, begun);
}

static void begin_extended(struct table *t, uint8_t opcode, size_t operands_size) {
    tw_uint(t->out, 1, 0);
    fuzz_uleb(t->out, 1 + operands_size);
    tw_uint(t->out, 1, opcode);
}

static void set_address(struct table *t, uint64_t address) {
    begin_extended(t, DW_LNE_set_address, t->u->m->elf->word);
    tw_uint(t->out, t->u->m->elf->word, address);
    t->address = address;
}

/* An opcode that changes nothing that the decoder keeps. */
static void put_noise(struct table *t) {
    size_t opcode = DW_LNS_set_column + FUZZ_BELOW(t->c, t->opcode_base - DW_LNS_set_column);
    if (opcode == DW_LNS_const_add_pc || opcode == DW_LNS_fixed_advance_pc) {
        begin_extended(t, opcode % 2 ? DW_LNE_set_discriminator : VENDOR_OPCODE, 1);
        tw_uint(t->out, 1, DW_LNS_copy);
        return;
    }
    tw_uint(t->out, 1, opcode);
    for (size_t count = operand_count(opcode); count--;) fuzz_uleb(t->out, fuzz_bits(t->c, 15));
}

static void advance_to(struct table *t, uint64_t address) {
    uint64_t constant = (255 - t->opcode_base) / t->line_range * t->instruction_size;
    if (constant <= address - t->address && FUZZ_ONE_IN(t->c, 2)) {
        tw_uint(t->out, 1, DW_LNS_const_add_pc);
        t->address += constant;
    }
    if (address == t->address) return;
    switch (FUZZ_BELOW(t->c, 4)) {
    case 0: set_address(t, address); break;
    case 1: TW_PUT(t->out, "12", DW_LNS_fixed_advance_pc, address - t->address); break;
    default:
        tw_uint(t->out, 1, DW_LNS_advance_pc);
        fuzz_uleb(t->out, (address - t->address) / t->instruction_size);
    }
    t->address = address;
}

/* A special opcode goes the last part of the way, or else a copy ends the row. */
static void put_row(struct table *t, uint64_t address, fuzz_place place) {
    fuzz_case *c = t->c;
    if (FUZZ_ONE_IN(c, 5)) put_noise(t);
    if (t->u->file_numbers[place.source] != t->file) {
        t->file = t->u->file_numbers[place.source];
        TW_PUT(t->out, "11", DW_LNS_set_file, t->file);
    }
    int64_t lines = (int64_t)place.line - t->line;
    size_t opcode = DW_LNS_copy, specials = 256 - t->opcode_base, instructions = 0;
    if (!FUZZ_ONE_IN(c, 4)) {
        size_t line_part = FUZZ_BELOW(c, tw_least(t->line_range, specials));
        instructions = tw_least((address - t->address) / t->instruction_size,
                                (specials - 1 - line_part) / t->line_range);
        if (FUZZ_ONE_IN(c, 4)) instructions /= 2;
        opcode = t->opcode_base + line_part + instructions * t->line_range;
        lines -= t->line_base + (int64_t)line_part;
    }
    advance_to(t, address - instructions * t->instruction_size);
    if (lines) {
        tw_uint(t->out, 1, DW_LNS_advance_line);
        fuzz_sleb(t->out, lines);
    }
    tw_uint(t->out, 1, opcode);
    t->address = address;
    t->line = place.line;
}

static void begin_sequence(struct table *t, uint64_t address) {
    t->file = t->line = 1;
    set_address(t, address);
}

static void end_sequence(struct table *t, uint64_t address) {
    advance_to(t, address);
    begin_extended(t, DW_LNE_end_sequence, 0);
}

/* A sequence may go through a function that the linker has discarded. */
static void put_discarded_row(struct table *t) {
    uint64_t address = t->address;
    set_address(t, 0);
    put_row(t, 0, (fuzz_place){0, 7777});
    set_address(t, address);
}

/* Of several rows for one address, the last counts. */
static void put_sequence(struct table *t, fuzz_span span) {
    const fuzz_dwarf_model *m = t->u->m;
    begin_sequence(t, span.start);
    for (uint64_t address = span.start; address < span.end; address += m->slot_size) {
        fuzz_place place = m->lines[(address - m->text->address) / m->slot_size];
        if (FUZZ_ONE_IN(t->c, 8))
            put_row(t, address, FUZZ_ANY(t->c, m->lines));
        else if (address > span.start && place.line == t->line &&
                 t->u->file_numbers[place.source] == t->file && FUZZ_ONE_IN(t->c, 2))
            continue;
        put_row(t, address, place);
        if (!m->suits_llvm && FUZZ_ONE_IN(t->c, 32)) put_discarded_row(t);
    }
    end_sequence(t, span.end);
}

/* The linker leaves the rows of discarded code at address 0 or at the last, from where they may
 * reach real code. */
static void put_discarded_sequence(struct table *t) {
    if (FUZZ_ONE_IN(t->c, 2)) {
        begin_sequence(t, 0);
        put_row(t, 0, (fuzz_place){0, 7777});
        end_sequence(t, 4000 * t->instruction_size);
        return;
    }
    begin_sequence(t, UINT64_MAX);
    tw_uint(t->out, 1, DW_LNS_advance_pc);
    fuzz_uleb(t->out,
              fuzz_slot_address(t->u->m, FUZZ_BELOW(t->c, FUZZ_SLOTS)) / t->instruction_size);
    TW_PUT(t->out, "112", DW_LNS_copy, DW_LNS_fixed_advance_pc, t->u->m->slot_size + 1);
    begin_extended(t, DW_LNE_end_sequence, 0);
}

static struct table draw_parameters(fuzz_unit *u) {
    fuzz_case *c = u->c;
    struct table t = {u, c, u->file->line, u->version, .offset_size = u->offset_size};
    if (!u->m->suits_llvm && FUZZ_ONE_IN(c, 4)) {
        t.version = 2 + FUZZ_BELOW(c, 4);
        t.offset_size = FUZZ_PICK(c, 4, 8);
    }
    t.instruction_size = FUZZ_ONE_IN(c, 4) ? 1 : u->m->instruction_size;
    t.line_base = FUZZ_ONE_IN(c, 2) ? -5 : (int)FUZZ_BELOW(c, 256) - 128;
    t.line_range = 1 + (FUZZ_ONE_IN(c, 4) ? FUZZ_BELOW(c, 255) : fuzz_swept(c, 20));
    t.opcode_base = 10 + (FUZZ_ONE_IN(c, 8) ? FUZZ_BELOW(c, 246) : fuzz_swept(c, 10));
    t.defines_last_source = t.version < 5 && FUZZ_ONE_IN(c, 4);
    return t;
}

size_t fuzz_put_line_table(fuzz_unit *u, uint32_t slots) {
    struct table t = draw_parameters(u);
    size_t start = t.out->size, begun = fuzz_begin_length(t.out, t.offset_size);
    put_header(&t);
    if (t.defines_last_source) {
        tw_buffer *file = fuzz_elf_buffer(u->m->elf);
        put_old_file(&t, file, &u->m->sources[LAST_SOURCE]);
        begin_extended(&t, DW_LNE_define_file, file->size);
        fuzz_put_bytes(t.out, file);
    }
    fuzz_span spans[FUZZ_SLOTS];
    for (size_t i = fuzz_spans_of(u->m, slots, spans); i--;) {
        if (!u->m->suits_llvm && FUZZ_ONE_IN(t.c, 8)) put_discarded_sequence(&t);
        put_sequence(&t, spans[i]);
    }
    fuzz_end_length(t.out, t.offset_size, begun);
    return start;
}
