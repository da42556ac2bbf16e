/* Android maps a library straight from its APK, a zip file in which it is stored uncompressed. */
#ifndef PD_SYMBOLS_ELF_APK_H
#define PD_SYMBOLS_ELF_APK_H

#include "base/vector.h"
#include "bundle/symbol_file.h"

typedef PD_VECTOR(pd_range) pd_ranges;

/* Where in the file such libraries may lie, rising by start. None unless it is a zip file. */
pd_ranges pd_apk_libraries(const pd_symbol_file *file, bool *is_cut);

#endif
