/* without_call NAME[,NAME...] PROGRAM [ARGUMENT...]: runs it with those calls giving ENOSYS. Under
 * the name "filters", installing a seccomp filter seems to succeed, and does nothing. Under
 * "kill-process", the kernel denies having any of the newer filter actions, as gVisor does. */
#include <errno.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

static int take_away(scmp_filter_ctx filter, const char *name) {
    if (strcmp(name, "filters") == 0) /* a call with no program only asks what the kernel can do */
        return seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), SCMP_SYS(seccomp), 1,
                                SCMP_A2(SCMP_CMP_NE, 0));
    if (strcmp(name, "kill-process") == 0)
        return seccomp_rule_add(filter, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(seccomp), 1,
                                SCMP_A0(SCMP_CMP_EQ, SECCOMP_GET_ACTION_AVAIL));
    return seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), seccomp_syscall_resolve_name(name), 0);
}

int main(int argc, char **argv) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (argc < 3 || !filter) return 125;
    for (const char *name = strtok(argv[1], ","); name; name = strtok(NULL, ","))
        if (take_away(filter, name) != 0) return 125;
    if (seccomp_load(filter) == 0) execv(argv[2], argv + 2);
    return 125;
}
