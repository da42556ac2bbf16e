/* Finds inlined functions and source lines in a module's DWARF, of versions 2 to 5. */
#ifndef PD_SYMBOLS_DWARF_DWARF_H
#define PD_SYMBOLS_DWARF_DWARF_H

#include "base/optional.h"
#include "symbols/elf/object.h"
#include "symbols/source_frame.h"

typedef struct pd_dwarf pd_dwarf;

/* NULL if the object has no debug information, or if there is no memory for it. If it has any, this
 * opens and enters `memory`, which owns the result and what is added to `functions` and to frames.
 * Without `wants_lines`, frames have no files and no lines. */
pd_dwarf *pd_dwarf_open(pd_object *object, pd_optional *memory, pd_source_functions *functions,
                        bool wants_lines);

/* Adds the frames at an address; none if nothing is known of it. */
void pd_dwarf_frames_at(pd_dwarf *dwarf, uint64_t address, pd_source_frames *frames);

#endif
