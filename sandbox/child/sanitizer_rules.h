/* Part of filter.c: the further system calls that a sanitizer needs for its bookkeeping and its
 * reports. */
#ifndef SANDBOX_CHILD_SANITIZER_RULES_H
#define SANDBOX_CHILD_SANITIZER_RULES_H

#include "common/sanitizer.h"

#if !PD_SANITIZED
#error "a release build must not contain these rules"
#endif

/* clang-format off */
static const filter_rule allowed_for_sanitizers[] = {
    {SCMP_SYS(mmap),          {ARGUMENT_LACKS(2, PROT_EXEC)}},
    {SCMP_SYS(mprotect),      {ARGUMENT_LACKS(2, PROT_EXEC)}},
    {SCMP_SYS(write),         {ARGUMENT_IS(0, 2)}},
    {SCMP_SYS(madvise),       {ANY_ARGUMENTS}},
    {SCMP_SYS(brk),           {ANY_ARGUMENTS}},
    {SCMP_SYS(futex),         {ANY_ARGUMENTS}},
    {SCMP_SYS(getpid),        {ANY_ARGUMENTS}},
    {SCMP_SYS(gettid),        {ANY_ARGUMENTS}},
    {SCMP_SYS(sched_yield),   {ANY_ARGUMENTS}},
    {SCMP_SYS(clock_gettime), {ANY_ARGUMENTS}},
    {SCMP_SYS(sigaltstack),   {ANY_ARGUMENTS}},
};

/* A report does without these, and prints addresses instead of names. */
static const filter_rule refused_to_sanitizers[] = {
    {SCMP_SYS(open),          {ANY_ARGUMENTS}},
    {SCMP_SYS(openat),        {ANY_ARGUMENTS}},
    {SCMP_SYS(readlink),      {ANY_ARGUMENTS}},
    {SCMP_SYS(ioctl),         {ANY_ARGUMENTS}},
};
/* clang-format on */

#endif
