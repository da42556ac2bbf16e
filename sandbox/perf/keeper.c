#include "sandbox/perf/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/bytes.h"
#include "sandbox/os/files.h"
#include "sandbox/os/packet.h"
#include "sandbox/os/temp_file.h"
#include "sandbox/perf/signals.h"

/* The keeper's descriptors. The first three are for perf to inherit. */
enum { CHANNEL = STDERR_FILENO + 1, MESSAGES, DESCRIPTOR_COUNT };

static void report(keeper_report content) {
    PD_IGNORE(file_write_all(CHANNEL, pd_bytes_at(&content, sizeof content)));
}

static void report_failure(const char *step) {
    keeper_report failure = {.error = errno};
    (void)snprintf(failure.failed_step, sizeof failure.failed_step, "%s", step);
    report(failure);
}

static _Noreturn void become_perf(const perf_launch *launch, int folder) {
    for (int number = 1; number < NSIG; number++) (void)signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    bool is_placed = setpgid(0, 0) == 0 && fchdir(folder) == 0;
    report_failure(is_placed ? perf_execute_confined(launch) : "enter its folder");
    _exit(1);
}

/* Until perf ends or the channel closes. */
static void watch_perf(pid_t perf, int listener) {
    enum { CLOSED, ENDED, SIGNALS, COUNT };
    struct pollfd watched[COUNT] = {[CLOSED] = {CHANNEL, POLLIN, 0},
                                    [ENDED] = {(int)syscall(SYS_pidfd_open, perf, 0), POLLIN, 0},
                                    [SIGNALS] = {listener, POLLIN, 0}};
    if (watched[ENDED].fd < 0) report_failure("watch perf");
    while (watched[ENDED].fd >= 0 && !watched[CLOSED].revents && !watched[ENDED].revents)
        if (poll(watched, COUNT, -1) > 0 && watched[SIGNALS].revents) signals_serve(listener, perf);
}

/* perf is reaped only after the signal, so its group's number cannot have passed to another. */
static int end_group(pid_t perf) {
    int status = 0;
    (void)kill(-perf, SIGKILL);
    (void)waitpid(perf, &status, 0);
    while (wait(NULL) > 0) continue; /* the orphans, which have become the keeper's children */
    return status;
}

static void run_perf(perf_launch *launch, int folder) {
    int listener = signals_intercept();
    launch->kill_is_checked = listener >= 0;
    pid_t perf = prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0 ? fork() : -1;
    if (perf == 0) become_perf(launch, folder);
    if (perf < 0) {
        report_failure("start a process");
        return;
    }
    (void)setpgid(perf, perf); /* the child may not have got that far */
    watch_perf(perf, listener);
    report((keeper_report){.wait_status = end_group(perf)});
}

/* perf may run as another user, so its folder is open to all. The one around it keeps others out,
 * and perf never passes through that, since it starts inside and is given relative paths. */
static int make_inner_folder(const char *outer) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/perf", outer);
    umask(022);
    return mkdir(path, 0755) == 0 ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(const char *name) {
    enum { OPEN_LEVELS = 8 };
    if (nftw(name, remove_entry, OPEN_LEVELS, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
        dprintf(MESSAGES, "perfdecode: cannot remove the temporary folder %s: %s\n", name,
                strerror(errno));
}

static bool arrange_descriptors(int fds[DESCRIPTOR_COUNT]) {
    for (int i = 0; i < DESCRIPTOR_COUNT; i++)
        if ((fds[i] = fcntl(fds[i], F_DUPFD, DESCRIPTOR_COUNT)) < 0) return false;
    for (int i = 0; i < DESCRIPTOR_COUNT; i++)
        if (dup3(fds[i], i, i > STDERR_FILENO ? O_CLOEXEC : 0) < 0) return false;
    closefrom(DESCRIPTOR_COUNT);
    return true;
}

static _Noreturn void become_keeper(perf_launch launch, int channel, int output, int errors) {
    int fds[] = {open("/dev/null", O_RDONLY), output, errors, channel, STDERR_FILENO};
    /* Under another name, it is spared by whoever kills perfdecode by name. */
    (void)prctl(PR_SET_NAME, "perf-keeper", 0, 0, 0);
    if (setsid() < 0 || !arrange_descriptors(fds)) _exit(1);

    char outer[] = "perfdecode-XXXXXX";
    int temporary = temp_directory_open_default();
    bool is_made = temporary >= 0 && fchdir(temporary) == 0 && mkdtemp(outer);
    int folder = is_made ? make_inner_folder(outer) : -1, error = errno;
    socket_packet answer = {&error, sizeof error, .fd_count = folder >= 0, .fds = {folder}};
    if (packet_send(CHANNEL, &answer, 0) && read(CHANNEL, &launch.folder_size, 8) == 8)
        run_perf(&launch, folder);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    if (is_made) remove_folder(outer);
    _exit(0);
}

bool keeper_start(keeper *k, const perf_launch *launch, int output, int errors) {
    int ends[2], error = ECHILD;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return false;
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    *k = (keeper){.pid = fork(), .channel = ends[0], .folder = -1};
    if (k->pid == 0) become_keeper(*launch, ends[1], output, errors);
    sigprocmask(SIG_SETMASK, &before, NULL);
    file_close(&ends[1]);
    if (k->pid < 0) return false;

    socket_packet answer = {.bytes = &error, .size = sizeof error};
    if (packet_receive(k->channel, &answer, 0) && answer.fd_count) k->folder = answer.fds[0];
    errno = error;
    return k->folder >= 0;
}

bool keeper_launch_perf(const keeper *k, uint64_t folder_size) {
    return file_write_all(k->channel, pd_bytes_at(&folder_size, sizeof folder_size));
}

bool keeper_read_report(const keeper *k, keeper_report *report) {
    return read(k->channel, report, sizeof *report) == sizeof *report;
}

void keeper_dismiss(keeper *k) {
    if (k->pid <= 0) return;
    file_close(&k->channel);
    while (waitpid(k->pid, NULL, 0) < 0 && errno == EINTR) continue;
    k->pid = 0;
}
