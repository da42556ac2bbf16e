/* How a scrubbed recording stores an unwound stack in a callchain.
 *
 * An unwound frame says more than one that the kernel walked. Its address lies within the call, so
 * it is no return address; it may be a guess; and the stack may end early. perf discards a
 * callchain with a marker that it does not know, so these facts are spelled with markers that perf
 * passes over, in an order that no kernel writes:
 *
 *     USER innermost HYPERVISOR USER caller caller USER guessed-caller caller USER
 *
 * The empty hypervisor part starts the unwound callers. After it, a USER marker says that the next
 * frame is a guess or, at the end, that the stack ends early. */
#ifndef PD_PROFILE_UNWOUND_CHAIN_H
#define PD_PROFILE_UNWOUND_CHAIN_H

#include <perfdecode/record.h>

#define PD_UNWOUND_PREFIX PD_CONTEXT_HYPERVISOR
#define PD_UNWOUND_MARK PD_CONTEXT_USER

#endif
