/* Adds locations and functions to the profile, and remembers the positions that it has named. */
#ifndef PD_PROFILE_LOCATIONS_H
#define PD_PROFILE_LOCATIONS_H

#include "profile/modules.h"
#include "profile/range_cache.h"

/* Which positions share a location. Less detail leaves fewer distinct stacks, which is faster. A
 * shared location has no meaningful position or map. */
typedef enum pd_frame_detail {
    PD_DETAIL_ADDRESS,  /* none do */
    PD_DETAIL_FUNCTION, /* those in the same functions */
    PD_DETAIL_NAME,     /* the same, but functions and stacks may get other numbers */
    PD_DETAIL_MODULE    /* those in the same module; no symbols are read */
} pd_frame_detail;

typedef struct pd_location_options {
    pd_frame_detail detail;
    bool inlines, lines;
    /* Otherwise some locations get their lines only in pd_location_finder_close, and those are
     * never shared. */
    bool names_at_once;
} pd_location_options;

typedef struct pd_location_finder {
    pd_profile *profile;
    const pd_module_finder *modules;
    pd_location_options options;
    pd_table of_position;    /* by module, and whether it is a return address */
    pd_range_cache *ranges;  /* a cache in front of that; NULL until it pays */
    pd_index_list of_module; /* for PD_DETAIL_MODULE; 0 until a module has one */
    pd_index_list of_lines;  /* for PD_DETAIL_FUNCTION; 0 until a list of lines has one */
    pd_index_list guesses;   /* by location; 0 until it has been guessed */
    pd_table of_path;        /* the source file for each path, by where its bytes lie */
    pd_interner path_keys;   /* in the order of the profile's source files, without the first */
    pd_buffer key;
    pd_hash_index functions;  /* those that have a start */
    pd_table of_identity;     /* by module: the function for each one in the source */
    PD_VECTOR(pd_line) lines; /* of the location in hand */
    uint32_t withdrawn; /* a module whose names were taken back on closing, or PD_UNKNOWN_MODULE */
    pd_index_list pending; /* locations that have no lines yet */
    size_t most_pending;
    bool has_kernel_names; /* since more locations came than may be pending */
} pd_location_finder;

/* Adds PD_TRUNCATED. False if there is no memory. */
PD_MUST_USE bool pd_location_finder_open(pd_location_finder *finder,
                                         const pd_module_finder *modules,
                                         pd_location_options options);
/* It also takes back the names in modules that have turned out to be replaced, and frees
 * the debug information. */
void pd_location_finder_close(pd_location_finder *finder);

/* Call it before the symbols change. The samples so far keep their names, and each position is
 * named anew when it is next met. */
void pd_forget_positions(pd_location_finder *finder);

/* `map` shows `module`, and is NULL for the unknown one. Without memory it gives PD_TRUNCATED.
 * Set `is_return` only if inlines or lines are wanted. */
uint32_t pd_location_of(pd_location_finder *finder, uint32_t module, const pd_map *map,
                        uint64_t position, bool is_return);

/* The same place, as a caller that unwinding has guessed. */
uint32_t pd_guessed_location(pd_location_finder *finder, uint32_t location);

#endif
