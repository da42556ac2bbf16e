/* Tools that put a program's text on huge pages map memory with no file over it, and copy it there.
 * Such memory looks like a JIT's. */
#ifndef PD_TIMELINE_MOVED_TEXT_H
#define PD_TIMELINE_MOVED_TEXT_H

#include "timeline/processes.h"

/* `recorded` is the map that `space` has at the address. Returns the map of the file whose text was
 * moved there, or else `recorded`. */
pd_map pd_map_of_moved_text(const pd_process_table *processes, const pd_address_space *space,
                            pd_map recorded, uint64_t address);

#endif
