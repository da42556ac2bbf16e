/* What was wrong with the files that were found for a module, so that advice can be right. */
#ifndef PD_SYMBOLS_LOOKUP_FINDINGS_H
#define PD_SYMBOLS_LOOKUP_FINDINGS_H

#include "symbols/module.h"

/* Whether a file that it needs was cut short or is corrupt, and no sound copy was found. */
bool pd_module_is_damaged(const pd_symbols *symbols, const pd_module_symbols *module);

/* Such a file lacks the PLT stubs. */
bool pd_module_has_only_debug_file(const pd_module_symbols *module);

#endif
