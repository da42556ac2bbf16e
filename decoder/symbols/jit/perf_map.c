#include "symbols/jit/perf_map.h"

#include "symbols/text_lines.h"

static uint64_t take_hex_field(pd_cursor *line) {
    (void)pd_accept(line, "0x");
    uint64_t number = pd_take_number(line, 16);
    if (!pd_accept(line, " ")) pd_fail(line);
    return number;
}

static pd_bytes take_name(pd_cursor *line) {
    pd_bytes name = pd_take_until(line, 0);
    name.size = pd_clamp(name.size, UINT16_MAX);
    while (pd_ends_with(name, " ") || pd_ends_with(name, "\t") || pd_ends_with(name, "\r"))
        name.size--;
    return name;
}

void pd_parse_perf_map(pd_context *cx, pd_bytes text, pd_perf_map *map) {
    for (pd_cursor c = pd_text_cursor(text); c.left && map->lines.count < PD_NONE;) {
        pd_cursor fields = pd_take_line(&c);
        map->is_cut = !c.left && !pd_ends_with(text, "\n") && !pd_ends_with(text, "\r");
        uint64_t start = take_hex_field(&fields), size = take_hex_field(&fields);
        if (fields.failed || !size) continue;
        /* A line without a name still says that older code is gone. */
        struct pd_perf_map_line line = {start, map->is_cut ? pd_string("") : take_name(&fields)};
        uint32_t number = (uint32_t)map->lines.count;
        pd_ranked_range code = {start, pd_add_capped(start, size), PD_NONE - number, number};
        if (!PD_APPEND(cx, &map->lines, line) || !PD_APPEND(cx, &map->line_at.added, code)) break;
    }
    pd_address_map_flatten(cx, &map->line_at);
}

bool pd_perf_map_find(const pd_perf_map *map, uint64_t address, pd_symbol *symbol) {
    uint32_t number = pd_address_map_find(&map->line_at, address);
    if (number == PD_NONE) return false;
    struct pd_perf_map_line line = PD_AT(&map->lines, number);
    *symbol = (pd_symbol){line.name, line.name, address - line.start};
    return line.name.size;
}
