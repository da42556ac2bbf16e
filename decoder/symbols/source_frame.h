/* What debug information of any kind says about an address: the functions inlined there, and the
 * line in each. */
#ifndef PD_SYMBOLS_SOURCE_FRAME_H
#define PD_SYMBOLS_SOURCE_FRAME_H

#include "base/interner.h"

enum { PD_MAX_INLINE_DEPTH = PD_OR_TINY(256, 6) };

/* A function as its source has it. All its copies share one of these, whose number is their
 * identity. */
typedef struct pd_source_function {
    pd_bytes name, mangled_name;
    pd_bytes
        file; /* where it is defined. This and the line may be unknown if lines are not wanted */
    uint32_t line;
} pd_source_function;

typedef struct pd_source_functions {
    pd_interner keys;
    PD_VECTOR(pd_source_function) all;
} pd_source_functions;

typedef struct pd_source_frame {
    uint32_t function; /* an identity; PD_NONE if unknown */
    uint32_t line;     /* 0 if unknown. In all but the innermost frame, that of the call */
    pd_bytes file;     /* empty if unknown */
} pd_source_frame;

/* Innermost first. The last frame is that of the physical function. */
typedef PD_VECTOR(pd_source_frame) pd_source_frames;

/* The identity of the function that `key` stands for, which is `function` if the key is new.
 * PD_NONE if there is no memory. */
uint32_t pd_identify_function(pd_context *cx, pd_source_functions *functions, pd_bytes key,
                              pd_source_function function);

/* Units reach one header by different paths. This adds bytes that are equal for paths that are,
 * once
 * "." and ".." are resolved. */
void pd_add_path_key(pd_context *cx, pd_buffer *key, pd_bytes path);

#endif
