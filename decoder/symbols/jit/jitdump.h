/* The jit-PID.dump file in which a JIT logs the code that it makes and moves, each with its time.
 *
 * One address can hold several functions in turn. So a position here is no address: the functions
 * are laid end to end, in the order of the file. */
#ifndef PD_SYMBOLS_JIT_JITDUMP_H
#define PD_SYMBOLS_JIT_JITDUMP_H

#include "base/interner.h"
#include "bundle/lent_file.h"
#include "symbols/symbol_table.h"
#include "timeline/maps.h"

typedef struct pd_jit_change {
    uint64_t time; /* first, for PD_SORT_BY_START */
    pd_map code;
    uint64_t moved_from; /* 0 for new code */
} pd_jit_change;

typedef struct pd_jit_line {
    uint64_t start;      /* a position. It lasts until the next */
    uint32_t file, line; /* the line is 0 if unknown */
} pd_jit_line;

typedef struct pd_jitdump {
    bool wants_lines; /* set before it is read */
    pd_symbol_table functions;
    PD_VECTOR(pd_jit_line) lines;
    pd_interner files;
    PD_VECTOR(pd_jit_change) changes;
    bool has_monotonic_times; /* and not readings of the CPU's counter */

    size_t applied; /* how many of the changes `code` has had */
    pd_map_pool pool;
    pd_map_tree code;
} pd_jitdump;

/* False if it is no jitdump, or there is no memory. A cut file gives what it holds. */
PD_MUST_USE bool pd_jitdump_read(const pd_lent_file *file, pd_jitdump *dump);

/* The function at `address`, once all changes up to `time` are made; or NULL. Time never goes back.
 */
const pd_map *pd_jitdump_code_at(pd_jitdump *dump, uint64_t time, uint64_t address);

/* The time of the first change that has not been made yet, or UINT64_MAX. */
uint64_t pd_jitdump_next_change(const pd_jitdump *dump);

#endif
