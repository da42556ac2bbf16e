/* A program for bench/diff_accuracy.py, with six functions that stress different parts of a CPU.
 *
 *     several ROUNDS STEPS...
 *
 * In each round, the first function takes the first number of steps, and so on. */
#include <stdint.h>
#include <stdlib.h>

#define FUNCTION(name) __attribute__((noinline)) static uint64_t name(uint64_t x, long steps)

enum { WORDS = 1 << 15 };
static volatile uint32_t table[WORDS];

FUNCTION(multiply) {
    while (steps--) x = x * x + 12345;
    return x;
}

FUNCTION(divide) {
    for (steps /= 4; steps--;) x += UINT64_MAX / (x % 1000 + 3);
    return x;
}

FUNCTION(shift) {
    while (steps--) x ^= x << 13, x ^= x >> 7;
    return x;
}

FUNCTION(chase) {
    for (steps /= 2; steps--;) x = table[x % WORDS] + x * 5 + 1;
    return x;
}

FUNCTION(store) {
    while (steps--) table[(x += 4099) % WORDS] += 1;
    return x;
}

FUNCTION(branch) {
    for (steps /= 4; steps--;)
        if ((x = x * 6364136223846793005 + 1) >> 63) table[0] = 1;
    return x;
}

int main(int argc, char **argv) {
    static uint64_t (*const functions[])(uint64_t, long) = {multiply, divide, shift,
                                                            chase,    store,  branch};
    uint64_t x = 1;
    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0; rounds > 0; rounds--)
        for (int i = 0; i + 2 < argc && i < 6; i++)
            x = functions[i](x | 1, strtol(argv[i + 2], NULL, 10));
    return x == 0;
}
