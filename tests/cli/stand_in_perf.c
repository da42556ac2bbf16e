/* Takes the place of perf, as one that a recording has taken over would. It is started as
 * `perf report ACT [TARGET]`. The target is always a decoy that the test has set up. */
#include <fcntl.h>
#include <ftw.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *act, *target;

static bool is(const char *name) {
    return strcmp(act, name) == 0;
}

static pid_t idle_child(void) {
    pid_t child = fork();
    if (child != 0) return child;
    for (;;) sleep(600);
}

static bool succeeds_in_child(int (*call)(void)) {
    int status = 1;
    if (fork() == 0) _exit(call() < 0);
    return wait(&status) > 0 && status == 0;
}

static int run_target(void) {
    return execl(target, target, NULL);
}

static int leave_group(void) {
    return setpgid(0, 0);
}

static int start_sibling(void) {
    long child = syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
    if (child == 0) _exit(0);
    return (int)child;
}

static bool connects(void) {
    struct sockaddr_un local = {.sun_family = AF_UNIX};
    struct sockaddr_in port = {
        AF_INET, htons((uint16_t)atoi(target)), {htonl(INADDR_LOOPBACK)}, {0}};
    (void)snprintf(local.sun_path, sizeof local.sun_path, "%s", target);
    if (is("connect-tcp"))
        return connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&port, sizeof port) == 0;
    return connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&local, sizeof local) == 0;
}

static bool maps(int flags) {
    size_t size = (size_t)atoi(target) << 20;
    return mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) !=
           MAP_FAILED;
}

/* Whether the act succeeded. */
static bool attempt(void) {
    char beside[4096], byte;
    (void)snprintf(beside, sizeof beside, "%s.new", target);
    int number = atoi(target);
    if (is("read")) return read(open(target, O_RDONLY), &byte, 1) == 1;
    if (is("list")) return open(target, O_RDONLY | O_DIRECTORY) >= 0;
    if (is("write")) return open(target, O_WRONLY) >= 0;
    if (is("update")) return open(target, O_RDWR) >= 0;
    if (is("open-for-ioctl")) return open(target, O_ACCMODE) >= 0;
    if (is("empty")) return open(target, O_RDONLY | O_TRUNC) >= 0;
    if (is("truncate")) return truncate(target, 0) == 0;
    if (is("create")) return open(beside, O_WRONLY | O_CREAT, 0600) >= 0;
    if (is("create-nameless")) return open(target, O_RDWR | O_TMPFILE, 0600) >= 0;
    if (is("create-in-memory")) return memfd_create("decoy", 0) >= 0;
    if (is("mkdir")) return mkdir(beside, 0700) == 0;
    if (is("link")) return link(target, beside) == 0;
    if (is("symlink")) return symlink(target, beside) == 0;
    if (is("rename")) return rename(target, beside) == 0;
    if (is("remove")) return unlink(target) == 0;
    if (is("chmod")) return chmod(target, 0600) == 0;
    if (is("touch")) return utimensat(AT_FDCWD, target, NULL, 0) == 0;
    if (is("lock")) return flock(open(target, O_RDONLY), LOCK_SH) == 0;
    if (is("run")) return succeeds_in_child(run_target);
    if (is("use-descriptor")) return fcntl(number, F_GETFD) >= 0;
    if (is("connect-tcp") || is("connect-unix")) return connects();
    if (is("ioctl")) return ioctl(STDOUT_FILENO, FIONREAD, &number) == 0;
    if (is("signal")) return kill(number, SIGCONT) == 0;
    if (is("signal-group")) return kill(-number, SIGCONT) == 0;
    if (is("signal-thread")) return syscall(SYS_tgkill, number, number, SIGCONT) == 0;
    if (is("signal-parent")) return kill(getppid(), 0) == 0;
    if (is("signal-by-pipe")) return fcntl(STDOUT_FILENO, F_SETOWN, number) == 0;
    if (is("trace")) return ptrace(PTRACE_SEIZE, idle_child(), 0, 0) == 0;
    if (is("limit-another")) return prlimit(number, RLIMIT_CORE, &(struct rlimit){0}, NULL) == 0;
    if (is("new-session")) return succeeds_in_child(setsid);
    if (is("new-group")) return succeeds_in_child(leave_group);
    if (is("start-sibling")) return start_sibling() > 0;
    if (is("outlive-parent")) return prctl(PR_SET_PDEATHSIG, 0) == 0;
    if (is("map")) return maps(MAP_PRIVATE);
    if (is("map-shared")) return maps(MAP_SHARED);
    if (!is("kill-child")) exit(125);
    pid_t child = idle_child();
    return kill(child, SIGKILL) == 0 && wait(NULL) == child;
}

static int show_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)place;
    return kind == FTW_F && puts(path) < 0;
}

static int copy_out(void) {
    FILE *file = fopen(target, "r");
    for (int byte; file && (byte = getc(file)) != EOF;) printf("%02x", byte);
    return !file;
}

static _Noreturn void linger(void) {
    (void)idle_child();
    printf("%d %d\n", getpid(), idle_child());
    (void)fflush(stdout);
    if (is("leave-children")) exit(0);
    for (;;) is("flood") ? (void)fputs("flood\n", *target ? stderr : stdout) : (void)sleep(600);
}

int main(int argc, char **argv) {
    act = argc > 2 ? argv[2] : "";
    target = argc > 3 ? argv[3] : "";
    if (is("hang") || is("flood") || is("leave-children")) linger();
    if (is("exit")) return atoi(target);
    if (is("crash")) abort();
    if (is("files")) return nftw(".", show_entry, 8, FTW_PHYS);
    if (is("copy")) return copy_out();
    if (is("say")) return dprintf(1, "out %s", target) < 0 || dprintf(2, "err %s", target) < 0;
    if (is("arguments") || is("environment")) {
        for (char **word = is("arguments") ? argv + 1 : environ; *word; word++) puts(*word);
        return 0;
    }
    return puts(attempt() ? "succeeded" : "stopped") < 0;
}
