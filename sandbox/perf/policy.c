#include "sandbox/perf/policy.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/checked.h"
#include "common/sanitizer.h"
#include "sandbox/os/files.h"
#include "sandbox/os/filter.h"
#include "sandbox/os/landlock.h"
#include "sandbox/os/limits.h"
#include "sandbox/os/privileges.h"
#include "sandbox/perf/signals.h"

/* clang-format off */
static const struct {
    const char *path;
    uint32_t rights;
} places[] = {
    {".", LANDLOCK_READ},
    /* perf's libraries; and sh, objdump and addr2line, which it starts. */
    {"/bin", LANDLOCK_RUN}, {"/lib", LANDLOCK_RUN}, {"/lib64", LANDLOCK_RUN},
    {"/usr/bin", LANDLOCK_RUN}, {"/usr/lib", LANDLOCK_RUN}, {"/usr/lib64", LANDLOCK_RUN},
    {"/usr/libexec", LANDLOCK_RUN}, {"/usr/local/lib", LANDLOCK_RUN},
    {"/usr/local/lib64", LANDLOCK_RUN}, {"/etc/ld.so.cache", LANDLOCK_READ_FILE},
    /* The tip at the end of a report, without which perf complains of its installation. */
    {"/usr/share/doc/linux-perf", LANDLOCK_READ}, {"/usr/share/doc/perf-tip", LANDLOCK_READ},
    /* Without these, kmem gives a wrong count and no error. */
    {"/sys/devices/system/cpu", LANDLOCK_READ}, {"/sys/devices/system/node", LANDLOCK_READ},
    {"/dev/null", LANDLOCK_READ_FILE | LANDLOCK_WRITE_FILE}};

enum {
    THREAD_OR_CHILD = CSIGNAL | CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_VFORK |
                      CLONE_THREAD | CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID |
                      CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID
};

/* Landlock judges an open by whether it reads or writes. So these rules leave out the access mode
 * that does neither, and O_RDONLY with O_TRUNC, which empties a file before Linux 6.2. */
#define OPEN_RULES(call, flags)                                                                    \
    WITHOUT(call, flags, O_ACCMODE | O_CREAT | O_TRUNC),                                           \
    {SCMP_SYS(call), {{flags, SCMP_CMP_MASKED_EQ, O_ACCMODE, O_WRONLY}}},                          \
    {SCMP_SYS(call), {{flags, SCMP_CMP_MASKED_EQ, O_ACCMODE, O_RDWR}}}

static const filter_rule allowed[] = {
    /* Finding and reading files. */
    OPEN_RULES(openat, 2), OPEN_RULES(open, 1), ALLOW(read), ALLOW(readv), ALLOW(pread64),
    ALLOW(lseek), ALLOW(getdents64), ALLOW(close), ALLOW(access), ALLOW(faccessat),
    ALLOW(faccessat2), ALLOW(stat), ALLOW(lstat), ALLOW(fstat), ALLOW(newfstatat), ALLOW(statx),
    ALLOW(statfs), ALLOW(fstatfs), ALLOW(readlink), ALLOW(readlinkat), ALLOW(getcwd),
    /* Its pipes. The other commands of fcntl lock files, or have signals sent. */
    ALLOW(write), ALLOW(writev), ALLOW(pipe), ALLOW(pipe2), ALLOW(dup), ALLOW(dup2), ALLOW(dup3),
    ALLOW(poll), ALLOW(ppoll), ALLOW(select), ALLOW(pselect6), ONLY(fcntl, 1, F_DUPFD),
    ONLY(fcntl, 1, F_DUPFD_CLOEXEC), ONLY(fcntl, 1, F_GETFD), ONLY(fcntl, 1, F_SETFD),
    ONLY(fcntl, 1, F_GETFL), ONLY(fcntl, 1, F_SETFL),
    /* Memory. */
    ALLOW(brk), ALLOW(mmap), ALLOW(mprotect), ALLOW(mremap), ALLOW(munmap), ALLOW(madvise),
    /* Threads and programs. None can leave perf's process group, so one signal ends them all. */
    WITHOUT(clone, 0, ~(uint32_t)THREAD_OR_CHILD), ALLOW(fork), ALLOW(vfork), ALLOW(execve),
    ALLOW(wait4), ALLOW(waitid), ALLOW(exit), ALLOW(exit_group), ALLOW(arch_prctl), ALLOW(futex),
    ALLOW(rseq), ALLOW(set_robust_list), ALLOW(set_tid_address), ALLOW(sched_yield),
    ALLOW(rt_sigaction), ALLOW(rt_sigprocmask), ALLOW(rt_sigreturn), ALLOW(sigaltstack),
    ALLOW(restart_syscall), ALLOW(nanosleep), ALLOW(clock_nanosleep),
    /* Questions. */
    ALLOW(getpid), ALLOW(gettid), ALLOW(getppid), ALLOW(getpgrp), ALLOW(getuid), ALLOW(geteuid),
    ALLOW(getgid), ALLOW(getegid), ALLOW(uname), ALLOW(sysinfo), ALLOW(getrandom),
    ALLOW(getrusage), ALLOW(clock_gettime), ALLOW(gettimeofday), ONLY(sched_getaffinity, 0, 0),
    ALLOW(getrlimit), {SCMP_SYS(prlimit64), {INT_ARGUMENT_IS(0, 0), ARGUMENT_IS(2, 0)}},
};

