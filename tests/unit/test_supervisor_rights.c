/* Each act is tried in a child, on files in a temporary folder: first unconfined, where it has to
 * work, and then with the rights of a supervisor or of the spawner. */
#include "support/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/bundle_index.h"
#include "common/sanitizer.h"
#include "sandbox/supervisor/process/rights.h"
#include "service/policy.h"

static char folder[] = "/tmp/perfdecode-rights-XXXXXX";
static int symbols, elsewhere, results, open_file;

static int make_folder(const char *name) {
    assert_int_equal(mkdir(name, 0700), 0);
    int directory = open(name, O_PATH);
    assert_int_equal(close(openat(directory, "file", O_CREAT | O_WRONLY, 0600)), 0);
    return directory;
}

static int set_up(void **state) {
    (void)state;
    if (!mkdtemp(folder) || chdir(folder) != 0) return -1;
    symbols = make_folder("symbols");
    elsewhere = make_folder("elsewhere");
    results = make_folder("results");
    open_file = open("elsewhere/file", O_WRONLY);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    return unlink("symbols/file") || unlink("elsewhere/file") || unlink("results/file") ||
           rmdir("symbols") || rmdir("elsewhere") || rmdir("results") || rmdir(folder);
}

static bool read_symbols(void) {
    return openat(symbols, "file", O_RDONLY) >= 0;
}
static bool write_symbols(void) {
    return openat(symbols, "file", O_WRONLY) >= 0;
}
static bool read_elsewhere(void) {
    return openat(elsewhere, "file", O_RDONLY) >= 0;
}
static bool name_result(void) {
    return !linkat(results, "file", results, "new", 0) && !unlinkat(results, "new", 0);
}
static bool name_elsewhere(void) {
    return !linkat(elsewhere, "file", results, "../elsewhere/new", 0) &&
           !unlinkat(results, "../elsewhere/new", 0);
}
static bool make_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM, 0) >= 0;
}
static bool make_datagram_pair(void) {
    return socketpair(AF_UNIX, SOCK_DGRAM, 0, (int[2]){0}) == 0;
}
enum { MAX_UNPACKED = 1000 };
static bool grow_file(void) {
    return pwrite(open_file, "x", 1, MAX_UNPACKED + PD_MAX_INDEX + PD_TRAILER_SIZE) == 1;
}
static pid_t tester;
static bool signal_another(void) {
    return kill(tester, 0) == 0;
}
static bool start_process(void) {
    pid_t child = fork();
    if (child == 0) _exit(0);
    return child > 0;
}

static sandbox_request request;
static bool stay_free(void) {
    return true;
}
static bool become_supervisor(void) {
    return rights_give_up(&request, -1, &(pid_t){INT32_MAX}, 1);
}
static bool become_spawner(void) {
    return signal(SIGXFSZ, SIG_IGN) != SIG_ERR && spawner_policy_enter(MAX_UNPACKED);
}

static bool works(bool (*confine)(void), bool (*act)(void)) {
    tester = getpid();
    pid_t child = fork();
    if (child == 0) _exit(confine() ? act() : 2);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) < 2);
    return WEXITSTATUS(status);
}

#define assert_refused(confine, act) assert_true(works(stay_free, act) && !works(confine, act))

TEST(a_supervisor_with_one_file_to_decode_can_open_nothing) {
    request = (sandbox_request){.output_directory = -1};
    assert_refused(become_supervisor, read_symbols);
    assert_refused(become_supervisor, name_result);
    assert_refused(become_supervisor, make_socket);
    assert_refused(become_supervisor, signal_another);
    if (!PD_SANITIZED) assert_refused(become_supervisor, start_process);
}

static sandbox_request with_folders(void) {
    return (sandbox_request){.output_directory = results,
                             .symbols = {.directory_count = 1, .directories = {symbols}}};
}

TEST(it_keeps_what_its_options_need) {
    request = with_folders();
    assert_true(works(become_supervisor, read_symbols));
    assert_true(works(become_supervisor, name_result));
    assert_refused(become_supervisor, write_symbols);
}

TEST(landlock_holds_it_to_those_folders) {
    if (syscall(SYS_landlock_create_ruleset, NULL, 0, 1) < 1) skip();
    request = with_folders();
    assert_refused(become_supervisor, name_elsewhere);
    if (!PD_SANITIZED) assert_refused(become_supervisor, read_elsewhere);
}

TEST(the_spawner_starts_processes_but_has_no_network_and_writes_no_file_past_its_limit) {
    assert_true(works(become_spawner, start_process));
    assert_refused(become_spawner, make_socket);
    assert_refused(become_spawner, make_datagram_pair);
    assert_refused(become_spawner, grow_file);
}

AROUND_ALL_TESTS(set_up, tear_down)
