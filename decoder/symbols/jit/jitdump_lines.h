/* The source lines in a jitdump's debug records. */
#ifndef PD_SYMBOLS_JIT_JITDUMP_LINES_H
#define PD_SYMBOLS_JIT_JITDUMP_LINES_H

#include "symbols/jit/jitdump.h"
#include "symbols/source_frame.h"

typedef struct pd_jit_line {
    uint64_t start;      /* a position. It lasts until the next */
    uint32_t file, line; /* the line is 0 if unknown */
} pd_jit_line;

typedef struct pd_jit_lines {
    pd_context *cx;
    PD_VECTOR(pd_jit_line) lines;
    pd_interner files;
} pd_jit_lines;

/* Reads the lines of all functions into `cx`. NULL if there is no memory. */
pd_jit_lines *pd_jit_lines_read(pd_context *cx, const pd_symbol_file *file, const pd_jitdump *dump);

/* Adds the one frame at a position, if its line is known. */
void pd_jit_frames_at(const pd_jit_lines *lines, uint64_t position, pd_source_frames *frames);

#endif
