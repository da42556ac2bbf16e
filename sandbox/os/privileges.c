#include "sandbox/os/privileges.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static bool leave_root(root_rule rule, uint32_t capabilities) {
    if (getuid() != 0 && geteuid() != 0) return true;
    bool may_stay = rule == MAY_STAY_ROOT;
    /* Without CAP_KILL, our parent could not stop us once we are another user. */
    uint32_t needed = 1u << CAP_SETUID | 1u << CAP_SETGID | 1u << CAP_KILL;
    if (may_stay && (capabilities & needed) != needed) return true;
    return (setgroups(0, NULL) == 0 || (may_stay && errno == EPERM)) &&
           (setresgid(NOBODY, NOBODY, NOBODY) == 0 || (may_stay && errno == EINVAL)) &&
           (setresuid(NOBODY, NOBODY, NOBODY) == 0 || (may_stay && errno == EINVAL));
}

bool privileges_drop(root_rule rule) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    /* A change of user resets the dumpable flag, so that is set last. */
    return syscall(SYS_capget, &header, held) == 0 && leave_root(rule, held[0].effective) &&
           syscall(SYS_capset, &header, none) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0;
}
