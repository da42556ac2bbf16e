/* The members of a packed bundle, and what its sender is told. Each file that is added is listed
 * as a problem with the code `packed`. */
#ifndef PD_WRITERS_PACK_PACK_H
#define PD_WRITERS_PACK_PACK_H

#include "profile/builder.h"
#include "symbols/used_files.h"
#include "writers/format/tar.h"

enum { PD_COPY_STEP = PD_OR_TINY(32 << 10, 40) };

/* Adds the input byte for byte, as perf.data. It must be able to seek. */
void pd_pack_recording(pd_tar *tar, const pd_input *input, pd_wrapper wrapper);

/* Adds each file once, where a search in the bundle will find it again. */
void pd_pack_symbol_files(pd_tar *tar, const pd_used_files *used);

/* Warns of each module whose frames will have no names, and of stacks that are missing or cut, with
 * what the sender can do about it. The builder's profile must have been collected. */
void pd_advise_sender(const pd_profile_builder *builder);

#endif
