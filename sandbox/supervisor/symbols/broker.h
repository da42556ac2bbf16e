/* Finds the symbol files that a worker asks for, only where the user said to look. */
#ifndef SANDBOX_SUPERVISOR_SYMBOLS_BROKER_H
#define SANDBOX_SUPERVISOR_SYMBOLS_BROKER_H

#include "sandbox/protocol/protocol.h"
#include "sandbox/supervisor/request.h"
#include "sandbox/supervisor/symbols/machine.h"

/* A read-only descriptor of the candidate asked for, or -1. It is an ordinary file with the magic
 * of an ELF file, a compressed module, a jitdump or an APK, or a symbol map under a name that the
 * broker made up itself. */
PD_MUST_USE int broker_find(const sandbox_symbols *symbols, kallsyms_copy *kallsyms,
                            const pd_file_request *request, supervisor_reply *answer);

#endif
