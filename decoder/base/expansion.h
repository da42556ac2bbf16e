/* The limit on decompression, which all wrappers, compressed records and ELF sections share. */
#ifndef PD_BASE_EXPANSION_H
#define PD_BASE_EXPANSION_H

#include "base/context.h"

/* Counts compressed bytes read and bytes decompressed. Past the limit, it reports that and returns
 * false. */
PD_MUST_USE bool pd_charge_expansion(pd_context *cx, uint64_t compressed, uint64_t expanded);

/* For a decompressor whose input is a symbol file, which has earned its allowance already. */
PD_MUST_USE bool pd_charge_expanded(pd_context *cx, uint64_t expanded);

/* The options for a context that reads again an input that `cx` has read to its end. That reading
 * earns nothing, and has room to decompress the same bytes twice over. */
pd_options pd_options_for_rereading(const pd_context *cx);

#endif