static const filter_rule no_terminal[] = {ALLOW(ioctl)};
static const filter_rule checked_kill[] = {WITHOUT(kill, 0, SIGNALS_GROUP_BIT)};
/* clang-format on */

/* Other calls fail instead of killing, because perf tries things that it can do without. */
static bool install_filter(bool kill_is_checked) {
    const filter_rule abort_itself[] = {ONLY(tgkill, 0, getpid())};
    const filter_table tables[] = {FILTER_TABLE(SCMP_ACT_ALLOW, allowed),
                                   FILTER_TABLE(SCMP_ACT_ALLOW, abort_itself),
                                   FILTER_TABLE(SCMP_ACT_ERRNO(ENOTTY), no_terminal),
                                   {SCMP_ACT_ALLOW, checked_kill, kill_is_checked}};
    return filter_install(tables, PD_COUNT_OF(tables), SCMP_ACT_ERRNO(ENOSYS));
}

/* Systems differ in which of the places they have. */
static size_t grant(landlock_grant *into, const char *path, uint32_t rights) {
    *into = (landlock_grant){open(path, O_PATH | O_CLOEXEC), rights};
    return into->directory >= 0;
}

static bool restrict_files(const perf_program *program) {
    landlock_grant grants[PD_COUNT_OF(places) + 2];
    size_t count = grant(grants, program->path, LANDLOCK_RUN_FILE);
    count += grant(&grants[count], program->libraries, LANDLOCK_RUN);
    for (size_t i = 0; i < PD_COUNT_OF(places); i++)
        count += grant(&grants[count], places[i].path, places[i].rights);
    return landlock_is_available() && landlock_restrict(grants, count, false);
}

/* The kernel counts all of a user's threads against this limit. The machine has at least as many.
 */
static bool limit_processes(void) {
    enum { MORE_THREADS = 1024 };
    int64_t threads = file_number_after("/proc/loadavg", "/");
    return threads < 0 || limit_resource(RLIMIT_NPROC, (uint64_t)threads + MORE_THREADS);
}

/* perf maps its libraries and whole files, so --max-memory is the limit on what it can write to.
 * That limit does not see shared mappings, so the address space has a looser one. */
static bool limit_memory(const perf_launch *launch) {
    enum { PROGRAM_DATA = 64 << 20, PROGRAM_SPACE = 1 << 30, MAPPINGS_OF_A_FILE = 4 };
    uint64_t data = pd_add_capped(launch->settings->job.options.limits.max_memory, PROGRAM_DATA);
    uint64_t files = pd_multiply_capped(launch->folder_size, MAPPINGS_OF_A_FILE);
    return limit_resource(RLIMIT_DATA, data) &&
           limit_resource(RLIMIT_AS, pd_add_capped(pd_add_capped(data, files), PROGRAM_SPACE));
}

static bool set_limits(const perf_launch *launch) {
    return limit_resource(RLIMIT_FSIZE, 0) && limit_resource(RLIMIT_CORE, 0) &&
           limit_processor_time(launch->settings->max_time_ms) && limit_processes() &&
           (PD_SANITIZED || limit_memory(launch));
}

/* A change of user clears the death signal, so that is set second. */
static bool drop_privileges(const perf_program *program) {
    pid_t keeper = getppid();
    return (program->is_public ? privileges_drop(MAY_STAY_ROOT) : privileges_keep_only(0)) &&
           prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0 && getppid() == keeper;
}

const char *perf_execute_confined(const perf_launch *launch) {
    /* perf looks for its cache of files by build id in $HOME/.debug. */
    char *environment[] = {"HOME=.",
                           "PATH=/usr/bin:/bin",
                           "PERF_CONFIG_NOSYSTEM=1",
                           "LC_ALL=C",
                           "PERF_PAGER=cat",
                           "PERF_CONFIG_NOGLOBAL=1",
                           "TZ=UTC0",
                           NULL};
    if (!set_limits(launch)) return "set resource limits";
    if (!drop_privileges(&launch->program)) return "drop privileges";
    if (!restrict_files(&launch->program)) return "apply the Landlock ruleset";
    if (!install_filter(launch->kill_is_checked)) return "install the seccomp filter";
    execve(launch->program.path, launch->arguments, environment);
    return "execute perf";
}
