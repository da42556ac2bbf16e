#include "sandbox/worker/confine.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/checked.h"
#include "sandbox/worker/heap.h"
#include "sandbox/worker/policy.h"

enum { NOBODY = 65534, STACK_SIZE = 8 << 20, PROGRAM_SIZE = 24 << 20 };

#ifdef PD_SANITIZED
enum { SANITIZED = true, FIRST_UNWANTED = STDERR_FILENO + 1 };
#else
enum { SANITIZED = false, FIRST_UNWANTED = WORKER_INPUT + 1 };
#endif

/* A Ctrl-C reaches us too, but it is the supervisor's to act on. */
static void reset_signals(void) {
    static const int ignored[] = {SIGINT, SIGQUIT, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < PD_COUNT_OF(ignored); i++) (void)signal(ignored[i], SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void close_other_descriptors(void) {
    if (SANITIZED) close(STDOUT_FILENO);
    for (int fd = FIRST_UNWANTED; fd < WORKER_READABLE_COUNT; fd++) close(fd);
    closefrom(WORKER_CONTROL + 1);
}

/* Never above the hard limit that we were started with. */
static bool limit(int resource, uint64_t soft, uint64_t hard) {
    struct rlimit now;
    if (getrlimit((__rlimit_resource_t)resource, &now) != 0) return false;
    struct rlimit wanted = {(rlim_t)pd_min(soft, now.rlim_max), (rlim_t)pd_min(hard, now.rlim_max)};
    return setrlimit((__rlimit_resource_t)resource, &wanted) == 0;
}

static bool set_limits(const worker_job *order) {
    uint64_t memory = heap_address_space(order->job.options.limits.max_memory);
    memory = SANITIZED ? RLIM_INFINITY : pd_add_capped(memory, STACK_SIZE + PROGRAM_SIZE);
    /* The supervisor keeps the time. This ends a worker that spins while it is stopped. */
    uint64_t seconds = pd_min(2 * (order->max_time_ms / 1000) + 5, INT32_MAX);
    return limit(RLIMIT_AS, memory, memory) && limit(RLIMIT_CPU, seconds, seconds + 1) &&
           limit(RLIMIT_STACK, STACK_SIZE, STACK_SIZE) && limit(RLIMIT_CORE, 0, 0) &&
           (SANITIZED || limit(RLIMIT_FSIZE, 0, 0)) && limit(RLIMIT_NPROC, 0, 0) &&
           limit(RLIMIT_NOFILE, WORKER_READABLE_COUNT, WORKER_READABLE_COUNT);
}

/* Root with its capabilities taken away, as in a container, cannot become another user, nor kill
 * one; and a user namespace may have no other. The worker then stays uid 0, with no capability. */
static bool leave_root(uint32_t capabilities) {
    uint32_t needed = 1u << CAP_SETUID | 1u << CAP_SETGID | 1u << CAP_KILL;
    if (geteuid() != 0 || (capabilities & needed) != needed) return true;
    if (setgroups(0, NULL) != 0 && errno != EPERM) return false;
    if (setresgid(NOBODY, NOBODY, NOBODY) != 0 && errno != EINVAL) return false;
    return setresuid(NOBODY, NOBODY, NOBODY) == 0 || errno == EINVAL;
}

static bool drop_privileges(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    /* A change of user clears the last two settings, so they come after it. */
    return syscall(SYS_capget, &header, held) == 0 && leave_root(held[0].effective) &&
           syscall(SYS_capset, &header, none) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0 &&
           prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0;
}

/* A ruleset that governs all that this kernel's Landlock knows, and allows none of it. The numbers
 * are spelled out because the kernel may be newer than the headers. */
static bool deny_all_with_landlock(void) {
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

bool confine(const worker_job *order, setup_step *step) {
    (void)prctl(PR_SET_NAME, SANDBOX_WORKER_NAME, 0, 0, 0);
    reset_signals();
    close_other_descriptors();
    *step = SETUP_LIMITS;
    if (!set_limits(order)) return false;
    *step = SETUP_PRIVILEGES;
    if (!drop_privileges()) return false;
    *step = SETUP_LANDLOCK;
    if (!deny_all_with_landlock()) return false;
    *step = SETUP_SECCOMP;
    return policy_install();
}
