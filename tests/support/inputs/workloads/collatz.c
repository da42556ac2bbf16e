/* A few thousand branches, for single-stepping on x86-64. It needs no C library, whose start would
 * take far more steps than the program. */
static __attribute__((noinline)) unsigned halve(unsigned number) {
    return number / 2;
}

static __attribute__((noinline)) unsigned triple(unsigned number) {
    return 3 * number + 1;
}

static __attribute__((noinline)) unsigned count_steps(unsigned number) {
    unsigned steps = 0;
    for (; number != 1; steps++) number = number % 2 ? triple(number) : halve(number);
    return steps;
}

volatile unsigned last = 50, total;

void start(void) {
    for (unsigned number = 1; number < last; number++) total += count_steps(number);
    __asm__ volatile("syscall" : : "a"(60), "D"(0)); /* exit(0) */
}
