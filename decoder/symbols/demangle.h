/* C++ and Rust names, through libiberty, in perf's form: without parameters or hashes. */
#ifndef PD_SYMBOLS_DEMANGLE_H
#define PD_SYMBOLS_DEMANGLE_H

#include "common/bytes.h"

enum { PD_MAX_DEMANGLED = PD_OR_TINY(16 << 10, 400) };

/* Returns the demangled name, which it writes to `buffer`. It returns `name` itself if that is not
 * mangled, is malformed, or would take too much work or more than `stack_size` bytes of stack. */
pd_bytes pd_demangle(pd_bytes name, uint64_t stack_size, char buffer[PD_MAX_DEMANGLED]);

#endif
