/* A perf-PID.map file. Its JIT reuses memory, so the last line that holds an address names it. */
#include <inttypes.h>

#include "harness/symbols/generators.h"

enum { MOST_LINES = 40 };

struct map {
    fuzz_symbol lines[MOST_LINES];
    size_t count;
    size_t whole_count; /* the line after these is cut, and those after it are gone */
};

static const fuzz_symbol *line_at(const struct map *map, uint64_t address) {
    for (size_t i = map->whole_count; i--;)
        if (address - map->lines[i].start < map->lines[i].size) return &map->lines[i];
    return NULL;
}

static void ask(fuzz_lookup *l, const void *model) {
    const struct map *map = model;
    pd_module_symbols *module = fuzz_module(l, (pd_module_key){PD_MODULE_JIT, .pid = 7});
    for (const fuzz_symbol *s = map->lines; s < map->lines + map->count; s++) {
        const uint64_t edges[] = {s->start - 1, s->start, s->start + s->size - 1,
                                  s->start + s->size};
        for (size_t i = 0; i < TW_COUNT(edges); i++)
            fuzz_require_symbol(l, module, edges[i], line_at(map, edges[i]), edges[i]);
    }
}

/* Returns the size of the text at which the line's name is known to be whole. */
static size_t put_line(fuzz_case *c, tw_buffer *text, fuzz_symbol line) {
    static const char *const paddings[] = {"", "", " ", "\t "};
    static const char *const malformed[] = {"\n", "# comment\n", "1000\n", "1000 x name\n"};
    const char *prefix = FUZZ_ONE_IN(c, 3) ? "0x" : "";
    if (FUZZ_ONE_IN(c, 8)) fuzz_print(text, "%s", FUZZ_ANY(c, malformed));
    if (FUZZ_ONE_IN(c, 4))
        fuzz_print(text, "%s%016" PRIX64 " ", prefix, line.start);
    else
        fuzz_print(text, "%s%" PRIx64 " ", prefix, line.start);
    fuzz_print(text, "%s%" PRIx64 " %s%s", prefix, line.size, line.name, FUZZ_ANY(c, paddings));
    size_t whole_at = text->size + 1;
    fuzz_print(text, "%s", FUZZ_ONE_IN(c, 4) ? "\r\n" : "\n");
    return whole_at;
}

void fuzz_try_perf_map(fuzz_case *c) {
    static const char *const stems[] = {"f", "LazyCompile:*g /a b.js:", "_ZN1a1bE", "10 20 "};
    struct map map = {.count = fuzz_swept(c, MOST_LINES)};
    uint64_t base = FUZZ_PICK(c, 0x1000, UINT64_C(0x7fabcdef0000), UINT64_C(0xffffffffffff0000));
    size_t whole_at[MOST_LINES], spread = FUZZ_PICK(c, 16, 256, 4096);
    tw_buffer *text = fuzz_buffer(c, false);
    if (FUZZ_ONE_IN(c, 4)) fuzz_print(text, "\xef\xbb\xbf");
    for (size_t i = 0; i < map.count; i++) {
        map.lines[i].name = fuzz_name(c, FUZZ_ANY(c, stems), i, 130);
        map.lines[i].start = base + FUZZ_BELOW(c, spread);
        map.lines[i].size = fuzz_bits(c, 9);
        whole_at[i] = put_line(c, text, map.lines[i]);
    }
    fuzz_maybe_damage(c, text, 1);
    fuzz_maybe_cut(c, text);
    while (map.whole_count < map.count && whole_at[map.whole_count] <= text->size)
        map.whole_count++;
    fuzz_offer(c, PD_FILE_PERF_MAP, NULL, tw_view(text))->hides_size = FUZZ_ONE_IN(c, 8);
    fuzz_ask(c, ask, &map);
}
