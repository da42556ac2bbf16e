/* Maps and processes, and a plain model of the layout that repair/scrub/addresses.h describes. */
#include <string.h>

#include "support/generator/scrubbing/parts.h"

enum { PAGE = 4096, GAP = 64 << 10, HUGE_PAGE = 2 << 20, GIB = 1 << 30 };
enum { KERNEL_TAIL = 64 << 20, LONGEST_KERNEL_MAP = 128 << 20 };
enum { READ = 1, WRITE = 2, EXECUTE = 4, JIT_SYMBOLS = 0x4000 };
enum { LOW_CODE = TW_DATA + 1 };

static const struct area {
    uint64_t start, end, step;
} areas[] = {[TW_KERNEL] = {0xffffe10000000000, 0xffffe20000000000, GIB},
             [TW_MODULES] = {0xffffe20000000000, 0xffffe30000000000, GAP},
             [TW_GUEST] = {0xffffe30000000000, 0xffffe40000000000, GAP},
             [TW_CODE] = {0x110000000000, UINT64_C(1) << 62, GAP},
             [TW_DATA] = {0x101000000000, 0x110000000000, GAP},
             [LOW_CODE] = {0x21000000, 0x101000000000, GAP}};

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t end_of(uint64_t start, uint64_t length) {
    return start + least(length, UINT64_MAX - start);
}

static bool is_in_space(const tw_scrubbing_facts *facts, const tw_region *region, tw_space space,
                        int32_t pid) {
    bool is_users = space == TW_CODE || space == TW_DATA;
    return region->space == space &&
           (!is_users || facts->family[region->pid] == facts->family[pid]);
}

/* Takes the regions from the lowest up, and adds each to the one below if they belong together.
 * The joined region stays where the earlier of the two was, and the other becomes empty. */
static void join_regions(tw_scrubbing_facts *facts) {
    tw_region *const end = facts->regions + facts->region_count;
    bool is_taken[TW_COUNT(facts->regions)] = {0};
    for (size_t left = facts->region_count; left; left--) {
        tw_region *next = NULL, *below = NULL;
        for (tw_region *r = facts->regions; r < end; r++)
            if (!is_taken[r - facts->regions] && (!next || r->start < next->start)) next = r;
        if (!next) return;
        for (tw_region *r = facts->regions; r < end; r++) {
            bool may_touch = r->joins_neighbours || next->joins_neighbours;
            if (is_taken[r - facts->regions] && r->end &&
                is_in_space(facts, r, next->space, next->pid) &&
                (next->start < r->end || (next->start == r->end && may_touch)))
                below = r;
        }
        is_taken[next - facts->regions] = true;
        if (!below) continue;
        tw_region joined = *below;
        if (next->end > joined.end) joined.end = next->end;
        if (next->alignment > joined.alignment) joined.alignment = next->alignment;
        joined.joins_neighbours |= next->joins_neighbours;
        below->end = next->end = 0;
        *(below < next ? below : next) = joined;
    }
}

static void add_region(tw_scrubbing_facts *facts, tw_region region) {
    if (region.start < region.end) facts->regions[facts->region_count++] = region;
}

static tw_region kernel_region(tw_space space, uint64_t start, uint64_t length) {
    uint64_t end = end_of(start, length);
    if (space == TW_KERNEL && length) end = end_of(end, least(KERNEL_TAIL, (0 - end) % GIB));
    return (tw_region){space, 0, start, end, .alignment = PAGE};
}

void tw_lay_out(tw_scrubbing_facts *facts) {
    if (facts->hides_kernel && facts->lowest_kernel_symbol)
        add_region(facts,
                   kernel_region(TW_KERNEL, facts->lowest_kernel_symbol, LONGEST_KERNEL_MAP));
    join_regions(facts);
    uint64_t used[TW_COUNT(areas)][TW_TASKS] = {0};
    for (tw_region *r = facts->regions; r < facts->regions + facts->region_count; r++) {
        size_t number = r->space == TW_CODE && !(r->start >> 32) ? LOW_CODE : r->space;
        const struct area *area = &areas[number];
        uint64_t *taken = &used[number][facts->family[r->pid]];
        uint64_t start = area->start + *taken;
        start += (0 - start) % r->alignment + r->start % r->alignment;
        uint64_t end = end_of(start, r->space == TW_DATA ? PAGE : r->end - r->start);
        if (!r->end || end >= area->end) continue;
        r->new_start = start;
        *taken = end - end % area->step + area->step - area->start;
    }
}

static uint64_t moved_in(const tw_scrubbing *s, tw_space space, int32_t pid, uint64_t address) {
    for (const tw_region *r = s->facts->regions; r < s->facts->regions + s->facts->region_count;
         r++)
        if (r->new_start && is_in_space(s->facts, r, space, pid) && r->start <= address &&
            address < r->end)
            return r->new_start + (space == TW_DATA ? 0 : address - r->start);
    return 0;
}

