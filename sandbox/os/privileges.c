#include "sandbox/os/privileges.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static bool leave_root(root_rule rule, uint64_t capabilities) {
    if (getuid() != 0 && geteuid() != 0) return true;
    bool may_stay = rule == MAY_STAY_ROOT;
    /* Without CAP_KILL, our parent could not stop us once we are another user. */
    uint32_t needed = 1u << CAP_SETUID | 1u << CAP_SETGID | 1u << CAP_KILL;
    if (may_stay && (capabilities & needed) != needed) return true;
    return (setgroups(0, NULL) == 0 || (may_stay && errno == EPERM)) &&
           (setresgid(NOBODY, NOBODY, NOBODY) == 0 || (may_stay && errno == EINVAL)) &&
           (setresuid(NOBODY, NOBODY, NOBODY) == 0 || (may_stay && errno == EINVAL));
}

static bool get_capabilities(uint64_t *effective) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    bool known = syscall(SYS_capget, &header, held) == 0;
    *effective = held[0].effective | (uint64_t)held[1].effective << 32;
    return known;
}

bool privileges_keep_only(uint64_t capabilities) {
    uint64_t held;
    if (!get_capabilities(&held)) return false;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    uint32_t low = (uint32_t)(held & capabilities), high = (uint32_t)((held & capabilities) >> 32);
    struct __user_cap_data_struct kept[_LINUX_CAPABILITY_U32S_3] = {
        {.effective = low, .permitted = low}, {.effective = high, .permitted = high}};
    return syscall(SYS_capset, &header, kept) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

bool privileges_drop(root_rule rule) {
    uint64_t held;
    /* A change of user resets the dumpable flag, so that is set last. */
    return get_capabilities(&held) && leave_root(rule, held) && privileges_keep_only(0) &&
           prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0;
}
