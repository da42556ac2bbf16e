#include "sandbox/worker/policy.h"

#include <sys/mman.h>

#include "sandbox/child/filter.h"
#include "sandbox/protocol/protocol.h"

/* clang-format off */
#define READABLE_FD ARGUMENT_BELOW(0, WORKER_READABLE_COUNT)

static const filter_rule allowed[] = {
    /* A recording that cannot seek. */
    {SCMP_SYS(read),       {ARGUMENT_IS(0, WORKER_INPUT)}},
    /* One that can, its parts, and symbol files. */
    {SCMP_SYS(pread64),    {READABLE_FD}},
    {SCMP_SYS(close),      {READABLE_FD}},
    /* Results, which the supervisor filters, and messages, which it checks. */
    {SCMP_SYS(write),      {ARGUMENT_IS(0, WORKER_OUTPUT)}},
    {SCMP_SYS(write),      {ARGUMENT_IS(0, WORKER_CONTROL)}},
    /* The supervisor's replies, which may bring a descriptor. */
    {SCMP_SYS(recvmsg),    {ARGUMENT_IS(0, WORKER_CONTROL), ARGUMENT_IS(2, 0)}},
    /* Memory that is never executable, shared, at a chosen address or backed by a file. */
    {SCMP_SYS(mmap),       {ARGUMENT_IS(0, 0), ARGUMENT_IS(2, PROT_READ | PROT_WRITE),
                            ARGUMENT_IS(3, MAP_PRIVATE | MAP_ANONYMOUS)}},
    /* Large tables grow without a copy, and with fewer page faults. */
    {SCMP_SYS(mremap),     {ARGUMENT_IS(3, MREMAP_MAYMOVE)}},
    {SCMP_SYS(madvise),    {ARGUMENT_IS(2, MADV_HUGEPAGE)}},
    {SCMP_SYS(munmap),     {ANY_ARGUMENTS}},
    {SCMP_SYS(exit_group), {ANY_ARGUMENTS}},
};
/* clang-format on */

bool policy_install(bool has_second_thread) {
    return child_filter_install((filter_table)FILTER_TABLE(SCMP_ACT_ALLOW, allowed),
                                (child_needs){.threads = has_second_thread});
}