uint64_t tw_moved(const tw_scrubbing *s, pd_cpumode mode, int32_t pid, uint64_t address) {
    if (!s->is_scrubbed) return address;
    if (mode == PD_CPUMODE_GUEST_KERNEL) return moved_in(s, TW_GUEST, 0, address);
    bool is_user = mode == PD_CPUMODE_USER;
    if (!is_user && mode != PD_CPUMODE_KERNEL) return 0;
    uint64_t moved = moved_in(s, is_user ? TW_CODE : TW_MODULES, pid, address);
    return moved ? moved : moved_in(s, is_user ? TW_DATA : TW_KERNEL, pid, address);
}

uint64_t tw_near(tw_scrubbing *s, uint64_t value) {
    static const int offsets[] = {0, 0, 0, 0, -1, 1, 0x140, -PAGE};
    return value + (uint64_t)TW_ANY(&s->choices, offsets);
}

uint64_t tw_draw_address(tw_scrubbing *s) {
    static const uint64_t places[] = {
        0x7f0000200000,    0x400000,          0xffffffff81000000, 0xffffffffbfe00000, 0,
        UINT64_C(1) << 31, UINT64_C(1) << 32, UINT64_C(1) << 63,  0 - (uint64_t)PAGE};
    if (!s->map_count || tw_one_in(&s->choices, 4)) return tw_near(s, TW_ANY(&s->choices, places));
    const pd_mmap *map = &s->maps[tw_below(&s->choices, s->map_count)].map;
    uint64_t end = map->start + map->length;
    const uint64_t edges[] = {map->start,
                              map->start,
                              map->start,
                              end,
                              end,
                              end + KERNEL_TAIL,
                              map->start + LONGEST_KERNEL_MAP,
                              (end | (GIB - 1)) + 1};
    return tw_near(s, TW_ANY(&s->choices, edges));
}

static uint64_t draw_length(tw_scrubbing *s, uint64_t start) {
    const struct area *area = &TW_ANY(&s->choices, areas);
    const uint64_t lengths[] = {PAGE,      PAGE,      GAP,
                                HUGE_PAGE, HUGE_PAGE, LONGEST_KERNEL_MAP,
                                0,         0 - start, area->end - area->start};
    return tw_near(s, TW_ANY(&s->choices, lengths));
}

/* These two note the map's region in the first pass, and move the map in the second. They return
 * whether the map is kept. */
static bool take_kernel_map(tw_scrubbing *s, tw_space space, bool names_symbol, pd_mmap *map) {
    pd_mmap trimmed = *map;
    uint64_t end = end_of(map->start, map->length);
    if (!names_symbol) trimmed.pgoff = 0;
    if (trimmed.pgoff && trimmed.pgoff - map->start >= LONGEST_KERNEL_MAP)
        trimmed.start = map->pgoff;
    trimmed.length = trimmed.start ? least(end - trimmed.start, LONGEST_KERNEL_MAP) : 0;
    bool is_hidden = space == TW_KERNEL && !trimmed.start;
    if (!s->is_scrubbed) {
        s->facts->hides_kernel |= is_hidden;
        add_region(s->facts, kernel_region(space, trimmed.start, trimmed.length));
        return true;
    }
    *map = trimmed;
    if (is_hidden && s->facts->lowest_kernel_symbol) {
        map->start = s->facts->lowest_kernel_symbol;
        map->length = LONGEST_KERNEL_MAP;
    }
    if (!map->start) return space != TW_MODULES;
    if (map->pgoff) map->pgoff = moved_in(s, space, 0, map->pgoff);
    map->start = moved_in(s, space, 0, map->start);
    return map->start;
}

static bool take_user_map(tw_scrubbing *s, const tw_path *path, bool is_code, pd_mmap *map) {
    bool has_offset = path->has_offset && map->pgoff != map->start;
    tw_space space = is_code || has_offset ? TW_CODE : TW_DATA;
    if (!s->is_scrubbed) {
        bool is_generated = is_code && path->is_anonymous;
        bool is_huge = is_generated && !(map->prot & WRITE) && map->start % HUGE_PAGE == 0 &&
                       map->length % HUGE_PAGE == 0;
        add_region(s->facts,
                   (tw_region){space, map->pid, map->start, end_of(map->start, map->length),
                               space == TW_DATA ? 1
                               : is_huge        ? HUGE_PAGE
                                                : PAGE,
                               .joins_neighbours = is_generated});
        return true;
    }
    bool is_sound = map->start + map->length > map->start;
    map->start = moved_in(s, space, map->pid, map->start);
    if (!has_offset) map->pgoff = 0;
    if (space == TW_DATA) map->length = PAGE;
    return is_sound && map->start;
}

static void draw_identity(tw_scrubbing *s, pd_mmap *map) {
    static const uint32_t protections[] = {READ | EXECUTE, READ | WRITE | EXECUTE, READ | WRITE, 0,
                                           READ | EXECUTE | JIT_SYMBOLS};
    map->prot = TW_ANY(&s->choices, protections);
    map->flags = 2;
    map->major = 8;
    map->minor = 1;
    map->inode = tw_noise(&s->choices);
    map->inode_generation = tw_noise(&s->choices);
    if (!tw_one_in(&s->choices, 3)) return;
    map->build_id.size = (uint8_t)(1 + tw_below(&s->choices, PD_MAX_BUILD_ID));
    memset(map->build_id.bytes, 'b', s->is_scrubbed ? map->build_id.size : PD_MAX_BUILD_ID);
}

