#include "sandbox/worker/policy.h"

#include <errno.h>
#include <malloc.h>
#include <seccomp.h>
#include <sys/mman.h>

#include "common/checked.h"
#include "sandbox/protocol/protocol.h"

typedef struct rule {
    int call;
    struct scmp_arg_cmp pins[2]; /* all must hold; an unused one has no `op` */
} rule;

/* clang-format off */
#define IS(argument, value) {argument, SCMP_CMP_EQ, value, 0}
#define READABLE_FD         {0, SCMP_CMP_LT, WORKER_READABLE_COUNT, 0}
#define ANY_ARGUMENTS       {0}

/* Any other call, argument or ABI kills the calling thread. The worker has one thread and cannot
 * start another, so that kills the process. gVisor has no SCMP_ACT_KILL_PROCESS. */
static const rule worker_rules[] = {
    {SCMP_SYS(read),       {IS(0, WORKER_INPUT)}},    /* a recording that cannot seek */
    {SCMP_SYS(pread64),    {READABLE_FD}},            /* one that can; its parts; symbol files */
    {SCMP_SYS(close),      {READABLE_FD}},            /* giving those back */
    {SCMP_SYS(write),      {IS(0, WORKER_OUTPUT)}},   /* results, which the supervisor filters */
    {SCMP_SYS(write),      {IS(0, WORKER_CONTROL)}},  /* messages, which it checks */
    {SCMP_SYS(recvmsg),    {IS(0, WORKER_CONTROL), IS(2, 0)}}, /* its answers, with descriptors */
    {SCMP_SYS(mmap),       {IS(2, PROT_READ | PROT_WRITE),     /* memory: never executable, */
                            IS(3, MAP_PRIVATE | MAP_ANONYMOUS)}}, /* shared, fixed or a file's */
    {SCMP_SYS(mremap),     {IS(3, MREMAP_MAYMOVE)}},  /* growing a table without copying it */
    {SCMP_SYS(madvise),    {IS(2, MADV_HUGEPAGE)}},   /* fewer page faults in large tables */
    {SCMP_SYS(munmap),     {ANY_ARGUMENTS}},          /* freeing */
    {SCMP_SYS(exit_group), {ANY_ARGUMENTS}},          /* leaving */
};
/* clang-format on */

/* Newer versions of glibc make these two calls of their own accord, in malloc and in abort, and
 * manage without them. The filter answers them itself, so neither reaches the kernel. */
static int add_glibc_rules(scmp_filter_ctx filter) {
    int result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(getrandom), 0);
    return result ? result
                  : seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), SCMP_SYS(rt_sigprocmask), 0);
}

static int add_rules(scmp_filter_ctx filter, uint32_t action, const rule *rules, size_t count) {
    int result = 0;
    for (const rule *r = rules; r < rules + count && result == 0; r++) {
        unsigned pins = r->pins[1].op ? 2 : r->pins[0].op ? 1 : 0;
        result = seccomp_rule_add_array(filter, action, r->call, pins, r->pins);
    }
    return result;
}

#ifdef PD_SANITIZED
#include "sandbox/worker/sanitizer_rules.h"
#endif

/* libseccomp frees memory once the filter is in force, and that must not become a brk. */
static int load(scmp_filter_ctx filter) {
    (void)mallopt(M_TRIM_THRESHOLD, -1);
    return seccomp_load(filter);
}

bool policy_install(void) {
    enum { API_WITH_SECCOMP_CALL = 2 }; /* Linux 3.17; older filters are untested */
    scmp_filter_ctx filter =
        seccomp_api_get() >= API_WITH_SECCOMP_CALL ? seccomp_init(SCMP_ACT_KILL_THREAD) : NULL;
    int result = filter ? 0 : -ENOSYS;
    if (!result) result = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_THREAD);
    if (!result) result = seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);
    if (!result)
        result = add_rules(filter, SCMP_ACT_ALLOW, worker_rules, PD_COUNT_OF(worker_rules));
    if (!result) result = add_glibc_rules(filter);
#ifdef PD_SANITIZED
    if (!result) result = add_sanitizer_rules(filter);
#endif
    if (!result) result = load(filter);
    errno = -result;
    return result == 0;
}
