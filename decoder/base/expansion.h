/* The limit on decompression, which all wrappers, compressed records and ELF sections share. */
#ifndef PD_BASE_EXPANSION_H
#define PD_BASE_EXPANSION_H

#include "base/context.h"

/* Counts compressed bytes read and bytes decompressed. Past the limit, it reports that and returns
 * false. */
PD_MUST_USE bool pd_charge_expansion(pd_context *cx, uint64_t compressed, uint64_t expanded);

#endif
