/* Does nothing for a second and a half, so that its samples are as alike as samples can be. */
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static void leave(int number) {
    _exit(number != SIGVTALRM);
}

int main(void) {
    if (signal(SIGVTALRM, leave) == SIG_ERR) return 1;
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {1, 500000}}, NULL);
    for (;;) continue;
}
