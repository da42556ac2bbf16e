#include "sandbox/unpacker/policy.h"

#include <sys/mman.h>

#include "sandbox/child/filter.h"
#include "sandbox/protocol/protocol.h"

/* clang-format off */
static const filter_rule allowed[] = {
    /* The archive; and the spool, in which an archive inside it has been stored. */
    {SCMP_SYS(pread64),    {ARGUMENT_IS(0, WORKER_INPUT)}},
    {SCMP_SYS(pread64),    {ARGUMENT_IS(0, WORKER_OUTPUT)}},
    {SCMP_SYS(pwrite64),   {ARGUMENT_IS(0, WORKER_OUTPUT)}},
    /* Messages, and the reply that tells it to start. */
    {SCMP_SYS(write),      {ARGUMENT_IS(0, WORKER_CONTROL)}},
    {SCMP_SYS(recvmsg),    {ARGUMENT_IS(0, WORKER_CONTROL), ARGUMENT_IS(2, 0)}},
    /* Memory, as for the worker. */
    {SCMP_SYS(mmap),       {ARGUMENT_IS(0, 0), ARGUMENT_IS(2, PROT_READ | PROT_WRITE),
                            ARGUMENT_IS(3, MAP_PRIVATE | MAP_ANONYMOUS)}},
    {SCMP_SYS(mremap),     {ARGUMENT_IS(3, MREMAP_MAYMOVE)}},
    {SCMP_SYS(munmap),     {ANY_ARGUMENTS}},
    {SCMP_SYS(exit_group), {ANY_ARGUMENTS}},
};
/* clang-format on */

bool unpacker_policy_install(void) {
    /* Unlike our own parsers, libarchive uses malloc. */
    return child_filter_install((filter_table)FILTER_TABLE(SCMP_ACT_ALLOW, allowed),
                                (child_needs){.malloc = true});
}