uint32_t tw_draw_map(tw_scrubbing *s) {
    static const pd_cpumode modes[] = {PD_CPUMODE_USER,   PD_CPUMODE_USER,
                                       PD_CPUMODE_USER,   PD_CPUMODE_KERNEL,
                                       PD_CPUMODE_KERNEL, PD_CPUMODE_GUEST_KERNEL};
    static const tw_path kernels[] = {{.text = "[kernel.kallsyms]_text"},
                                      {.text = "[kernel.kallsyms]"}};
    pd_cpumode mode = TW_ANY(&s->choices, modes);
    bool is_user = mode == PD_CPUMODE_USER, is_kernel = !is_user && !tw_one_in(&s->choices, 3);
    const tw_path *path =
        is_kernel ? &TW_ANY(&s->choices, kernels) : &TW_ANY(&s->choices, s->paths);
    pd_mmap map = {.pid = is_user ? (int32_t)tw_below(&s->choices, TW_TASKS) : -1, .tid = 9};
    map.start = tw_draw_address(s);
    map.length = draw_length(s, map.start);
    const uint64_t offsets[] = {0, PAGE, map.start, map.start + LONGEST_KERNEL_MAP};
    map.pgoff = tw_near(s, TW_ANY(&s->choices, offsets));
    uint32_t type = tw_one_in(&s->choices, 4) ? PD_RECORD_MMAP : PD_RECORD_MMAP2;
    if (type == PD_RECORD_MMAP2) draw_identity(s, &map);
    bool is_code = map.prot ? map.prot & EXECUTE : !tw_one_in(&s->choices, 2);
    if (is_code || !is_user || strstr(path->text, "jit-7.dump")) tw_note_program(s, path);
    map.filename = (pd_bytes){(const uint8_t *)path->text, strlen(path->text)};
    s->maps[s->map_count++] = (struct tw_drawn_map){map, mode};

    tw_space space = mode == PD_CPUMODE_GUEST_KERNEL ? TW_GUEST
                     : is_kernel                     ? TW_KERNEL
                                                     : TW_MODULES;
    if (!(is_user ? take_user_map(s, path, is_code, &map)
                  : take_kernel_map(s, space, path == kernels, &map)))
        return type;
    const char *name = tw_path_text(s, path);
    map.filename = (pd_bytes){(const uint8_t *)name, strlen(name)};
    tw_add_map(s->r, type, (uint16_t)(mode | (is_code ? 0 : PD_MISC_MMAP_DATA)), &map);
    return 0;
}

uint32_t tw_draw_ksymbol(tw_scrubbing *s) {
    pd_mmap map = {.start = tw_draw_address(s)};
    map.length = (uint32_t)draw_length(s, map.start);
    s->maps[s->map_count++] = (struct tw_drawn_map){map, PD_CPUMODE_KERNEL};
    if (!s->is_scrubbed)
        add_region(s->facts, (tw_region){TW_MODULES, 0, map.start, end_of(map.start, map.length),
                                         .alignment = 1});
    uint64_t address = tw_moved(s, PD_CPUMODE_KERNEL, 0, map.start);
    if (s->is_scrubbed && !address) return PD_RECORD_KSYMBOL;
    tw_buffer *body = tw_begin(s->r, PD_RECORD_KSYMBOL, 0);
    TW_PUT(body, "8422", address, map.length, 2, 1);
    tw_text(body, "bpf_prog");
    tw_end(s->r);
    return 0;
}

static void relate(tw_scrubbing_facts *facts, size_t one, size_t other) {
    int32_t old = facts->family[one], new = facts->family[other];
    for (size_t i = 0; i < TW_TASKS; i++)
        if (facts->family[i] == old) facts->family[i] = new;
}

/* A FORK that perf made up for a running process says nothing of its maps. */
void tw_draw_task(tw_scrubbing *s) {
    size_t pid = tw_below(&s->choices, TW_TASKS), parent = tw_below(&s->choices, TW_TASKS);
    size_t tid = tw_one_in(&s->choices, 3) ? tw_below(&s->choices, TW_TASKS) : pid;
    relate(s->facts, tid, pid);
    if (tw_one_in(&s->choices, 3)) {
        tw_comm(s->r, (int32_t)pid, (int32_t)tid, "server", false);
        return;
    }
    bool is_made_up = tw_one_in(&s->choices, 3);
    if (!is_made_up) relate(s->facts, pid, parent);
    TW_PUT(tw_begin(s->r, PD_RECORD_FORK, is_made_up ? PD_MISC_FORK_SYNTHESIZED : 0), "44448", pid,
           parent, tid, parent, 1);
    tw_end(s->r);
}
