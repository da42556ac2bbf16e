/* Builds and installs a seccomp filter from tables of rules. */
#ifndef SANDBOX_OS_FILTER_H
#define SANDBOX_OS_FILTER_H

#include <seccomp.h>
#include <stdbool.h>
#include <stddef.h>

#include "common/compiler.h"

typedef struct filter_rule {
    int call;
    struct scmp_arg_cmp conditions[3]; /* all must hold; an unused one is zeros */
} filter_rule;

/* clang-format off */
#define ANY_ARGUMENTS                {0}
#define ARGUMENT_IS(number, value)    {number, SCMP_CMP_EQ, value, 0}
#define ARGUMENT_BELOW(number, limit) {number, SCMP_CMP_LT, limit, 0}
#define ARGUMENT_LACKS(number, bits)  {number, SCMP_CMP_MASKED_EQ, bits, 0}
/* The upper half of the register that holds an int may be anything. */
#define INT_ARGUMENT_IS(number, value) {number, SCMP_CMP_MASKED_EQ, 0xffffffff, (uint32_t)(value)}

#define ALLOW(call)                   {SCMP_SYS(call), {ANY_ARGUMENTS}}
#define ONLY(call, argument, value)   {SCMP_SYS(call), {INT_ARGUMENT_IS(argument, value)}}
#define WITHOUT(call, argument, bits) {SCMP_SYS(call), {ARGUMENT_LACKS(argument, bits)}}

#define FILTER_TABLE(action, rules)   {action, rules, PD_COUNT_OF(rules)}
/* clang-format on */

/* What happens to a call that matches one of the rules, such as SCMP_ACT_ALLOW. */
typedef struct filter_table {
    uint32_t action;
    const filter_rule *rules;
    size_t count; /* 0 leaves the table out */
} filter_table;

/* In a process with one thread, this kills the process. gVisor has no action that does so directly.
 */
#define FILTER_KILL SCMP_ACT_KILL_THREAD

/* For a process with several. As the action `otherwise`, it also puts the filter on all of them. */
#define FILTER_KILL_ALL_THREADS SCMP_ACT_KILL_PROCESS

bool filter_can_kill_all_threads(void);

/* For a process that uses malloc under a filter that kills. On arm64, the malloc of glibc 2.43.0
 * opens a file in /sys to learn the kernel's mode for huge pages. Where that fails, it tries again
 * whenever it needs memory. The filter answers that there is no such file. */
filter_table filter_answers_for_malloc(void);

/* From here on, a call that matches no rule gets the action `otherwise`, and one that uses another
 * ABI kills the caller. Returns false and sets errno if the filter is not in force. */
PD_MUST_USE bool filter_install(const filter_table *tables, size_t count, uint32_t otherwise);

#endif
