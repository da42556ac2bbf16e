#include <string.h>

#include "harness/input.h"
#include "harness/symbol_generator.h"
#include "mutator/limits.h"

bool fuzz_take_script(pd_bytes input, tw_choices *choices) {
    pd_bytes mark = TW_BYTES(FUZZ_SCRIPT_MARK);
    if (input.size < mark.size || memcmp(input.data, mark.data, mark.size) != 0) return false;
    *choices = fuzz_script(input.data + mark.size, input.size - mark.size);
    return true;
}

static void put_uleb128(tw_buffer *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7) tw_uint(out, 1, number | 0x80);
    tw_uint(out, 1, number);
}

static uint64_t any_register(tw_choices *choices) {
    static const uint8_t usual[] = {6, 7, 16, 29, 30, 31};
    return tw_one_in(choices, 4) ? fuzz_near_limit(choices, 257) : TW_ANY(choices, usual);
}

/* Pushes up to a little more than the stack holds, computes, and pads to about the most steps. */
static void put_expression(tw_choices *choices, tw_buffer *out) {
    enum { PICK = 0x15, LIT0 = 0x30, BREGX = 0x92, NOP = 0x96 };
    static const uint8_t operators[] = {0x06, 0x12, 0x13, 0x14, 0x16, 0x1a, 0x1c, 0x1e, 0x1f,
                                        0x20, 0x21, 0x22, 0x24, 0x25, 0x27, 0x29, 0x2d};
    tw_buffer code = {0};
    size_t depth = fuzz_near_limit(choices, 17), steps = tw_below(choices, 4);
    for (size_t i = 0; i < depth; i++) {
        if (tw_one_in(choices, 3)) {
            tw_uint(&code, 1, BREGX);
            put_uleb128(&code, any_register(choices));
            tw_uint(&code, 1, 8 * tw_below(choices, 8));
        } else {
            tw_uint(&code, 1, LIT0 + tw_below(choices, 32));
        }
    }
    if (tw_one_in(choices, 4)) TW_PUT(&code, "11", PICK, depth - 1 + tw_below(choices, 3));
    for (size_t i = 0; i < steps; i++) tw_uint(&code, 1, TW_ANY(choices, operators));
    size_t wanted = fuzz_near_limit(choices, 65);
    tw_fill(&code, NOP, wanted - tw_least(depth + steps, wanted));
    put_uleb128(out, code.size);
    tw_append(out, code.data, code.size);
    tw_release(&code);
}

static void put_instruction(tw_choices *choices, tw_buffer *out) {
    enum {
        REMEMBER_STATE = 0x0a,
        RESTORE_STATE,
        DEF_CFA_EXPRESSION = 0x0f,
        EXPRESSION,
        VAL_EXPRESSION = 0x16,
        ADVANCE_LOC = 0x40,
        OFFSET = 0x80
    };
    /* These take a register and a number. */
    static const uint8_t with_two_operands[] = {0x05, 0x09, 0x0c, 0x11, 0x12, 0x14, 0x15};
    switch (tw_below(choices, 8)) {
    case 0: tw_uint(out, 1, ADVANCE_LOC + tw_below(choices, 9)); break;
    case 1: tw_fill(out, REMEMBER_STATE, fuzz_near_limit(choices, 9)); break;
    case 2: tw_fill(out, RESTORE_STATE, fuzz_near_limit(choices, 9)); break;
    case 3:
        tw_uint(out, 1, DEF_CFA_EXPRESSION);
        put_expression(choices, out);
        break;
    case 4:
        tw_uint(out, 1, tw_one_in(choices, 2) ? EXPRESSION : VAL_EXPRESSION);
        put_uleb128(out, any_register(choices));
        put_expression(choices, out);
        break;
    case 5: /* a rule for every register up to one */
        for (size_t count = fuzz_near_limit(choices, 35); count--;)
            TW_PUT(out, "11", OFFSET + count, 1);
        break;
    default:
        tw_uint(out, 1, TW_ANY(choices, with_two_operands));
        put_uleb128(out, any_register(choices));
        put_uleb128(out, fuzz_near_limit(choices, 65));
    }
}

static void end_entry(tw_choices *choices, tw_buffer *out, size_t start, size_t most_instructions) {
    for (size_t count = tw_below(choices, most_instructions + 1); count--;)
        put_instruction(choices, out);
    tw_pad(out, start, 4);
    tw_set(out, start, 4, out->size - start - 4);
}

void fuzz_generate_call_frames(tw_choices *choices, tw_buffer *out, bool is_debug_frame,
                               uint64_t code, uint64_t size) {
    enum { UDATA4 = 3, MINUS_8 = 0x78, DEF_CFA = 0x0c, OFFSET_EXTENDED = 0x05 };
    size_t cie = out->size;
    TW_PUT(out, "441", 0, is_debug_frame ? UINT32_MAX : 0, 3);
    tw_append(out, "zR", 2);
    if (tw_one_in(choices, 4)) tw_fill(out, 'S', tw_below(choices, 8));
    TW_PUT(out, "111", 0, 1, MINUS_8);
    uint64_t return_column = any_register(choices);
    put_uleb128(out, return_column);
    TW_PUT(out, "111111", 1, UDATA4, DEF_CFA, tw_one_in(choices, 2) ? 7 : 31, 8, OFFSET_EXTENDED);
    put_uleb128(out, return_column);
    tw_uint(out, 1, 1);
    end_entry(choices, out, cie, 1);

    size_t count = 1 + tw_below(choices, 4);
    for (size_t i = 0; i < count; i++) {
        size_t start = out->size;
        TW_PUT(out, "44441", 0, is_debug_frame ? 0 : start + 4 - cie, code + size / count * i,
               size / count, 0);
        end_entry(choices, out, start, 6);
    }
}
