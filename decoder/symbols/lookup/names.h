/* The names that symbol files get on their way from the recorded machine to us. */
#ifndef PD_SYMBOLS_LOOKUP_NAMES_H
#define PD_SYMBOLS_LOOKUP_NAMES_H

#include <perfdecode/recording.h>

#include "base/vector.h"

/* The kernel adds this to the path of a file that was removed while it was mapped. */
#define PD_DELETED " (deleted)"

/* The folder in which `pack` keeps symbol files. */
#define PD_PACKED_FOLDER "perfdecode-symbols/"

/* What follows that folder in a member's name. Empty for a member that lies elsewhere. */
pd_bytes pd_packed_path(pd_bytes name);

/* The path without what tools add to it. "usr/bin/ls.debug" and perf's "usr/bin/ls/BUILD-ID/elf"
 * both give "usr/bin/ls". */
pd_bytes pd_original_path(pd_bytes path);

/* The build id in a path from perf's cache. Its size is 0 for any other path. */
pd_build_id pd_build_id_in_path(pd_bytes path);

/* One name for all that a file may be called. "[snd_pcm]" and "/lib/snd-pcm.ko.xz" both give
 * "snd_pcm.ko". It lasts until `buffer` changes. */
pd_bytes pd_short_name(pd_context *cx, pd_buffer *buffer, pd_bytes path);

/* How many components two paths share at their ends. */
size_t pd_shared_components(pd_bytes a, pd_bytes b);

#endif
