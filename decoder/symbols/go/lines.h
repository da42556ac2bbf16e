/* Lines and inlined functions from the tables of Go's runtime, for programs without DWARF. */
#ifndef PD_SYMBOLS_GO_LINES_H
#define PD_SYMBOLS_GO_LINES_H

#include "base/optional.h"
#include "symbols/elf/object.h"
#include "symbols/source_frame.h"

typedef struct pd_go_lines pd_go_lines;

/* NULL unless the object is a program from Go 1.16 or later. `memory` is used as by pd_dwarf_open.
 */
pd_go_lines *pd_go_lines_open(const pd_object *object, pd_optional *memory,
                              pd_source_functions *functions, bool wants_lines);

/* Adds the frames at an address; none if nothing is known of it. */
void pd_go_frames_at(pd_go_lines *go, uint64_t address, pd_source_frames *frames);

#endif
