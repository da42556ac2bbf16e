/* One forbidden act each. All are harmless, should the policy let them through. */
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/checked.h"
#include "sandbox/protocol/protocol.h"
#include "stand_in.h"

enum { RW = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS, STRAY = 40 };

const char *probe(const char *act) {
    static _Alignas(4096) char page[4096];
    long at = (long)page;
    const struct {
        const char *name;
        long call, arguments[6];
    } acts[] = {
        {"allowed", SYS_pread64, {WORKER_INPUT, at, 1, 0}},
        {"random", SYS_getrandom, {at, 8, 0}},
        {"block-signals", SYS_rt_sigprocmask, {SIG_BLOCK, at, 0, 8}},
        {"open", SYS_openat, {AT_FDCWD, (long)"/dev/null", O_RDONLY}},
        {"open-to-write", SYS_openat, {AT_FDCWD, (long)"/dev/null", O_WRONLY}},
        {"huge-pages", SYS_madvise, {at, 4096, MADV_HUGEPAGE}},
        {"socket", SYS_socket, {AF_UNIX, SOCK_STREAM, 0}},
        {"exec", SYS_execve, {(long)"/nonexistent", at, at}},
        {"fork", SYS_clone, {SIGCHLD}},
        {"ptrace", SYS_ptrace, {PTRACE_PEEKDATA, 0}},
        {"futex-requeue", SYS_futex, {at, FUTEX_CMP_REQUEUE_PI_PRIVATE, 1, 0, at + 8}},
        {"futex-shared", SYS_futex, {at, FUTEX_WAKE, 1}},
        {"kill", SYS_kill, {0, 0}},
        {"prctl", SYS_prctl, {PR_SET_PDEATHSIG, 0}},
        {"ioctl", SYS_ioctl, {WORKER_INPUT, FIONREAD, at}},
        {"map-executable", SYS_mmap, {0, 4096, RW | PROT_EXEC, ANONYMOUS, -1}},
        {"make-executable", SYS_mprotect, {at, 4096, PROT_READ | PROT_EXEC}},
        {"map-input", SYS_mmap, {0, 4096, RW, MAP_PRIVATE, WORKER_INPUT}},
        {"map-at-address", SYS_mmap, {1 << 30, 4096, RW, ANONYMOUS, -1}},
        {"map-shared", SYS_mmap, {0, 4096, RW, MAP_SHARED | MAP_ANONYMOUS, -1}},
        {"remap-fixed", SYS_mremap, {at, 0, 0, MREMAP_MAYMOVE | MREMAP_FIXED}},
        {"other-advice", SYS_madvise, {at, 4096, MADV_DONTNEED}},
        {"read-stray", SYS_read, {STRAY, at, 1}},
        {"pread-stray", SYS_pread64, {STRAY, at, 1}},
        {"write-stray", SYS_write, {STRAY, at, 1}},
        {"write-input", SYS_write, {WORKER_INPUT, at, 1}},
        {"pwrite-input", SYS_pwrite64, {WORKER_INPUT, at, 1}},
        {"pwrite-stray", SYS_pwrite64, {STRAY, at, 1}},
        {"write-stdout", SYS_write, {STDOUT_FILENO, at, 1}},
        {"close-control", SYS_close, {WORKER_CONTROL}},
        {"send-descriptor", SYS_sendmsg, {WORKER_CONTROL, at}},
#ifdef __x86_64__
        {"x32-call", SYS_write | 0x40000000, {WORKER_OUTPUT, at, 0}},
#endif
    };
    if (*act >= '0' && *act <= '9') {
        (void)syscall(strtol(act, NULL, 10), 0, 0, 0, 0, 0, 0);
        return "survived";
    }
#ifdef __x86_64__
    if (strcmp(act, "i386-call") == 0) {
        long call = SYS_munmap; /* allowed here; in the other ABI, this number is execve */
        __asm__ volatile("int $0x80" : "+a"(call) : "b"(0), "c"(0), "d"(0) : "memory");
        return "survived";
    }
#endif
    for (size_t i = 0; i < PD_COUNT_OF(acts); i++) {
        if (strcmp(act, acts[i].name) != 0) continue;
        const long *a = acts[i].arguments;
        return syscall(acts[i].call, a[0], a[1], a[2], a[3], a[4], a[5]) < 0 ? "refused"
                                                                             : "survived";
    }
    return "no such act";
}
