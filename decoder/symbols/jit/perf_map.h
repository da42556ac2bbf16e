/* The perf-PID.map file in which a JIT lists its code. */
#ifndef PD_SYMBOLS_JIT_PERF_MAP_H
#define PD_SYMBOLS_JIT_PERF_MAP_H

#include "symbols/symbol_table.h"

/* Skips malformed lines. The text must last, since the names point into it. */
void pd_parse_perf_map(pd_context *cx, pd_bytes text, pd_symbol_table *table);

#endif
