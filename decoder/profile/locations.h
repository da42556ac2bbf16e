/* Gives each address its name, once. */
#ifndef PD_PROFILE_LOCATIONS_H
#define PD_PROFILE_LOCATIONS_H

#include "profile/modules.h"

/* What the numbers in a stack stand for. */
typedef enum pd_grain {
    PD_GRAIN_ADDRESS,  /* pd_frames.sites */
    PD_GRAIN_FUNCTION, /* pd_frames.functions */
    PD_GRAIN_BINARY    /* pd_binaries.all: no symbols are read, and no callers are given */
} pd_grain;

/* The first site and the first function. It stands outermost in a stack that ends early. */
enum { PD_TRUNCATED = 0 };

/* All that has no name in one binary counts as one function, named by the binary's label. */
typedef struct pd_function {
    pd_bytes name, mangled_name;
    uint32_t binary;
    bool named;
} pd_function;

typedef struct pd_site {
    uint64_t position; /* in the binary; the address itself in PD_UNKNOWN_BINARY */
    uint64_t offset;   /* from the start of the function */
    uint32_t function;
    pd_map map; /* the first that it was seen through; zeros in PD_UNKNOWN_BINARY */
} pd_site;

struct pd_waiting_frame {
    uint64_t position;
    uint32_t binary, number;
};

typedef struct pd_frames {
    pd_binaries binaries;
    pd_grain grain;
    PD_VECTOR(pd_function) functions;
    PD_VECTOR(pd_site) sites;

    pd_table of_position; /* by binary */
    pd_interner names;
    pd_table function_of_name; /* by binary */
    pd_table name_of_symbol;
    PD_VECTOR(struct pd_waiting_frame) waiting;
    size_t most_waiting;
} pd_frames;

/* Once `binaries` is open. False if there is no memory. With `may_wait`, some frames get their
 * names only in pd_frames_finish, and under PD_GRAIN_FUNCTION those may repeat a function. */
bool pd_frames_open(pd_frames *frames, pd_grain grain, bool may_wait);
void pd_frames_finish(pd_frames *frames);

/* The number of a site or function. `map` shows `binary`, and is NULL for the unknown one. */
uint32_t pd_frame_of(pd_frames *frames, uint32_t binary, const pd_map *map, uint64_t position);

static inline const pd_binary *pd_binary_of_function(const pd_frames *frames, uint32_t function) {
    return &frames->binaries.all.items[frames->functions.items[function].binary];
}

#endif
