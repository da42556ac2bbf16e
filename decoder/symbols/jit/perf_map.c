#include "symbols/jit/perf_map.h"

#include "symbols/text_lines.h"

static uint64_t take_hex_field(pd_cursor *line) {
    (void)pd_accept(line, "0x");
    uint64_t number = pd_take_number(line, 16);
    if (!pd_accept(line, " ")) pd_fail(line);
    return number;
}

void pd_parse_perf_map(pd_context *cx, pd_bytes text, pd_symbol_table *table) {
    for (pd_cursor c = pd_text_cursor(text); c.left;) {
        pd_cursor line = pd_take_line(&c);
        uint64_t start = take_hex_field(&line), size = take_hex_field(&line);
        if (pd_peek(&line) &&
            !PD_APPEND(cx, table, pd_symbol_entry_at(start, size, pd_rest(&line))))
            break;
    }
    PD_SORT_BY_START(cx, table);
}
