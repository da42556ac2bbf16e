#include "symbols/symbol_table.h"

#include "common/cursor.h"
#include "symbols/demangle.h"

struct pd_resolved_names {
    pd_bytes shown, mangled;
};

pd_bytes pd_mangled_name_of(const pd_symbol_entry *function) {
    if (function->is_resolved) return function->names->mangled;
    pd_cursor buffer = pd_cursor_over(pd_bytes_at(function->name, function->name_limit), false);
    return pd_take_until(&buffer, 0);
}

/* Ranks the aliases of one address as perf does. Higher is better: the binding counts first, then
 * few leading underscores, then length. An alias whose name was lost comes last. */
static uint64_t alias_rank(const pd_context *cx, const pd_symbol_entry *function) {
    char buffer[PD_MAX_DEMANGLED];
    pd_bytes name = pd_demangle(pd_mangled_name_of(function), cx->options.stack_size, buffer);
    if (!name.size) return 0;
    pd_cursor rest = pd_cursor_over(name, false);
    uint64_t few_underscores = UINT16_MAX;
    while (pd_accept(&rest, "_")) few_underscores--;
    return (uint64_t)function->binding << 32 | few_underscores << 16 | name.size;
}

/* Of aliases with equal rank, the first wins. An alias without a size takes part only if it is the
 * last. */
static pd_symbol_entry *best_alias(const pd_context *cx, const pd_symbol_table *table,
                                   pd_symbol_entry *last) {
    pd_symbol_entry *best = last;
    uint64_t best_rank = 0;
    for (pd_symbol_entry *alias = last; alias > table->items && alias[-1].start == last->start;) {
        if ((--alias)->unsized) continue;
        if (!best_rank) best_rank = alias_rank(cx, best);
        uint64_t rank = alias_rank(cx, alias);
        if (rank < best_rank) continue;
        best = alias;
        best_rank = rank;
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
    pd_byte_writer w = pd_byte_writer_over(name, stem.size + suffix.size);
    pd_write_bytes(&w, stem);
    pd_write_bytes(&w, suffix);
    return pd_written(&w);
}

static void finish_name(pd_context *cx, pd_symbol_entry *function) {
    char buffer[PD_MAX_DEMANGLED];
    pd_bytes mangled = pd_mangled_name_of(function),
             name = pd_demangle(mangled, cx->options.stack_size, buffer);
    if (function->is_stub) {
        name = stub_name(cx, name);
        mangled = stub_name(cx, mangled);
    } else if (name.data != mangled.data) {
        name = pd_keep(cx, name);
    }
    struct pd_resolved_names *names = pd_arena_allocate(cx, sizeof *names);
    if (!names) return;
    *names = (struct pd_resolved_names){name, mangled};
    function->names = names;
    function->is_resolved = true;
}

/* A symbol may enclose any number of others, so the nearest start need not be the answer. To find
 * the enclosing symbol in logarithmic time, the table doubles as a Fenwick tree. With entries
 * numbered from 1, entry n stands for the block of block_size(n) entries that ends with n, and its
 * `farthest` is the number of the entry in that block that ends last. A search skips every block
 * that ends before the address. */
static size_t block_size(size_t number) {
    return number & (0 - number);
}

static uint64_t sized_end(const pd_symbol_table *table, size_t number) {
    return PD_AT(table, number - 1).unsized ? 0 : PD_AT(table, number - 1).end;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves the block. */
static size_t farthest_in_block(pd_symbol_table *table, size_t number) {
    pd_symbol_entry *node = &PD_AT(table, number - 1);
    if (node->farthest && node->farthest <= number) return node->farthest;
    size_t farthest = number;
    for (size_t back = 1; back < block_size(number); back *= 2) {
        size_t other = farthest_in_block(table, number - back);
        if (sized_end(table, other) > sized_end(table, farthest)) farthest = other;
    }
    node->farthest = (uint32_t)farthest;
    return farthest;
}

static void forget_blocks_with(pd_symbol_table *table, const pd_symbol_entry *entry) {
    for (size_t n = (size_t)(entry - table->items) + 1; n <= table->count; n += block_size(n))
        PD_AT(table, n - 1).farthest = 0;
}

/* Of the first `count` entries, the last whose size takes it beyond the address; or NULL. */
static pd_symbol_entry *last_reaching(pd_symbol_table *table, size_t count, uint64_t address) {
    while (count && sized_end(table, count) <= address)
        count -=
            sized_end(table, farthest_in_block(table, count)) > address ? 1 : block_size(count);
    return count ? &PD_AT(table, count - 1) : NULL;
}

void pd_symbol_table_sort_again(pd_context *cx, pd_symbol_table *table) {
    PD_SORT_BY_START(cx, table);
    for (size_t i = 0; i < table->count; i++) PD_AT(table, i).farthest = 0;
}

/* Chooses among aliases and demangles the name, on first use, since most symbols are never used.
 * The chosen alias swaps places with the last one, which is where searches end. */
static const pd_symbol_entry *resolve(pd_context *cx, pd_symbol_table *table, size_t index) {
    pd_symbol_entry *last = &PD_AT(table, index);
    if (last->is_resolved) return last;
    pd_symbol_entry *best = best_alias(cx, table, last), winner = *best;
    if (best != last) {
        *best = *last;
        *last = winner;
        forget_blocks_with(table, best);
        forget_blocks_with(table, last);
    }
    finish_name(cx, last);
    return last;
}

static const pd_symbol_entry *find(pd_context *cx, pd_symbol_table *table, uint64_t address) {
    size_t count = PD_COUNT_UP_TO(table, address);
    if (count == 0) return NULL;
    const pd_symbol_entry *nearest = resolve(cx, table, count - 1);
    if (address < nearest->end) return nearest;
    const pd_symbol_entry *outer = last_reaching(table, count, address);
    return outer ? resolve(cx, table, PD_COUNT_UP_TO(table, outer->start) - 1) : NULL;
}

bool pd_symbol_table_find(pd_context *cx, pd_symbol_table *table, uint64_t address,
                          pd_symbol *symbol) {
    const pd_symbol_entry *function = find(cx, table, address);
    if (!function || address >= function->end || !function->is_resolved ||
        !function->names->shown.size)
        return false;
    *symbol =
        (pd_symbol){function->names->shown, function->names->mangled, address - function->start};
    return true;
}

void pd_symbol_table_narrow(pd_symbol_table *table, uint64_t address, pd_margins *margins) {
    size_t count = PD_COUNT_UP_TO(table, address);
    pd_margins_stop_at(margins, address, count < table->count ? PD_AT(table, count).start : 0);
    pd_margins_stop_at(margins, address, count ? PD_AT(table, count - 1).start : 0);
    if (!count) return;
    uint64_t end = PD_AT(table, count - 1).end;
    pd_margins_stop_at(margins, address, end);
    /* Past the nearest symbol, any number of enclosing ones may end. */
    if (address >= end && last_reaching(table, count, end)) *margins = (pd_margins){0};
}

uint64_t pd_symbol_table_start_of(const pd_symbol_table *table, const char *name) {
    for (size_t i = 0; i < table->count; i++)
        if (pd_bytes_are(pd_mangled_name_of(&PD_AT(table, i)), name)) return PD_AT(table, i).start;
    return 0;
}
