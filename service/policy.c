#include "service/policy.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "common/bundle_index.h"
#include "common/sanitizer.h"
#include "sandbox/os/filter.h"

#define NEW_NAMESPACES                                                                             \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID |  \
     CLONE_NEWNET)

/* clang-format off */
#define UNIX_PAIR(type) {SCMP_SYS(socketpair), {INT_ARGUMENT_IS(0, AF_UNIX), \
                                                INT_ARGUMENT_IS(1, (type) | SOCK_CLOEXEC)}}

static const filter_rule for_http[] = {
    /* Clients. MSG_FASTOPEN would make a connection. */
    ALLOW(accept4), ALLOW(recvfrom), ALLOW(setsockopt), ALLOW(shutdown), ALLOW(close),
    WITHOUT(sendto, 3, MSG_FASTOPEN), WITHOUT(sendmsg, 2, MSG_FASTOPEN),
    ONLY(fcntl, 1, F_DUPFD_CLOEXEC), ALLOW(dup3),
    /* The spawner, spool files and the log. Unlike a datagram pair, this pair reaches only itself. */
    ALLOW(recvmsg), ALLOW(pipe2), UNIX_PAIR(SOCK_SEQPACKET),
    ALLOW(read), ALLOW(write), ALLOW(pread64), ALLOW(pwrite64),
    /* Waiting. */
    ALLOW(epoll_ctl), ALLOW(epoll_wait), ALLOW(epoll_pwait), ALLOW(poll), ALLOW(ppoll),
    ALLOW(futex), ALLOW(restart_syscall), ALLOW(clock_gettime), ALLOW(gettimeofday), ALLOW(time),
    /* Memory, and request ids. Since 2.41, glibc's getrandom blocks signals while it sets up. */
    ALLOW(brk), WITHOUT(mmap, 2, PROT_EXEC), ALLOW(munmap), ALLOW(mremap), ALLOW(madvise),
    ALLOW(getrandom), ALLOW(rt_sigprocmask),
    /* Leaving, after the spawner has. */
    ALLOW(wait4), ALLOW(exit_group),
#if PD_SANITIZED
    /* Only in test builds: the sanitizers' reports, and the search for leaks at exit. */
    ALLOW(getpid), ALLOW(gettid), ALLOW(getppid), ALLOW(ioctl), ALLOW(open), ALLOW(openat),
    ALLOW(readlink), ALLOW(fstat), ALLOW(newfstatat), ALLOW(lseek), ALLOW(getdents),
    ALLOW(getdents64), ALLOW(clone), ALLOW(ptrace), ALLOW(prctl), ALLOW(mprotect), ALLOW(exit),
    ALLOW(rt_sigaction), ALLOW(sigaltstack), ALLOW(sched_yield),
#endif
};

/* Children inherit a filter, so this one also has what supervisors and workers need until they
 * have installed their own. */
static const filter_rule for_spawner[] = {
    /* The spawner: its channel, spool files and children. */
    ALLOW(recvmsg), ALLOW(recvfrom),
    WITHOUT(sendmsg, 2, MSG_FASTOPEN), WITHOUT(sendto, 3, MSG_FASTOPEN),
    ALLOW(openat), ALLOW(unlinkat), ALLOW(memfd_create), ALLOW(getrandom), ALLOW(close),
    WITHOUT(clone, 0, NEW_NAMESPACES), ALLOW(wait4), ALLOW(exit_group),
    /* A supervisor: starting a worker, and serving it. */
    UNIX_PAIR(SOCK_STREAM), UNIX_PAIR(SOCK_SEQPACKET), ALLOW(setsockopt), ALLOW(fcntl),
    ALLOW(vfork), ALLOW(dup2), ALLOW(dup3), ONLY(execveat, 4, AT_EMPTY_PATH), ALLOW(kill),
    ALLOW(getpid),
    ALLOW(read), ALLOW(pread64), ALLOW(write), ALLOW(lseek), ALLOW(poll), ALLOW(ppoll),
    ALLOW(restart_syscall), ALLOW(clock_gettime), ALLOW(rt_sigaction), ALLOW(rt_sigprocmask),
    ALLOW(openat2), ALLOW(readlinkat), ALLOW(fstat), ALLOW(newfstatat), ALLOW(statx),
    ALLOW(fstatfs), ALLOW(pwrite64),
    /* Memory, and what libc does before a worker's main. */
    ALLOW(brk), ALLOW(mmap), ALLOW(mremap), ALLOW(munmap), ALLOW(mprotect), ALLOW(madvise),
    ALLOW(arch_prctl), ALLOW(set_tid_address), ALLOW(set_robust_list), ALLOW(uname), ALLOW(futex),
    ALLOW(readlink), ALLOW(rseq),
    /* Giving up rights. */
    ALLOW(close_range), ALLOW(getdents64), ONLY(prlimit64, 0, 0), ALLOW(getuid), ALLOW(geteuid),
    ALLOW(capget), ALLOW(capset), ALLOW(prctl), ALLOW(seccomp), ALLOW(landlock_create_ruleset),
    ALLOW(landlock_add_rule), ALLOW(landlock_restrict_self),
#if PD_SANITIZED
    /* Only in test builds: the sanitizers' start and their reports. */
    ALLOW(open), ALLOW(access), ALLOW(gettid), ALLOW(sigaltstack),
    ALLOW(sched_yield), ALLOW(getrlimit), ALLOW(setrlimit),
#endif
};
/* clang-format on */

bool policy_enter(void) {
    const filter_table tables[] = {FILTER_TABLE(SCMP_ACT_ALLOW, for_http),
                                   filter_answers_for_malloc()};
    return filter_install(tables, PD_COUNT_OF(tables), FILTER_KILL);
}

/* Other calls fail instead of killing, since each new libc tries new ones as a program starts, and
 * manages without them. Only an unpacker writes to a file: its members, and their index. */
bool spawner_policy_enter(uint64_t max_unpacked) {
    struct rlimit size;
    if (getrlimit(RLIMIT_FSIZE, &size) != 0) return false;
    size.rlim_cur = size.rlim_max =
        pd_min(size.rlim_max, pd_add_capped(max_unpacked, PD_MAX_INDEX + PD_TRAILER_SIZE));
    return setrlimit(RLIMIT_FSIZE, &size) == 0 &&
           filter_install(&(filter_table)FILTER_TABLE(SCMP_ACT_ALLOW, for_spawner), 1,
                          SCMP_ACT_ERRNO(ENOSYS));
}
