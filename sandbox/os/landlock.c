#include "sandbox/os/landlock.h"

#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The numbers are spelled out because the kernel may be newer than the headers. */
bool landlock_deny_all(void) {
    enum { ASK_VERSION = 1 };
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION);
    if (version < 1) return true;
    unsigned file_rights = version >= 5 ? 16 : version >= 3 ? 15 : version >= 2 ? 14 : 13;
    struct {
        uint64_t files, network, scopes;
    } governed = {(UINT64_C(1) << file_rights) - 1, version >= 4 ? 3 : 0, version >= 6 ? 3 : 0};
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &governed, sizeof governed, 0);
    return ruleset >= 0 && syscall(SYS_landlock_restrict_self, ruleset, 0) == 0 &&
           close(ruleset) == 0;
}
