/* The perf-PID.map file in which a JIT lists its code. */
#ifndef PD_SYMBOLS_JIT_PERF_MAP_H
#define PD_SYMBOLS_JIT_PERF_MAP_H

#include "symbols/address_map.h"
#include "symbols/module.h"

typedef struct pd_perf_map {
    PD_VECTOR(struct pd_perf_map_line {
        uint64_t start;
        pd_bytes name; /* empty if the line is cut */
    })
    lines;
    pd_address_map line_at;
    bool is_cut; /* its last line has no end */
} pd_perf_map;

/* Skips malformed lines. The text must last, since the names point into it. */
void pd_parse_perf_map(pd_context *cx, pd_bytes text, pd_perf_map *map);

/* A JIT reuses memory, so of the lines that hold the address, the last one names it. */
PD_MUST_USE bool pd_perf_map_find(const pd_perf_map *map, uint64_t address, pd_symbol *symbol);

#endif
