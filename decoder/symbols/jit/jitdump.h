/* The jit-PID.dump file in which a JIT logs the code that it makes and moves, each with its time.
 *
 * One address can hold several functions in turn. So a position here is no address: the functions
 * are laid end to end, in the order of the file. */
#ifndef PD_SYMBOLS_JIT_JITDUMP_H
#define PD_SYMBOLS_JIT_JITDUMP_H

#include "bundle/symbol_file.h"
#include "symbols/symbol_table.h"
#include "timeline/maps.h"

enum {
    PD_JIT_CODE_LOAD = 0,
    PD_JIT_CODE_MOVE = 1,
    PD_JIT_DEBUG_INFO = 2,
    PD_JIT_CLOSE = 3,
    PD_JIT_UNWINDING_INFO = 4
};
enum { PD_JIT_FILE_HEADER = 40, PD_JIT_RECORD_HEADER = 16 };

/* V8 puts this in the header's padding. */
#define PD_JIT_V8_MARK UINT32_C(0xdeadbeef)

typedef struct pd_jit_change {
    uint64_t time; /* first, for PD_SORT_BY_START */
    pd_map code;
    uint64_t moved_from; /* 0 for new code */
} pd_jit_change;

/* What a function was loaded with. Lines and rules for unwinding are read only if they are needed.
 */
typedef struct pd_jit_load {
    uint64_t address;
    pd_bytes name;
    pd_range lines, unwinding; /* the bodies of those records, in the file */
} pd_jit_load;

/* The code as it stood from a fork until the next change. */
typedef struct pd_jit_snapshot {
    uint64_t time; /* first, for PD_COUNT_UP_TO */
    uint64_t until;
    pd_map_tree code;
} pd_jit_snapshot;

typedef struct pd_jitdump {
    bool big_endian;
    uint16_t machine;
    bool is_from_v8;
    uint64_t line_bias; /* how much too high the addresses of its lines are */
    bool has_lines, has_unwinding;
    pd_symbol_table functions;
    PD_VECTOR(pd_jit_load) loads; /* one for each function */
    PD_VECTOR(pd_jit_change) changes;
    bool has_monotonic_times; /* and not readings of the CPU's counter */

    bool is_cut;
    uint64_t cut_offset; /* of the first record that is not whole */
    /* From this time on, any function may have been replaced by one whose record is lost. It is
     * UINT64_MAX unless the file is cut, and shows that its JIT reuses memory. */
    uint64_t stale_from;

    size_t applied; /* how many of the changes `code` has had */
    pd_map_pool pool;
    pd_map_tree code;
    PD_VECTOR(pd_jit_snapshot) snapshots;
    size_t forks_seen; /* how many of the recording's forks pd_jitdump_keep has been given */
} pd_jitdump;

/* False if it is no jitdump, or there is no memory. A cut file gives what it holds. */
PD_MUST_USE bool pd_jitdump_read(const pd_symbol_file *file, pd_jitdump *dump);

/* Makes the changes up to `time`, and lets pd_jitdump_code_at return to that time later. */
void pd_jitdump_keep(pd_jitdump *dump, uint64_t time);

/* The function at `address`, once all changes up to `time` are made; or NULL. Time goes back only
 * to where pd_jitdump_keep was called. */
const pd_map *pd_jitdump_code_at(pd_jitdump *dump, uint64_t time, uint64_t address);

/* The time of the first change that has not been made yet, or UINT64_MAX. */
uint64_t pd_jitdump_next_change(const pd_jitdump *dump);

#endif
