#include "symbols/functions.h"

#include "common/cursor.h"
#include "symbols/demangle.h"

/* How far back a search looks for a range that encloses its neighbours. */
enum { MAX_NESTED = 16 };

struct pd_settled_names {
    pd_bytes shown, mangled;
};

static pd_bytes name_of(const pd_named_range *function) {
    if (function->settled) return function->names->mangled;
    pd_cursor room = pd_cursor_over(pd_bytes_at(function->name, function->name_room), false);
    return pd_take_until(&room, 0);
}

/* Higher is better: the binding counts first, then few leading underscores, then length. */
static uint64_t merit(const pd_context *cx, const pd_named_range *function) {
    char room[PD_MAX_DEMANGLED];
    pd_bytes name = pd_demangle(name_of(function), cx->options.stack_size, room);
    pd_cursor rest = pd_cursor_over(name, false);
    uint64_t plainness = UINT16_MAX;
    while (pd_accept(&rest, "_")) plainness--;
    return (uint64_t)function->binding << 32 | plainness << 16 | name.size;
}

/* Of equal merits the first wins. An alias without a size takes part only if it is the last. */
static pd_named_range *best_alias(const pd_context *cx, const pd_functions *table,
                                  pd_named_range *last) {
    pd_named_range *best = last;
    uint64_t best_merit = 0;
    for (pd_named_range *alias = last; alias > table->items && alias[-1].start == last->start;) {
        if ((--alias)->unsized) continue;
        if (!best_merit) best_merit = merit(cx, best);
        uint64_t alias_merit = merit(cx, alias);
        if (alias_merit < best_merit) continue;
        best = alias;
        best_merit = alias_merit;
    }
    return best;
}

/* "memcpy@@GLIBC_2.14" gives "memcpy@plt". */
static pd_bytes stub_name(pd_context *cx, pd_bytes target) {
    pd_cursor versioned = pd_cursor_over(target, false);
    pd_bytes stem = pd_take_until(&versioned, '@'), suffix = pd_string("@plt");
    stem.size = pd_clamp(stem.size, PD_MAX_DEMANGLED);
    uint8_t *name = stem.size ? pd_arena_allocate(cx, stem.size + suffix.size) : NULL;
    if (!name) return pd_string("");
    pd_copy(name, stem);
    pd_copy(name + stem.size, suffix);
    return pd_bytes_at(name, stem.size + suffix.size);
}

static void finish_name(pd_context *cx, pd_named_range *function) {
    char room[PD_MAX_DEMANGLED];
    pd_bytes mangled = name_of(function), name = pd_demangle(mangled, cx->options.stack_size, room);
    if (function->is_stub) {
        name = stub_name(cx, name);
        mangled = stub_name(cx, mangled);
    } else if (name.data != mangled.data) {
        name = pd_keep(cx, name);
    }
    struct pd_settled_names *names = pd_arena_allocate(cx, sizeof *names);
    if (!names) return;
    *names = (struct pd_settled_names){name, mangled};
    function->names = names;
    function->settled = true;
}

/* Aliases are weighed and names demangled on first use, since most are never used. The winner
 * changes places with the last alias, which is the one that searches arrive at. */
static const pd_named_range *settle(pd_context *cx, pd_functions *table, size_t index) {
    pd_named_range *last = &table->items[index];
    if (last->settled) return last;
    pd_named_range *best = best_alias(cx, table, last), winner = *best;
    *best = *last;
    *last = winner;
    finish_name(cx, last);
    return last;
}

static const pd_named_range *find(pd_context *cx, pd_functions *table, uint64_t address) {
    size_t count = PD_COUNT_UP_TO(table, address);
    if (count == 0) return NULL;
    const pd_named_range *nearest = settle(cx, table, count - 1);
    if (address < nearest->end) return nearest;
    for (size_t back = 2; back <= pd_clamp(count, MAX_NESTED); back++) {
        const pd_named_range *outer = &table->items[count - back];
        if (!outer->unsized && address < outer->end)
            return settle(cx, table, PD_COUNT_UP_TO(table, outer->start) - 1);
    }
    return NULL;
}

bool pd_functions_find(pd_context *cx, pd_functions *table, uint64_t address, pd_symbol *symbol) {
    const pd_named_range *function = find(cx, table, address);
    if (!function || address >= function->end || !function->settled || !function->names->shown.size)
        return false;
    *symbol =
        (pd_symbol){function->names->shown, function->names->mangled, address - function->start};
    return true;
}

bool pd_functions_find_newest(const pd_functions *table, uint64_t address, pd_symbol *symbol) {
    const pd_named_range *newest = NULL;
    size_t count = PD_COUNT_UP_TO(table, address);
    for (size_t back = 1; back <= pd_clamp(count, MAX_NESTED); back++) {
        const pd_named_range *function = &table->items[count - back];
        if (address < function->end && (!newest || function->name > newest->name))
            newest = function;
    }
    if (newest) *symbol = (pd_symbol){name_of(newest), name_of(newest), address - newest->start};
    return newest;
}

uint64_t pd_functions_start_of(const pd_functions *table, const char *name) {
    for (size_t i = 0; i < table->count; i++)
        if (pd_bytes_are(name_of(&table->items[i]), name)) return table->items[i].start;
    return 0;
}
