#include "service/policy.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "common/sanitizer.h"
#include "sandbox/os/filter.h"

/* clang-format off */
static const filter_rule rules[] = {
    /* Clients. MSG_FASTOPEN would make a connection. */
    ALLOW(accept4), ALLOW(recvfrom), ALLOW(setsockopt), ALLOW(shutdown), ALLOW(close),
    WITHOUT(sendto, 3, MSG_FASTOPEN), WITHOUT(sendmsg, 2, MSG_FASTOPEN),
    ONLY(fcntl, 1, F_DUPFD_CLOEXEC), ALLOW(dup3),
    /* The spawner, spool files and the log. Unlike a datagram pair, this pair reaches only itself. */
    ALLOW(recvmsg), ALLOW(pipe2),
    {SCMP_SYS(socketpair), {INT_ARGUMENT_IS(0, AF_UNIX),
                            INT_ARGUMENT_IS(1, SOCK_SEQPACKET | SOCK_CLOEXEC)}},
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
/* clang-format on */

bool policy_enter(void) {
    const filter_table tables[] = {FILTER_TABLE(SCMP_ACT_ALLOW, rules),
                                   filter_answers_for_malloc()};
    return filter_install(tables, PD_COUNT_OF(tables), FILTER_KILL);
}
