/* The registers of each processor, by the numbers of the kernel and of DWARF. */
#include "harness/symbols/call_frames.h"

const fuzz_processor fuzz_processors[] = {
    {EM_X86_64, 7, 6, 16, 16, 16, 0xff0fff, 0xf000},
    {EM_386, 4, 5, 8, 8, 8, 0xffff, 0},
    {EM_AARCH64, 31, 29, 32, FUZZ_LR, 30, 0x1ffffffff, UINT64_C(1) << 46}};

size_t fuzz_column_of(const fuzz_processor *p, size_t number) {
    /* The kernel's order is ax, bx, cx, dx, si, di, bp, sp, ip; r8 is its number 16. */
    static const uint8_t x86_64[] = {0, 3, 2, 1, 4, 5, 6, 7, 16};
    static const uint8_t x86_32[] = {0, 3, 1, 2, 6, 7, 5, 4, 8};
    if (p->machine == EM_AARCH64) return tw_least(number, FUZZ_COLUMNS);
    if (number < TW_COUNT(x86_64)) return (p->machine == EM_386 ? x86_32 : x86_64)[number];
    return p->machine == EM_X86_64 && number / 8 == 2 ? number - 8 : FUZZ_COLUMNS;
}

pd_registers fuzz_record_registers(const fuzz_elf *elf, const fuzz_processor *p, uint64_t mask,
                                   const uint64_t values[FUZZ_COLUMNS]) {
    tw_buffer *out = fuzz_elf_buffer(elf);
    uint64_t unused_half = elf->word == 4 ? UINT64_C(0xdead) << 32 : 0;
    for (size_t number = 0; number < 64; number++) {
        size_t column = fuzz_column_of(p, number);
        if (mask >> number & 1)
            tw_uint(out, 8, column < FUZZ_COLUMNS ? values[column] | unused_half : number);
    }
    return (pd_registers){
        .abi = elf->word / 4, .mask = mask, .values = {out->data, out->size / 8, out->big_endian}};
}
