#include "sandbox/child/filter.h"

#include <errno.h>
#include <linux/futex.h>
#include <malloc.h>
#include <sys/mman.h>

#include "common/sanitizer.h"

#if PD_SANITIZED
#include "sandbox/child/sanitizer_rules.h"
#endif

/* Newer versions of glibc make these two calls of their own accord, in malloc and in abort, and
 * manage without them. The filter answers them itself, so neither reaches the kernel. */
static const filter_rule unavailable[] = {{SCMP_SYS(getrandom), {ANY_ARGUMENTS}}};
static const filter_rule ignored[] = {{SCMP_SYS(rt_sigprocmask), {ANY_ARGUMENTS}}};

/* An answer of 0 tells malloc that the break has not moved, so it uses mmap; and that its advice,
 * which newer versions give for each large block, has been taken. A sanitizer has its own malloc.
 */
static const filter_rule ignored_of_malloc[] = {{SCMP_SYS(brk), {ANY_ARGUMENTS}},
                                                ONLY(madvise, 2, MADV_HUGEPAGE)};

/* All that a mutex and a condition variable need. The kernel's other futex operations are far more
 * complex, and stay out of reach. */
static const filter_rule for_threads[] = {
    ONLY(futex, 1, FUTEX_WAIT_PRIVATE), ONLY(futex, 1, FUTEX_WAKE_PRIVATE),
    ONLY(futex, 1, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME)};

bool child_filter_install(filter_table allowed, child_needs needs) {
    bool answers_malloc = needs.malloc && !PD_SANITIZED;
    const filter_table tables[] = {
        allowed,
        {SCMP_ACT_ERRNO(0), ignored_of_malloc, answers_malloc ? PD_COUNT_OF(ignored_of_malloc) : 0},
        answers_malloc ? filter_answers_for_malloc() : (filter_table){0},
        {SCMP_ACT_ALLOW, for_threads, needs.threads ? PD_COUNT_OF(for_threads) : 0},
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
                          needs.threads ? FILTER_KILL_ALL_THREADS : FILTER_KILL);
}
