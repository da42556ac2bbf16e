/* Part of policy.c: the further calls that a sanitizer makes to keep its books and to report. */
#ifndef SANDBOX_WORKER_SANITIZER_RULES_H
#define SANDBOX_WORKER_SANITIZER_RULES_H

#ifndef PD_SANITIZED
#error "a release build must not contain these rules"
#endif

/* Only a sanitizer's runtime has this, so a build that merely defines PD_SANITIZED cannot link. */
void __sanitizer_set_report_fd(void *fd);

static int add_sanitizer_rules(scmp_filter_ctx filter) {
    /* clang-format off */
    static const rule allowed[] = {
        {SCMP_SYS(mmap),           {{2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}}},
        {SCMP_SYS(mprotect),       {{2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}}},
        {SCMP_SYS(write),          {IS(0, 2)}},
        {SCMP_SYS(madvise),        {ANY_ARGUMENTS}},
        {SCMP_SYS(brk),            {ANY_ARGUMENTS}},
        {SCMP_SYS(futex),          {ANY_ARGUMENTS}},
        {SCMP_SYS(getpid),         {ANY_ARGUMENTS}},
        {SCMP_SYS(gettid),         {ANY_ARGUMENTS}},
        {SCMP_SYS(sched_yield),    {ANY_ARGUMENTS}},
        {SCMP_SYS(clock_gettime),  {ANY_ARGUMENTS}},
        {SCMP_SYS(sigaltstack),    {ANY_ARGUMENTS}},
    };
    /* A report does without these, and prints addresses instead of names. */
    static const rule refused[] = {
        {SCMP_SYS(open),           {ANY_ARGUMENTS}},
        {SCMP_SYS(openat),         {ANY_ARGUMENTS}},
        {SCMP_SYS(readlink),       {ANY_ARGUMENTS}},
        {SCMP_SYS(ioctl),          {ANY_ARGUMENTS}},
    };
    /* clang-format on */
    __sanitizer_set_report_fd((void *)2);
    int result = add_rules(filter, SCMP_ACT_ALLOW, allowed, PD_COUNT_OF(allowed));
    return result ? result
                  : add_rules(filter, SCMP_ACT_ERRNO(EACCES), refused, PD_COUNT_OF(refused));
}

#endif
