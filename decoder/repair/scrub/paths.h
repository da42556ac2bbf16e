/* Takes the names of people and projects out of paths.
 *
 * No rule can tell where a home folder is, or which word is a user's name. So only the system's own
 * folders keep their names. Every other folder gets a number, and "/home/ann/shop/server" becomes
 * "/home/dir1/server". Equal paths stay equal, and different ones stay different. */
#ifndef PD_REPAIR_SCRUB_PATHS_H
#define PD_REPAIR_SCRUB_PATHS_H

#include "base/interner.h"

/* All zeros but `cx` is ready for use. */
typedef struct pd_path_scrubber {
    pd_context *cx;
    pd_interner programs; /* the paths of files that hold code */
    /* What has been replaced by its number. */
    pd_interner directories, data_files, cgroups, addresses;
    pd_buffer result;
} pd_path_scrubber;

/* What these return lasts until the next call of any of them. */

/* For a mapped file. It keeps its own name only if it is one of `programs`, or the system's. */
pd_bytes pd_scrub_path(pd_path_scrubber *paths, pd_bytes path);

/* For the path of a source file. */
pd_bytes pd_scrub_source_path(pd_path_scrubber *paths, pd_bytes path);

/* For a name that may hold a path or an address, as JITs write them: "py::main:/home/ann/a.py", or
 * "Shop$$Lambda/0x00007f31c4001a20::run". */
pd_bytes pd_scrub_name(pd_path_scrubber *paths, pd_bytes name);

pd_bytes pd_scrub_cgroup(pd_path_scrubber *paths, pd_bytes path);

#endif
