#include "service/policy.h"

#include <fcntl.h>
#include <seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/socket.h>

typedef struct rule {
    int call;
    struct scmp_arg_cmp condition;
} rule;

/* clang-format off */
#define ALLOW(call)                   {SCMP_SYS(call), {0}}
#define ONLY(call, argument, value)   {SCMP_SYS(call), {argument, SCMP_CMP_MASKED_EQ, 0xffffffff, value}}
#define WITHOUT(call, argument, bits) {SCMP_SYS(call), {argument, SCMP_CMP_MASKED_EQ, bits, 0}}

static const rule rules[] = {
    /* Clients. MSG_FASTOPEN would make a connection. */
    ALLOW(accept4), ALLOW(recvfrom), ALLOW(setsockopt), ALLOW(shutdown), ALLOW(close),
    WITHOUT(sendto, 3, MSG_FASTOPEN), WITHOUT(sendmsg, 2, MSG_FASTOPEN),
    ONLY(fcntl, 1, F_DUPFD_CLOEXEC),
    /* The spawner, spool files and the log. Unlike a datagram pair, this pair reaches only itself. */
    ALLOW(recvmsg), ALLOW(pipe2), ONLY(socketpair, 1, SOCK_SEQPACKET | SOCK_CLOEXEC),
    ALLOW(read), ALLOW(write), ALLOW(pread64), ALLOW(pwrite64),
    /* Waiting. */
    ALLOW(epoll_ctl), ALLOW(epoll_wait), ALLOW(epoll_pwait), ALLOW(poll), ALLOW(ppoll),
    ALLOW(futex), ALLOW(restart_syscall), ALLOW(clock_gettime), ALLOW(gettimeofday), ALLOW(time),
    /* Memory, and request ids. Since 2.41, glibc's getrandom blocks signals while it sets up. */
    ALLOW(brk), WITHOUT(mmap, 2, PROT_EXEC), ALLOW(munmap), ALLOW(mremap), ALLOW(madvise),
    ALLOW(getrandom), ALLOW(rt_sigprocmask),
    /* Leaving, after the spawner has. */
    ALLOW(wait4), ALLOW(exit_group),
#ifdef PD_SANITIZED
    /* Only in test builds: the sanitizers' reports, and the search for leaks at exit. */
    ALLOW(getpid), ALLOW(gettid), ALLOW(getppid), ALLOW(ioctl), ALLOW(open), ALLOW(openat),
    ALLOW(readlink), ALLOW(fstat), ALLOW(newfstatat), ALLOW(lseek), ALLOW(getdents),
    ALLOW(getdents64), ALLOW(clone), ALLOW(ptrace), ALLOW(prctl), ALLOW(mprotect), ALLOW(exit),
    ALLOW(rt_sigaction), ALLOW(sigaltstack), ALLOW(sched_yield),
#endif
};
/* clang-format on */

/* The process has one thread, so killing that kills it. gVisor has no SCMP_ACT_KILL_PROCESS. */
bool policy_enter(void) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_THREAD);
    if (!filter) return false;
    bool fine = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_THREAD) == 0;
    for (size_t i = 0; fine && i < sizeof rules / sizeof *rules; i++) {
        const rule *each = &rules[i];
        fine = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, each->call,
                                      each->condition.op ? 1 : 0, &each->condition) == 0;
    }
    fine = fine && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return fine;
}
