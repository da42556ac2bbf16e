/* Charges the run's ledger, and reports the limit. common/ledger.h has the rule. */
#ifndef PD_BASE_EXPANSION_H
#define PD_BASE_EXPANSION_H

#include "base/context.h"

/* Counts bytes that were decompressed, and the compressed bytes that they came from. `arrived` is 0
 * for a layer inside another. Past the limit, it reports that and returns false. */
PD_MUST_USE bool pd_charge_expansion(pd_context *cx, uint64_t arrived, uint64_t expanded);

/* Takes over the account of the input's unpacking. */
PD_MUST_USE bool pd_charge_unpacked_input(pd_context *cx, pd_ledger unpacking);

/* The same for an archive of symbols. It never stops the run, since names are optional. */
void pd_charge_unpacked_symbols(pd_context *cx, pd_ledger unpacking);

/* A symbol file from the host earns once, however often it is opened. */
void pd_count_symbol_file(pd_context *cx, uint64_t size);

/* As pd_charge_expansion, for a decompressor whose input is a symbol file. */
PD_MUST_USE bool pd_charge_expanded(pd_context *cx, uint64_t expanded);

/* Whether pd_charge_expanded would allow that many bytes. */
bool pd_may_expand(const pd_context *cx, uint64_t expanded);

/* The options for a context that reads the input of `cx`, ahead of it or again. That reading gets
 * at least as far as `cx` may, and the bytes of an unpacked input earn nothing in it either. */
pd_options pd_options_for_rereading(const pd_context *cx);

#endif
