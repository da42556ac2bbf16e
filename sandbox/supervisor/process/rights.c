#include "sandbox/supervisor/process/rights.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/sanitizer.h"
#include "sandbox/os/files.h"
#include "sandbox/os/filter.h"
#include "sandbox/os/landlock.h"
#include "sandbox/os/privileges.h"

/* clang-format off */
static const filter_rule always[] = {
    /* The worker's sockets, the input, the output and messages. MSG_FASTOPEN would connect. */
    ALLOW(read), ALLOW(pread64), ALLOW(write), ALLOW(recvmsg), WITHOUT(sendmsg, 2, MSG_FASTOPEN),
    WITHOUT(sendto, 3, MSG_FASTOPEN), ALLOW(close), ALLOW(lseek), ALLOW(fstat), ALLOW(newfstatat),
    ALLOW(statx), ONLY(fcntl, 1, F_DUPFD_CLOEXEC), ONLY(fcntl, 1, F_GETFD),
    /* Progress is shown only in the terminal's foreground. */
    ONLY(ioctl, 1, TIOCGPGRP), ALLOW(getpgrp), ALLOW(getpgid),
    /* Waiting, and memory. */
    ALLOW(poll), ALLOW(ppoll), ALLOW(restart_syscall), ALLOW(clock_gettime), ALLOW(wait4),
    ALLOW(brk), WITHOUT(mmap, 2, PROT_EXEC), ALLOW(mremap), ALLOW(munmap), ALLOW(getrandom),
    /* Leaving, perhaps by the signal that asked for it. */
    ALLOW(rt_sigaction), ALLOW(rt_sigprocmask), ALLOW(rt_sigreturn), ALLOW(getpid), ALLOW(gettid),
    ALLOW(exit_group),
#if PD_SANITIZED
    /* Only in test builds: the sanitizers' reports, and the search for leaks at exit. */
    ALLOW(getppid), ALLOW(open), ALLOW(readlink), ALLOW(getdents), ALLOW(getdents64), ALLOW(clone),
    ALLOW(ptrace), ALLOW(prctl), ALLOW(mprotect), ALLOW(madvise), ALLOW(exit), ALLOW(futex),
    ALLOW(sigaltstack), ALLOW(sched_yield),
#endif
};

/* A filter cannot see openat2's flags. Landlock judges those. */
static const filter_rule for_opening_files[] = {
    WITHOUT(openat, 2, O_ACCMODE | O_CREAT | O_TRUNC), ALLOW(openat2), ALLOW(readlinkat),
    ALLOW(fstatfs), ALLOW(uname), ALLOW(memfd_create), ALLOW(getdents64),
};
/* clang-format on */

static bool install_filter(bool opens_files, int output_directory, const pid_t *children,
                           size_t count) {
    filter_rule for_signals[1 + RIGHTS_MAX_CHILDREN] = {ONLY(tgkill, 0, getpid())};
    size_t signal_rules = 1;
    for (size_t i = 0; i < count; i++)
        if (children[i] > 0) for_signals[signal_rules++] = (filter_rule)ONLY(kill, 0, children[i]);
    const filter_rule for_naming_output[] = {
        ONLY(linkat, 2, output_directory), ONLY(unlinkat, 0, output_directory),
        ONLY(renameat, 2, output_directory), ONLY(renameat2, 2, output_directory)};
    const filter_table tables[] = {
        FILTER_TABLE(SCMP_ACT_ALLOW, always),
        {SCMP_ACT_ALLOW, for_signals, signal_rules},
        {SCMP_ACT_ALLOW, for_opening_files, opens_files ? PD_COUNT_OF(for_opening_files) : 0},
        {SCMP_ACT_ALLOW, for_naming_output,
         output_directory >= 0 ? PD_COUNT_OF(for_naming_output) : 0}};
    /* Other calls fail instead of killing, so that a newer libc cannot cost the user a result. */
    return filter_install(tables, PD_COUNT_OF(tables), SCMP_ACT_ERRNO(ENOSYS));
}

static bool restrict_files(const sandbox_request *request, int input_directory) {
    landlock_grant grants[JOB_MAX_SYMBOL_DIRECTORIES + 3];
    size_t count = 0;
    for (unsigned i = 0; i < request->symbols.directory_count; i++)
        grants[count++] = (landlock_grant){request->symbols.directories[i], LANDLOCK_READ};
    int root = request->symbols.local || PD_SANITIZED ? open("/", O_PATH | O_CLOEXEC) : -1;
    if (root >= 0) grants[count++] = (landlock_grant){root, LANDLOCK_READ};
    if (input_directory >= 0) grants[count++] = (landlock_grant){input_directory, LANDLOCK_READ};
    if (request->output_directory >= 0)
        grants[count++] = (landlock_grant){request->output_directory, LANDLOCK_REPLACE_FILE};
    bool restricted = landlock_restrict(grants, count, true);
    file_close(&root);
    return restricted;
}

bool rights_give_up(const sandbox_request *request, int input_directory, const pid_t *children,
                    size_t count) {
    const sandbox_symbols *symbols = &request->symbols;
    bool opens_files =
        input_directory >= 0 || symbols->directory_count || symbols->file_count || symbols->local;
    /* Root's worker is another user, and so are the owners of the files that root was asked for. */
    uint64_t kept = 1u << CAP_KILL;
    if (opens_files) kept |= 1u << CAP_DAC_READ_SEARCH | 1u << CAP_DAC_OVERRIDE;
    if (request->output_directory >= 0) kept |= 1u << CAP_DAC_OVERRIDE | 1u << CAP_FOWNER;
    if (symbols->local) kept |= UINT64_C(1) << CAP_SYSLOG; /* to see addresses in /proc/kallsyms */
    return privileges_keep_only(kept) && restrict_files(request, input_directory) &&
           install_filter(opens_files, request->output_directory, children, count);
}

bool rights_keep_only_folder(int folder) {
    const filter_rule for_folder[] = {
        ONLY(mkdirat, 0, folder),
        ONLY(symlinkat, 1, folder),
        {SCMP_SYS(openat),
         {INT_ARGUMENT_IS(0, folder), {2, SCMP_CMP_MASKED_EQ, O_CREAT | O_EXCL, O_CREAT | O_EXCL}}},
        ONLY(tgkill, 0, getpid())};
    const filter_table tables[] = {
        FILTER_TABLE(SCMP_ACT_ALLOW, always),
        FILTER_TABLE(SCMP_ACT_ALLOW, for_folder),
        {SCMP_ACT_ALLOW, for_opening_files, PD_SANITIZED ? PD_COUNT_OF(for_opening_files) : 0}};
    landlock_grant grants[] = {{folder, LANDLOCK_MAKE | LANDLOCK_WRITE_FILE},
                               {PD_SANITIZED ? open("/", O_PATH | O_CLOEXEC) : -1, LANDLOCK_READ}};
    /* Landlock must allow signals, or it would hold back the one that ends our children with us. */
    return privileges_keep_only(0) && landlock_restrict(grants, PD_SANITIZED ? 2 : 1, true) &&
           filter_install(tables, PD_COUNT_OF(tables), SCMP_ACT_ERRNO(ENOSYS));
}
