/* A perf-PID.map file. Its JIT reuses memory, so the last line that holds an address names it. */
#include <inttypes.h>

#include "harness/symbols/generators.h"

enum { MOST_LINES = 40 };

struct map {
    fuzz_symbol lines[MOST_LINES];
    size_t count;
    size_t whole_count; /* the line after these is cut, and those after it are gone */
    size_t known_count; /* with that line, if its start and its size are whole */
    bool is_cut;
};

/* A line without a name still hides older code. No line reaches the last address of all. */
static const fuzz_symbol *line_at(const struct map *map, uint64_t address) {
    for (size_t i = map->known_count; i-- && address != UINT64_MAX;) {
        const fuzz_symbol *line = &map->lines[i];
        if (address >= line->start && address - line->start < line->size)
            return i < map->whole_count && *line->name ? line : NULL;
    }
    return NULL;
}

static void ask(fuzz_lookup *l, const void *model) {
    const struct map *map = model;
    pd_module_symbols *module = fuzz_module(l, (pd_module_key){PD_MODULE_JIT, .pid = 7});
    for (const fuzz_symbol *s = map->lines; s < map->lines + map->count; s++) {
        const uint64_t edges[] = {s->start - 1, s->start, s->start + s->size - 1,
                                  s->start + s->size};
        for (size_t i = 0; i < TW_COUNT(edges); i++) {
            const fuzz_symbol *line = line_at(map, edges[i]);
            fuzz_require_symbol(l, module, edges[i], line, edges[i]);
            if (line) fuzz_require_named(l, module, edges[i]);
        }
    }
    REQUIRE(fuzz_condition_of(l) == FUZZ_DAMAGED || fuzz_warns_of_loss(l) == map->is_cut,
            "a map that ends within a line is reported");
}

/* Each of these would hide older code if it were taken for a line. */
static void put_malformed_line(fuzz_case *c, tw_buffer *text, uint64_t start) {
    static const char *const rests[] = {"", " x name", " 40", " 40name", "+40 name", "x 40 name"};
    if (FUZZ_ONE_IN(c, 4))
        tw_print(text, "%s\n", FUZZ_ONE_IN(c, 2) ? "" : "# comment");
    else
        tw_print(text, "%" PRIx64 "%s\n", start, FUZZ_ANY(c, rests));
}

/* The sizes of the text at which a line's numbers, and then its name, are known to be whole. */
struct ends {
    size_t numbers, name;
};

static struct ends put_line(fuzz_case *c, tw_buffer *text, fuzz_symbol line) {
    static const char *const paddings[] = {"", "", " ", "\t "};
    const char *prefix = FUZZ_ONE_IN(c, 3) ? "0x" : "";
    if (FUZZ_ONE_IN(c, 4))
        tw_print(text, "%s%016" PRIX64 " ", prefix, line.start);
    else
        tw_print(text, "%s%" PRIx64 " ", prefix, line.start);
    tw_print(text, "%s%" PRIx64 " ", prefix, line.size);
    struct ends ends = {.numbers = text->size};
    tw_print(text, "%s%s", line.name, FUZZ_ANY(c, paddings));
    ends.name = text->size + 1;
    tw_print(text, "%s", FUZZ_ONE_IN(c, 4) ? "\r\n" : "\n");
    if (FUZZ_ONE_IN(c, 8)) put_malformed_line(c, text, line.start);
    return ends;
}

void fuzz_try_perf_map(fuzz_case *c) {
    static const char *const stems[] = {"f", "LazyCompile:*g /a b.js:", "_ZN1a1bE", "10 20 "};
    struct map map = {.count = fuzz_swept(c, MOST_LINES)};
    uint64_t base = FUZZ_PICK(c, 0x1000, UINT64_C(0x7fabcdef0000), UINT64_MAX - 300);
    struct ends ends[MOST_LINES];
    size_t spread = FUZZ_PICK(c, 16, 256, 4096);
    tw_buffer *text = fuzz_buffer(c, false);
    if (FUZZ_ONE_IN(c, 4)) tw_print(text, "\xef\xbb\xbf");
    size_t mark_size = text->size;
    for (size_t i = 0; i < map.count; i++) {
        map.lines[i].name = FUZZ_ONE_IN(c, 16) ? "" : fuzz_name(c, FUZZ_ANY(c, stems), i, 130);
        map.lines[i].start = base + FUZZ_BELOW(c, spread);
        map.lines[i].size = fuzz_bits(c, 9);
        ends[i] = put_line(c, text, map.lines[i]);
    }
    fuzz_maybe_damage(c, text, 1);
    fuzz_maybe_cut(c, text);
    for (size_t i = 0; i < map.count; i++) {
        map.whole_count += ends[i].name <= text->size;
        map.known_count += ends[i].numbers <= text->size;
    }
    map.is_cut =
        text->size && text->size != mark_size && !strchr("\r\n", text->data[text->size - 1]);
    fuzz_offer(c, PD_FILE_PERF_MAP, NULL, tw_view(text))->hides_size = FUZZ_ONE_IN(c, 8);
    fuzz_maybe_merge(c);
    fuzz_ask(c, ask, &map);
}
