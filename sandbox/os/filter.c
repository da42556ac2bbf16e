#include "sandbox/os/filter.h"

#include <errno.h>
#include <fcntl.h>

#include "common/sanitizer.h"

/* Like libseccomp, it returns 0 or a negative errno. */
static int add_table(scmp_filter_ctx filter, const filter_table *table) {
    int result = 0;
    for (size_t i = 0; i < table->count && result == 0; i++) {
        const filter_rule *rule = &table->rules[i];
        unsigned conditions = 0;
        while (conditions < PD_COUNT_OF(rule->conditions) && rule->conditions[conditions].op)
            conditions++;
        result =
            seccomp_rule_add_array(filter, table->action, rule->call, conditions, rule->conditions);
    }
    return result;
}

bool filter_can_kill_all_threads(void) {
    enum { API_WITH_KILL_PROCESS = 3 };
    return seccomp_api_get() >= API_WITH_KILL_PROCESS;
}

filter_table filter_answers_for_malloc(void) {
#if defined(__aarch64__) && !PD_SANITIZED
    static const filter_rule rules[] = {
        {SCMP_SYS(openat), {INT_ARGUMENT_IS(0, AT_FDCWD), INT_ARGUMENT_IS(2, O_RDONLY)}}};
    return (filter_table)FILTER_TABLE(SCMP_ACT_ERRNO(ENOENT), rules);
#else
    return (filter_table){0};
#endif
}

bool filter_install(const filter_table *tables, size_t count, uint32_t otherwise) {
    enum { API_WITH_SECCOMP_CALL = 2 }; /* Linux 3.17; older filters are untested */
    scmp_filter_ctx filter =
        seccomp_api_get() >= API_WITH_SECCOMP_CALL ? seccomp_init(otherwise) : NULL;
    int result = filter ? 0 : -ENOSYS;
    bool has_threads = otherwise == FILTER_KILL_ALL_THREADS;
    if (!result)
        result = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH,
                                  has_threads ? otherwise : FILTER_KILL);
    if (!result && has_threads) result = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
    if (!result) result = seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);
    for (size_t i = 0; i < count && !result; i++) result = add_table(filter, &tables[i]);
    if (!result) result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return result == 0;
}
