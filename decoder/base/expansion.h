/* The limit on decompression, which all wrappers, compressed records and ELF sections share. */
#ifndef PD_BASE_EXPANSION_H
#define PD_BASE_EXPANSION_H

#include "base/context.h"

/* Accounts for decompression. False, with the limit reported, once there has been too much. */
PD_MUST_USE bool pd_charge_expansion(pd_context *cx, uint64_t compressed, uint64_t expanded);

#endif
