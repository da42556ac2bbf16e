#include "sandbox/child/confine.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/checked.h"
#include "common/sanitizer.h"
#include "sandbox/child/channel.h"
#include "sandbox/child/policy.h"
#include "sandbox/os/landlock.h"
#include "sandbox/os/limits.h"
#include "sandbox/os/privileges.h"

enum { STACK_SIZE = 8 << 20, PROGRAM_SIZE = 24 << 20 };

/* A sanitizer's reports go to standard error. */
enum { FIRST_UNWANTED = PD_SANITIZED ? STDERR_FILENO + 1 : WORKER_INPUT + 1 };

/* A Ctrl-C reaches us too, but it is the supervisor's to act on. */
static void reset_signals(void) {
    static const int ignored[] = {SIGINT, SIGQUIT, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < PD_COUNT_OF(ignored); i++) (void)signal(ignored[i], SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void close_other_descriptors(void) {
    if (PD_SANITIZED) close(STDOUT_FILENO);
    for (int fd = FIRST_UNWANTED; fd < WORKER_READABLE_COUNT; fd++) close(fd);
    closefrom(WORKER_CONTROL + 1);
}

static bool set_limits(const confinement *wanted) {
    uint64_t memory =
        PD_SANITIZED ? RLIM_INFINITY : pd_add_capped(wanted->max_heap, STACK_SIZE + PROGRAM_SIZE);
    return limit_resource(RLIMIT_AS, memory) && limit_processor_time(wanted->max_time_ms) &&
           limit_resource(RLIMIT_STACK, STACK_SIZE) && limit_resource(RLIMIT_CORE, 0) &&
           (PD_SANITIZED || limit_resource(RLIMIT_FSIZE, wanted->max_file_size)) &&
           limit_resource(RLIMIT_NOFILE, WORKER_READABLE_COUNT);
}

static bool take_steps(const confinement *wanted, setup_step *step) {
    (void)prctl(PR_SET_NAME, wanted->is_unpacker ? SANDBOX_UNPACKER_NAME : SANDBOX_WORKER_NAME, 0,
                0, 0);
    reset_signals();
    close_other_descriptors();
    *step = SETUP_LIMITS;
    if (!set_limits(wanted)) return false;
    *step = SETUP_PRIVILEGES;
    /* A change of user clears the death signal, so that is set second. */
    if (!privileges_drop(MAY_STAY_ROOT) || prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) != 0)
        return false;
    *step = SETUP_LANDLOCK;
    if (!landlock_restrict(NULL, 0, false)) return false;
    /* A thread started here inherits all of the above, some of which is set for one thread only. */
    bool has_second_thread = wanted->start_thread && wanted->start_thread();
    *step = SETUP_LIMITS;
    if (!limit_resource(RLIMIT_NPROC, 0)) return false;
    *step = SETUP_SECCOMP;
    return policy_install(wanted->is_unpacker, has_second_thread);
}

void confine(confinement wanted) {
    setup_step step;
    if (!take_steps(&wanted, &step)) {
        channel_send(&(worker_message){.kind = MESSAGE_SETUP_FAILED, .setup = {step, errno}});
        _exit(1);
    }
    /* If the supervisor died before the death signal was set, this fails and so ends the process.
     */
    channel_send(&(worker_message){.kind = MESSAGE_READY});
}
