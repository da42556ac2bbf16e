#include "sandbox/os/landlock.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "sandbox/os/files.h"

/* The numbers are spelled out because the kernel may be newer than the headers. */
enum { ASK_VERSION = 1, RULE_PATH_BENEATH = 1, SCOPE_SOCKETS = 1, SCOPE_SIGNALS = 2 };

static bool add_grant(int ruleset, landlock_grant grant) {
    struct __attribute__((packed)) {
        uint64_t rights;
        int32_t directory;
    } rule = {grant.rights, grant.directory};
    return syscall(SYS_landlock_add_rule, ruleset, RULE_PATH_BENEATH, &rule, 0) == 0;
}

static long ask_version(void) {
    return syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION);
}

bool landlock_is_available(void) {
    return ask_version() >= 1;
}

bool landlock_restrict(const landlock_grant *grants, size_t count, bool may_signal) {
    long version = ask_version();
    if (version < 1) return true;
    unsigned file_rights = version >= 5 ? 16 : version >= 3 ? 15 : version >= 2 ? 14 : 13;
    unsigned scopes = may_signal ? SCOPE_SOCKETS : SCOPE_SOCKETS | SCOPE_SIGNALS;
    struct {
        uint64_t files, network, scopes;
    } governed = {(UINT64_C(1) << file_rights) - 1, version >= 4 ? 3 : 0,
                  version >= 6 ? scopes : 0};
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &governed, sizeof governed, 0);
    bool fine = ruleset >= 0;
    for (size_t i = 0; fine && i < count; i++) fine = add_grant(ruleset, grants[i]);
    fine = fine && syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
    file_close(&ruleset);
    return fine;
}
