#include "sandbox/worker/policy.h"

#include <errno.h>
#include <malloc.h>
#include <sys/mman.h>

#include "common/sanitizer.h"
#include "sandbox/os/filter.h"
#include "sandbox/protocol/protocol.h"

#if PD_SANITIZED
#include "sandbox/worker/sanitizer_rules.h"
#endif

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
    /* Memory that is never executable, shared, at a fixed address or backed by a file. */
    {SCMP_SYS(mmap),       {ARGUMENT_IS(2, PROT_READ | PROT_WRITE),
                            ARGUMENT_IS(3, MAP_PRIVATE | MAP_ANONYMOUS)}},
    /* Large tables grow without a copy, and with fewer page faults. */
    {SCMP_SYS(mremap),     {ARGUMENT_IS(3, MREMAP_MAYMOVE)}},
    {SCMP_SYS(madvise),    {ARGUMENT_IS(2, MADV_HUGEPAGE)}},
    {SCMP_SYS(munmap),     {ANY_ARGUMENTS}},
    {SCMP_SYS(exit_group), {ANY_ARGUMENTS}},
};
/* clang-format on */

/* Newer versions of glibc make these two calls of their own accord, in malloc and in abort, and
 * manage without them. The filter answers them itself, so neither reaches the kernel. */
static const filter_rule unavailable[] = {{SCMP_SYS(getrandom), {ANY_ARGUMENTS}}};
static const filter_rule ignored[] = {{SCMP_SYS(rt_sigprocmask), {ANY_ARGUMENTS}}};

bool policy_install(void) {
    static const filter_table tables[] = {
        FILTER_TABLE(SCMP_ACT_ALLOW, allowed),
        FILTER_TABLE(SCMP_ACT_ERRNO(ENOSYS), unavailable),
        FILTER_TABLE(SCMP_ACT_ERRNO(0), ignored),
#if PD_SANITIZED
        FILTER_TABLE(SCMP_ACT_ALLOW, allowed_for_sanitizers),
        FILTER_TABLE(SCMP_ACT_ERRNO(EACCES), refused_to_sanitizers),
#endif
    };
#if PD_SANITIZED
    __sanitizer_set_report_fd((void *)2);
#endif
    /* libseccomp frees memory once the filter is in force, and that must not become a brk. */
    (void)mallopt(M_TRIM_THRESHOLD, -1);
    return filter_install(tables, PD_COUNT_OF(tables), FILTER_KILL);
}
