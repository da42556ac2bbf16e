#include "profile/jit_code.h"

#include "symbols/jit/jit.h"
#include "timeline/moved_text.h"

enum { MOST_ANCESTORS = PD_OR_TINY(16, 5) };
enum { ATTR_USE_CLOCKID = 1 << 25, MONOTONIC_CLOCK = 1 };

struct question {
    pd_jit_finder *finder;
    pd_profile *profile;
    const pd_address_space *space; /* the sample's */
    uint64_t address;
    uint64_t time; /* the sample's; in an ancestor, that of the fork */
    pd_map answer;
};

static const pd_image *image_of(const struct question *q, uint32_t number) {
    return &PD_AT(&q->finder->processes->images.all, number);
}

/* NULL if there is no memory. */
static pd_module_symbols *symbols_of(const struct question *q, uint32_t image) {
    if (image == PD_NONE) return NULL;
    uint32_t module = pd_module_of_map(q->finder->modules, &(pd_map){.image = image});
    return pd_symbols_of_module(q->finder->modules, module);
}

static bool has_monotonic_clock(const pd_recording *recording) {
    for (size_t i = 0; i < recording->event_count; i++) {
        const pd_attr *attr = &recording->events[i]->attr;
        if (attr->flags & ATTR_USE_CLOCKID) return attr->clockid == MONOTONIC_CLOCK;
    }
    return false;
}

static bool search_jitdump(struct question *q, const pd_address_space *space) {
    if (space->jitdump == PD_NONE) return false;
    pd_context *cx = q->profile->cx;
    uint32_t image = pd_jitdump_image(cx, &q->finder->processes->images, space->pid,
                                      image_of(q, space->jitdump)->path);
    pd_module_symbols *symbols = symbols_of(q, image);
    if (!symbols) return false;
    (void)pd_module_symbols_search(q->finder->modules->symbols, symbols);
    pd_jitdump *dump = pd_jitdump_of(symbols);
    if (!dump) return false;

    bool is_timed = dump->has_monotonic_times &&
                    has_monotonic_clock(pd_reader_recording(q->finder->modules->reader));
    if (!is_timed && !pd_reported(cx, PD_CODE_JITDUMP_CLOCK))
        pd_report(
            cx, PD_CODE_JITDUMP_CLOCK, pd_at(0),
            "the recording and %.*s use different clocks, so where code was replaced, the last "
            "names it; record with `-k mono`",
            PD_TEXT(symbols->key.path));
    if (is_timed && dump->stale_from != UINT64_MAX) {
        if (q->time >= dump->stale_from) return false;
        if (space == q->space)
            q->finder->valid_until = pd_min(q->finder->valid_until, dump->stale_from);
    }
    const pd_process_table *processes = q->finder->processes;
    for (; is_timed && dump->forks_seen < processes->jit_fork_times.count; dump->forks_seen++)
        pd_jitdump_keep(dump, PD_AT(&processes->jit_fork_times, dump->forks_seen));
    const pd_map *code = pd_jitdump_code_at(dump, is_timed ? q->time : UINT64_MAX, q->address);
    q->finder->valid_until = pd_min(q->finder->valid_until, pd_jitdump_next_change(dump));
    if (code) q->answer = (pd_map){code->start, code->end, code->position, image};
    return code;
}

static bool is_jit_memory(const struct question *q, pd_map_tree tree, uint64_t address) {
    const pd_map *map = pd_map_tree_find(&q->finder->processes->pool, tree, address);
    return map && pd_image_may_hold_jit(image_of(q, map->image));
}

/* Whether another process made its own JIT memory there, as happens without randomisation. */
static bool has_conflict(const struct question *q, const pd_address_space *space) {
    const pd_process_table *processes = q->finder->processes;
    for (size_t i = 0; i < processes->spaces.count; i++) {
        const pd_address_space *other = &PD_AT(&processes->spaces, i);
        if (other != space && is_jit_memory(q, other->user, q->address) &&
            !is_jit_memory(q, other->inherited, q->address))
            return true;
    }
    return false;
}

static bool fits(const struct question *q, const pd_address_space *space,
                 const pd_unowned_map *map) {
    const pd_process_table *processes = q->finder->processes;
    pd_symbol symbol;
    if (map->is_settled || !pd_perf_map_find(&map->content, q->address, &symbol)) return false;
    uint32_t owner = pd_table_get(&processes->space_of_pid, 0, (uint32_t)map->pid);
    return (owner == PD_NONE ||
            !is_jit_memory(q, PD_AT(&processes->spaces, owner).user, q->address)) &&
           is_jit_memory(q, space->user, q->address);
}

static bool adopt_unowned_map(struct question *q, const pd_address_space *space,
                              pd_module_symbols *symbols) {
    pd_unowned_maps *maps = pd_all_jit_maps(q->finder->modules->symbols);
    pd_unowned_map *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < maps->count; i++) {
        if (!fits(q, space, &PD_AT(maps, i))) continue;
        found = &PD_AT(maps, i);
        found->is_settled = true;
        count++;
    }
    if (!found) return false;
    if (count == 1 && !has_conflict(q, space)) {
        pd_adopt_jit_map(q->finder->modules->symbols, symbols, found);
        return true;
    }
    pd_report(
        q->profile->cx, PD_CODE_AMBIGUOUS_SYMBOLS, pd_at(0),
        "the addresses in %.*s do not show which process wrote it, so it was not used; rename "
        "it after the pid that the recording has",
        PD_TEXT(found->name));
    return false;
}

static bool search_jit_map(struct question *q, const pd_address_space *space, bool may_adopt) {
    uint32_t image = pd_jit_image(q->profile->cx, &q->finder->processes->images, space->pid);
    pd_module_symbols *symbols = symbols_of(q, image);
    pd_symbol symbol;
    if (!symbols) return false;
    bool is_named =
        pd_symbol_at(q->finder->modules->symbols, symbols, q->address, &symbol) ||
        (may_adopt && symbols->state == PD_MODULE_MISSING && adopt_unowned_map(q, space, symbols));
    if (is_named) q->answer = (pd_map){q->answer.start, q->answer.end, q->answer.start, image};
    return is_named;
}

static bool search_ancestors(struct question *q, const pd_address_space *space) {
    for (int depth = 0; depth < MOST_ANCESTORS; depth++) {
        bool is_inherited = is_jit_memory(q, space->inherited, q->address);
        if (search_jitdump(q, space) || search_jit_map(q, space, !is_inherited)) return true;
        if (!is_inherited) break;
        q->time = space->fork_time;
        space = &PD_AT(&q->finder->processes->spaces, space->parent);
    }
    return false;
}

pd_map pd_find_jit_code(pd_jit_finder *finder, const pd_address_space *space, pd_map recorded,
                        uint64_t address, uint64_t time) {
    struct question q = {finder, finder->modules->profile, space, address, time, recorded};
    return search_ancestors(&q, space)
               ? q.answer
               : pd_map_of_moved_text(finder->processes, space, recorded, address);
}
