#include "sandbox/child/policy.h"

#include <errno.h>
#include <linux/futex.h>
#include <malloc.h>
#include <sys/mman.h>

#include "common/sanitizer.h"
#include "sandbox/protocol/protocol.h"

/* clang-format off */
static const filter_rule for_both[] = {
    /* Messages, which the supervisor checks, and its replies, which may bring a descriptor. */
    {SCMP_SYS(write),      {ARGUMENT_IS(0, WORKER_CONTROL)}},
    {SCMP_SYS(recvmsg),    {ARGUMENT_IS(0, WORKER_CONTROL), ARGUMENT_IS(2, 0)}},
    /* Memory that is never executable, shared, at a chosen address or backed by a file. */
    {SCMP_SYS(mmap),       {ARGUMENT_IS(0, 0), ARGUMENT_IS(2, PROT_READ | PROT_WRITE),
                            ARGUMENT_IS(3, MAP_PRIVATE | MAP_ANONYMOUS)}},
    /* Large tables grow without a copy. */
    {SCMP_SYS(mremap),     {ARGUMENT_IS(3, MREMAP_MAYMOVE)}},
    {SCMP_SYS(munmap),     {ANY_ARGUMENTS}},
    {SCMP_SYS(exit_group), {ANY_ARGUMENTS}},
};

static const filter_rule for_worker[] = {
    /* A recording that cannot seek. */
    {SCMP_SYS(read),       {ARGUMENT_IS(0, WORKER_INPUT)}},
    /* One that can, its parts, and symbol files. */
    {SCMP_SYS(pread64),    {ARGUMENT_BELOW(0, WORKER_READABLE_COUNT)}},
    {SCMP_SYS(close),      {ARGUMENT_BELOW(0, WORKER_READABLE_COUNT)}},
    /* Results, which the supervisor filters. */
    {SCMP_SYS(write),      {ARGUMENT_IS(0, WORKER_OUTPUT)}},
    /* Large tables have fewer page faults. */
    {SCMP_SYS(madvise),    {ARGUMENT_IS(2, MADV_HUGEPAGE)}},
};

static const filter_rule for_unpacker[] = {
    /* The archive; and the spool, in which an archive inside it has been stored. */
    {SCMP_SYS(pread64),    {ARGUMENT_IS(0, WORKER_INPUT)}},
    {SCMP_SYS(pread64),    {ARGUMENT_IS(0, WORKER_OUTPUT)}},
    {SCMP_SYS(pwrite64),   {ARGUMENT_IS(0, WORKER_OUTPUT)}},
};

#if PD_SANITIZED
/* Only in test builds: a sanitizer's bookkeeping and its reports. */
static const filter_rule allowed_for_sanitizers[] = {
    WITHOUT(mmap, 2, PROT_EXEC), WITHOUT(mprotect, 2, PROT_EXEC),
    {SCMP_SYS(write), {ARGUMENT_IS(0, 2)}}, ALLOW(madvise), ALLOW(brk), ALLOW(futex),
    ALLOW(getpid), ALLOW(gettid), ALLOW(sched_yield), ALLOW(clock_gettime), ALLOW(sigaltstack),
};

/* A report does without these, and prints addresses instead of names. */
static const filter_rule refused_to_sanitizers[] = {
    {SCMP_SYS(open),          {ANY_ARGUMENTS}},
    {SCMP_SYS(openat),        {ANY_ARGUMENTS}},
    {SCMP_SYS(readlink),      {ANY_ARGUMENTS}},
    {SCMP_SYS(ioctl),         {ANY_ARGUMENTS}},
};
#endif
/* clang-format on */

/* Newer versions of glibc make these two calls of their own accord, in malloc and in abort, and
 * manage without them. The filter answers them itself, so neither reaches the kernel. */
static const filter_rule unavailable[] = {{SCMP_SYS(getrandom), {ANY_ARGUMENTS}}};
static const filter_rule ignored[] = {{SCMP_SYS(rt_sigprocmask), {ANY_ARGUMENTS}}};

/* Unlike our own parsers, libarchive uses malloc. An answer of 0 tells malloc that the break has
 * not moved, so it uses mmap; and that its advice, which newer versions give for each large block,
 * has been taken. A sanitizer has its own malloc. */
static const filter_rule ignored_of_malloc[] = {{SCMP_SYS(brk), {ANY_ARGUMENTS}},
                                                ONLY(madvise, 2, MADV_HUGEPAGE)};

/* All that a mutex and a condition variable need. The kernel's other futex operations are far more
 * complex, and stay out of reach. */
static const filter_rule for_threads[] = {
    ONLY(futex, 1, FUTEX_WAIT_PRIVATE), ONLY(futex, 1, FUTEX_WAKE_PRIVATE),
    ONLY(futex, 1, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME)};

bool policy_install(bool is_unpacker, bool has_second_thread) {
    bool answers_malloc = is_unpacker && !PD_SANITIZED;
    const filter_table tables[] = {
        FILTER_TABLE(SCMP_ACT_ALLOW, for_both),
        {SCMP_ACT_ALLOW, for_worker, is_unpacker ? 0 : PD_COUNT_OF(for_worker)},
        {SCMP_ACT_ALLOW, for_unpacker, is_unpacker ? PD_COUNT_OF(for_unpacker) : 0},
        {SCMP_ACT_ERRNO(0), ignored_of_malloc, answers_malloc ? PD_COUNT_OF(ignored_of_malloc) : 0},
        answers_malloc ? filter_answers_for_malloc() : (filter_table){0},
        {SCMP_ACT_ALLOW, for_threads, has_second_thread ? PD_COUNT_OF(for_threads) : 0},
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
    return filter_install(tables, PD_COUNT_OF(tables),
                          has_second_thread ? FILTER_KILL_ALL_THREADS : FILTER_KILL);
}
