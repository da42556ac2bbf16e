/* Writes the symbol files that hold run-time addresses anew, for a scrubbed recording. They are
 * written from what their parsers understood, so nothing else in them comes along. A symbol whose
 * address cannot be moved is left out. */
#ifndef PD_WRITERS_PACK_MOVED_SYMBOLS_H
#define PD_WRITERS_PACK_MOVED_SYMBOLS_H

#include "repair/scrub/scrubber.h"
#include "writers/format/tar.h"

/* Each adds one member. The first writes the kallsyms that `modules` were named from. */
void pd_add_moved_kallsyms(pd_tar *tar, pd_bytes name, pd_scrubber *scrubber,
                           pd_module_finder *modules);
void pd_add_moved_jit_map(pd_tar *tar, pd_bytes name, pd_scrubber *scrubber,
                          const pd_symbol_file *file, int32_t pid);

/* False, with nothing added, if the file is no jitdump. */
PD_MUST_USE bool pd_add_moved_jitdump(pd_tar *tar, pd_bytes name, pd_scrubber *scrubber,
                                      const pd_symbol_file *file, int32_t pid);

#endif
