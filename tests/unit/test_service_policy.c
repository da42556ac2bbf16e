/* Each act is tried in a child under the HTTP process's own policy. */
#include "support/unit.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/sanitizer.h"
#include "service/policy.h"

typedef enum act {
    MAKE_A_CHANNEL,
    MAKE_A_SOCKET,
    MAKE_A_DATAGRAM_PAIR,
    MAKE_A_NETWORK_PAIR,
    CONNECT,
    CONNECT_BY_SENDING,
    EXECUTE,
    SIGNAL,
    MAP_CODE,
    UNLINK,
    /* The sanitizers need these calls for themselves. */
    OPEN,
    FORK,
    ACT_COUNT
} act;

/* The filter judges a call before the kernel looks at its arguments, so these name nothing. */
static long attempt(act which) {
    int ends[2];
    char *const nothing[] = {"", NULL};
    switch (which) {
    case MAKE_A_CHANNEL: return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
    case MAKE_A_SOCKET: return socket(AF_INET, SOCK_STREAM, 0);
    case MAKE_A_DATAGRAM_PAIR: return socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
    case MAKE_A_NETWORK_PAIR: return socketpair(AF_TIPC, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
    case CONNECT: return connect(-1, NULL, 0);
    case CONNECT_BY_SENDING: return sendto(-1, "", 0, MSG_FASTOPEN, NULL, 0);
    case EXECUTE: return execv("", nothing);
    case SIGNAL: return kill(INT32_MAX, 0);
    case MAP_CODE: return (long)mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    case UNLINK: return unlink("");
    case OPEN: return open("", O_RDONLY);
    default: return fork();
    }
}

static int wait_status_of(act which) {
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
        _exit(!policy_enter() || attempt(which) < 0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

TEST(what_the_service_needs_is_allowed) {
    assert_int_equal(wait_status_of(MAKE_A_CHANNEL), 0);
}

TEST(the_rest_kills) {
#if PD_SANITIZED
    const act end = OPEN;
#else
    const act end = ACT_COUNT;
#endif
    for (act which = MAKE_A_SOCKET; which < end; which++) {
        int status = wait_status_of(which);
        if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGSYS) fail_msg("act %d lived", which);
    }
}
