/* Asks the symbols which functions the code at a location belongs to. */
#ifndef PD_PROFILE_SYMBOLIZE_H
#define PD_PROFILE_SYMBOLIZE_H

#include "profile/modules.h"

typedef struct pd_symbolized {
    pd_symbol symbol; /* of the physical function; its offset is that of the location */
    /* Innermost first, and valid until the next call. The last is the physical function's. */
    struct {
        const pd_source_frame *items;
        size_t count;
    } frames;
} pd_symbolized;

/* False if the code has no name. There are no frames unless `wants_frames` is set and the module
 * has debug information for the location. */
PD_MUST_USE bool pd_symbolize(const pd_module_finder *modules, const pd_location *location,
                              bool wants_frames, pd_symbolized *found);

#endif
