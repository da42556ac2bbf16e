/* The members of a packed bundle, and what its sender is told. Each file that is added is listed
 * as a problem with the code `packed`. */
#ifndef PD_WRITERS_PACK_PACK_H
#define PD_WRITERS_PACK_PACK_H

#include "profile/builder.h"
#include "repair/scrub/scrubber.h"
#include "symbols/used_files.h"
#include "writers/format/tar.h"

enum { PD_COPY_STEP = PD_OR_TINY(32 << 10, 40) };

/* Adds the input byte for byte, as perf.data. It must be able to seek. */
void pd_pack_recording(pd_tar *tar, const pd_input *input, pd_wrapper wrapper);

/* What is needed to make the symbol files fit a scrubbed recording. */
typedef struct pd_pack_scrubbing {
    pd_scrubber *scrubber;
    pd_module_finder *modules; /* of the profile that found the files */
    pd_bytes home;             /* the sender's folder; may be empty */
} pd_pack_scrubbing;

/* Adds each file once, where a search in the bundle will find it again. `scrubbing` may be NULL. */
void pd_pack_symbol_files(pd_tar *tar, const pd_used_files *used,
                          const pd_pack_scrubbing *scrubbing);

/* Warns of each module whose frames will have no names, and of stacks that are missing or cut, with
 * what the sender can do about it. The builder's profile must have been collected. */
void pd_advise_sender(const pd_profile_builder *builder);

#endif
