/* Writes the C file that defines pd_syscall_tables, from libseccomp's knowledge. libseccomp itself
 * allocates with malloc for each name, which the decoder may not. */
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_CALLS = 1024 };

/* The first whose name starts that of the recording's machine is taken. */
static const struct machine {
    const char *name;
    uint32_t architecture;
    int first_call;
} machines[] = {{"x86_64", SCMP_ARCH_X86_64, 0},
                {"i386", SCMP_ARCH_X86, 0},
                {"i586", SCMP_ARCH_X86, 0},
                {"i686", SCMP_ARCH_X86, 0},
                {"aarch64", SCMP_ARCH_AARCH64, 0},
                {"arm64", SCMP_ARCH_AARCH64, 0},
                {"arm", SCMP_ARCH_ARM, 0},
                {"riscv64", SCMP_ARCH_RISCV64, 0},
                {"loongarch64", SCMP_ARCH_AARCH64, 0}, /* both have the kernel's generic numbers */
                {"ppc64", SCMP_ARCH_PPC64, 0},
                {"ppc", SCMP_ARCH_PPC, 0},
                {"s390x", SCMP_ARCH_S390X, 0},
                {"mips64", SCMP_ARCH_MIPS64, 5000},
                {"mips", SCMP_ARCH_MIPS, 4000}};

static void put_machine(FILE *file, const struct machine *machine) {
    (void)fprintf(file, "\n    \"%s %d", machine->name, machine->first_call);
    for (int call = 0, spaces = 1; call < MOST_CALLS; call++, spaces++) {
        char *name =
            seccomp_syscall_resolve_num_arch(machine->architecture, machine->first_call + call);
        if (!name) continue;
        (void)fprintf(file, "%*s%s", spaces, "", name);
        free(name);
        spaces = 0;
    }
    (void)fputs("\\n\"", file);
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "w") : NULL;
    if (!file) return EXIT_FAILURE;
    (void)fputs("const char pd_syscall_tables[] =", file);
    for (size_t i = 0; i < sizeof machines / sizeof *machines; i++) put_machine(file, &machines[i]);
    (void)fputs(";\n", file);
    int has_failed = ferror(file);
    return fclose(file) != 0 || has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
