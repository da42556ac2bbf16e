#include "sandbox/perf/signals.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sandbox/os/files.h"
#include "sandbox/os/filter.h"

int signals_intercept(void) {
    const struct scmp_arg_cmp one_process = ARGUMENT_LACKS(0, SIGNALS_GROUP_BIT);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    bool is_loaded =
        filter &&
        !seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, SCMP_SYS(kill), 1, &one_process) &&
        !seccomp_load(filter);
    int listener = is_loaded ? seccomp_notify_fd(filter) : -1;
    seccomp_release(filter);
    return listener < 0 ? -1 : listener;
}

/* The descriptor is opened first, so the signal cannot reach a process that takes over the pid. */
static bool signal_member(pid_t group, pid_t target, int number) {
    int process = (int)syscall(SYS_pidfd_open, target, 0);
    bool sent = process >= 0 && getpgid(target) == group &&
                syscall(SYS_pidfd_send_signal, process, number, NULL, 0) == 0;
    file_close(&process);
    return sent;
}

void signals_serve(int listener, pid_t group) {
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) return;
    bool sent = signal_member(group, (pid_t)call.data.args[0], (int)call.data.args[1]);
    struct seccomp_notif_resp answer = {.id = call.id, .error = sent ? 0 : -EPERM};
    (void)ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer); /* the caller may have died */
}
