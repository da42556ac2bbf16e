/* without_call NAME[,NAME...] PROGRAM [ARGUMENT...]: runs it with those calls giving ENOSYS. */
#include <errno.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (argc < 3 || !filter) return 125;
    for (const char *name = strtok(argv[1], ","); name; name = strtok(NULL, ","))
        if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), seccomp_syscall_resolve_name(name), 0))
            return 125;
    if (seccomp_load(filter) == 0) execv(argv[2], argv + 2);
    return 125;
}
