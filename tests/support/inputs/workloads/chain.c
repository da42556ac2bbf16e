/* Spends its time in main, outer, middle and then leaf, which may be written with no call-frame
 * information. */
#ifdef BARE_LEAF
void leaf(void);
__asm__(".text; .type leaf, @function; leaf: push %rbp; mov %rsp, %rbp; mov $400000000, %ecx;"
        "1: dec %ecx; jnz 1b; pop %rbp; ret; .size leaf, . - leaf");
#else
__attribute__((noinline)) void leaf(void) {
    for (volatile int i = 0; i < 100000000; i++) continue;
}
#endif

/* The empty statements prevent tail calls. */
__attribute__((noinline)) void middle(void) {
    leaf();
    __asm__ volatile("");
}

__attribute__((noinline)) void outer(void) {
    middle();
    __asm__ volatile("");
}

int main(void) {
    outer();
    return 0;
}
