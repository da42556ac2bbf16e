/* Runs the program of a line table, and keeps the rows at which the file or the line changes. */
#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/ranges.h"

enum {
    EXTENDED = 0,
    COPY = 1,
    ADVANCE_PC = 2,
    ADVANCE_LINE = 3,
    SET_FILE = 4,
    CONST_ADD_PC = 8,
    FIXED_ADVANCE_PC = 9
};
enum { END_SEQUENCE = 1, SET_ADDRESS = 2, DEFINE_FILE = 3 };

struct machine {
    const pd_dwarf_module *module;
    pd_line_table *table;
    bool is_injected;
    pd_line_row state;
    size_t first_row; /* of the current sequence */
    uint64_t highest; /* the address of its latest row */
};

static void add_row(struct machine *m) {
    pd_line_table *table = m->table;
    /* The addresses of a sequence rise, except in code that the linker has discarded. */
    if (m->state.start < m->highest) return;
    m->highest = m->state.start;
    if (table->rows.count > m->first_row) {
        pd_line_row *last = &PD_LAST(&table->rows);
        if (last->start == m->state.start) *last = m->state;
        bool is_repeated = last->file == m->state.file && last->line == m->state.line;
        /* In an injected file, the address of the last row may be all that shows a bias. */
        if (is_repeated && !m->is_injected) return;
    }
    PD_IGNORE(PD_APPEND(m->module->cx, &table->rows, m->state));
}

static void start_sequence(struct machine *m) {
    m->state = (pd_line_row){.file = 1, .line = 1};
    m->first_row = m->table->rows.count;
    m->highest = 0;
}

static void end_sequence(struct machine *m) {
    pd_line_table *table = m->table;
    struct pd_sequence sequence = {m->first_row, table->rows.count - m->first_row};
    size_t before = table->sequence_at.added.count;
    uint64_t end = m->is_injected ? UINT64_MAX : pd_max(m->state.start, m->highest);
    if (sequence.row_count && PD_RESERVE(m->module->cx, &table->sequences, 1u))
        pd_add_code_range(m->module, &table->sequence_at, PD_AT(&table->rows, m->first_row).start,
                          end, (uint32_t)table->sequences.count);
    if (table->sequence_at.added.count > before)
        PD_APPEND_RESERVED(&table->sequences, sequence);
    else
        PD_TRUNCATE(&table->rows, m->first_row);
    start_sequence(m);
}

static void advance(struct machine *m, uint64_t instructions) {
    m->state.start =
        pd_add_capped(m->state.start, pd_multiply_capped(instructions, m->table->instruction_size));
}

static void define_file(struct machine *m, pd_cursor *operation) {
    pd_listed_file file = {.name = {.kind = PD_DWARF_TEXT, .text = pd_take_string(operation)}};
    file.directory = pd_uleb128(operation);
    PD_IGNORE(PD_APPEND(m->module->cx, &m->table->files, file));
}

static void run_extended(struct machine *m, pd_cursor *c) {
    pd_cursor operation = pd_take(c, pd_short_uleb128(c));
    uint8_t opcode = pd_u8(&operation);
    if (opcode == END_SEQUENCE) end_sequence(m);
    if (opcode == DEFINE_FILE && m->table->format.version < 5) define_file(m, &operation);
    if (opcode != SET_ADDRESS) return;
    m->state.start = pd_uint(&operation, operation.left);
    if (operation.failed) pd_fail(c);
}

static void run_standard(struct machine *m, pd_cursor *c, uint8_t opcode) {
    const pd_line_table *table = m->table;
    switch (opcode) {
    case EXTENDED: run_extended(m, c); break;
    case COPY: add_row(m); break;
    case ADVANCE_PC: advance(m, pd_short_uleb128(c)); break;
    case ADVANCE_LINE: m->state.line += (uint32_t)pd_sleb128(c); break;
    case SET_FILE: m->state.file = (uint32_t)pd_short_uleb128(c); break;
    case CONST_ADD_PC: advance(m, (255u - table->first_special) / table->line_range); break;
    case FIXED_ADVANCE_PC: m->state.start = pd_add_capped(m->state.start, pd_u16(c)); break;
    default: {
        pd_cursor count = pd_after(table->operand_counts, opcode - 1u);
        for (size_t left = pd_u8(&count); left; left--) (void)pd_short_uleb128(c);
    }
    }
}

static bool run(pd_dwarf_unit *unit, pd_line_table *table) {
    struct machine m = {unit->file->module, table, .is_injected = unit->file->is_injected};
    pd_cursor c = table->program;
    if (!pd_dwarf_spend(unit, c.left)) return false;
    start_sequence(&m);
    while (c.left && !m.module->cx->stopped) {
        uint8_t opcode = pd_u8(&c);
        if (opcode < table->first_special) {
            run_standard(&m, &c, opcode);
            continue;
        }
        unsigned special = (unsigned)opcode - table->first_special;
        advance(&m, special / table->line_range);
        m.state.line += (uint32_t)(table->line_base + (int)(special % table->line_range));
        add_row(&m);
    }
    return !c.failed && table->rows.count == m.first_row;
}

const pd_line_table *pd_line_rows_of(pd_dwarf_unit *unit) {
    pd_line_table *table = pd_line_table_of(unit);
    if (table && !table->was_run) {
        table->was_run = true;
        if (!run(unit, table)) pd_report_bad_unit(unit, "line table");
        pd_address_map_flatten(unit->file->module->cx, &table->sequence_at);
    }
    return table;
}

const pd_line_row *pd_line_row_at(pd_dwarf_unit *unit, uint64_t address) {
    const pd_line_table *table = pd_line_rows_of(unit);
    if (!table) return NULL;
    uint32_t number = pd_address_map_find(&table->sequence_at, address);
    if (number == PD_NONE || unit->file->module->cx->stopped) return NULL;
    struct pd_sequence sequence = PD_AT(&table->sequences, number);
    size_t count = pd_count_up_to(&PD_AT(&table->rows, sequence.first_row), sequence.row_count,
                                  sizeof(pd_line_row), address);
    return &PD_AT(&table->rows, sequence.first_row + count - 1);
}
