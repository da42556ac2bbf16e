#include "symbols/dwarf/forms.h"

/* A layout below ADDRESS_SIZED is a number of bytes. */
enum {
    ADDRESS_SIZED = 17,
    OFFSET_SIZED,
    REFERENCE_SIZED, /* as an address in version 2, and as an offset since */
    ULEB,
    SLEB,
    INDEX_AND_ADDEND,
    STRING,
    BLOCK,
    BLOCK_1,
    BLOCK_2,
    BLOCK_4
};
enum { FORM_INDIRECT = 0x16, FORM_FLAG_PRESENT = 0x19 };

struct form {
    uint8_t kind, layout;
};

static const struct form standard_forms[] = {
    [0x01] = {PD_DWARF_ADDRESS, ADDRESS_SIZED},                 /* addr */
    [0x03] = {PD_DWARF_OPAQUE, BLOCK_2},                        /* block2 */
    [0x04] = {PD_DWARF_OPAQUE, BLOCK_4},                        /* block4 */
    [0x05] = {PD_DWARF_NUMBER, 2},                              /* data2 */
    [0x06] = {PD_DWARF_NUMBER, 4},                              /* data4 */
    [0x07] = {PD_DWARF_NUMBER, 8},                              /* data8 */
    [0x08] = {PD_DWARF_TEXT, STRING},                           /* string */
    [0x09] = {PD_DWARF_OPAQUE, BLOCK},                          /* block */
    [0x0a] = {PD_DWARF_OPAQUE, BLOCK_1},                        /* block1 */
    [0x0b] = {PD_DWARF_NUMBER, 1},                              /* data1 */
    [0x0c] = {PD_DWARF_NUMBER, 1},                              /* flag */
    [0x0d] = {PD_DWARF_NUMBER, SLEB},                           /* sdata */
    [0x0e] = {PD_DWARF_STRING_OFFSET, OFFSET_SIZED},            /* strp */
    [0x0f] = {PD_DWARF_NUMBER, ULEB},                           /* udata */
    [0x10] = {PD_DWARF_FILE_REFERENCE, REFERENCE_SIZED},        /* ref_addr */
    [0x11] = {PD_DWARF_UNIT_REFERENCE, 1},                      /* ref1 */
    [0x12] = {PD_DWARF_UNIT_REFERENCE, 2},                      /* ref2 */
    [0x13] = {PD_DWARF_UNIT_REFERENCE, 4},                      /* ref4 */
    [0x14] = {PD_DWARF_UNIT_REFERENCE, 8},                      /* ref8 */
    [0x15] = {PD_DWARF_UNIT_REFERENCE, ULEB},                   /* ref_udata */
    [0x17] = {PD_DWARF_NUMBER, OFFSET_SIZED},                   /* sec_offset */
    [0x18] = {PD_DWARF_OPAQUE, BLOCK},                          /* exprloc */
    [0x19] = {PD_DWARF_NUMBER, 0},                              /* flag_present */
    [0x1a] = {PD_DWARF_STRING_INDEX, ULEB},                     /* strx */
    [0x1b] = {PD_DWARF_ADDRESS_INDEX, ULEB},                    /* addrx */
    [0x1c] = {PD_DWARF_SUPPLEMENT_REFERENCE, 4},                /* ref_sup4 */
    [0x1d] = {PD_DWARF_SUPPLEMENT_STRING_OFFSET, OFFSET_SIZED}, /* strp_sup */
    [0x1e] = {PD_DWARF_OPAQUE, 16},                             /* data16 */
    [0x1f] = {PD_DWARF_LINE_STRING_OFFSET, OFFSET_SIZED},       /* line_strp */
    [0x20] = {PD_DWARF_OPAQUE, 8},                              /* ref_sig8 */
    [0x21] = {PD_DWARF_NUMBER, 0},                              /* implicit_const */
    [0x22] = {PD_DWARF_OPAQUE, ULEB},                           /* loclistx */
    [0x23] = {PD_DWARF_RANGES_INDEX, ULEB},                     /* rnglistx */
    [0x24] = {PD_DWARF_SUPPLEMENT_REFERENCE, 8},                /* ref_sup8 */
    [0x25] = {PD_DWARF_STRING_INDEX, 1},                        /* strx1 */
    [0x26] = {PD_DWARF_STRING_INDEX, 2},                        /* strx2 */
    [0x27] = {PD_DWARF_STRING_INDEX, 3},                        /* strx3 */
    [0x28] = {PD_DWARF_STRING_INDEX, 4},                        /* strx4 */
    [0x29] = {PD_DWARF_ADDRESS_INDEX, 1},                       /* addrx1 */
    [0x2a] = {PD_DWARF_ADDRESS_INDEX, 2},                       /* addrx2 */
    [0x2b] = {PD_DWARF_ADDRESS_INDEX, 3},                       /* addrx3 */
    [0x2c] = {PD_DWARF_ADDRESS_INDEX, 4},                       /* addrx4 */
};

static struct form extension(uint64_t form) {
    switch (form) {
    case 0x1f01: return standard_forms[0x1b]; /* GNU_addr_index */
    case 0x1f02: return standard_forms[0x1a]; /* GNU_str_index */
    case 0x1f20:
        return (struct form){PD_DWARF_SUPPLEMENT_REFERENCE, OFFSET_SIZED};       /* GNU_ref_alt */
    case 0x1f21: return standard_forms[0x1d];                                    /* GNU_strp_alt */
    case 0x2001: return (struct form){PD_DWARF_ADDRESS_INDEX, INDEX_AND_ADDEND}; /* LLVM's */
    default: return (struct form){PD_DWARF_ABSENT, 0};
    }
}

static inline struct form describe(uint64_t code, pd_dwarf_format format) {
    struct form form = code < PD_COUNT_OF(standard_forms) ? standard_forms[code] : extension(code);
    if (form.layout == REFERENCE_SIZED)
        form.layout = format.version == 2 ? ADDRESS_SIZED : OFFSET_SIZED;
    if (form.layout == ADDRESS_SIZED) form.layout = format.address_size;
    if (form.layout == OFFSET_SIZED) form.layout = format.offset_size;
    return form;
}

bool pd_form_size(uint64_t form, pd_dwarf_format format, size_t *size) {
    struct form described = describe(form, format);
    *size = described.layout;
    return described.kind != PD_DWARF_ABSENT && described.layout < ADDRESS_SIZED;
}

static uint64_t take_three_bytes(pd_cursor *c) {
    uint64_t first = pd_u8(c), rest = pd_u16(c);
    return c->big_endian ? first << 16 | rest : rest << 8 | first;
}

pd_dwarf_value pd_take_form(pd_cursor *c, uint64_t form, pd_dwarf_format format) {
    if (form == FORM_INDIRECT) form = pd_uleb128(c);
    struct form described = describe(form, format);
    pd_dwarf_value value = {.kind = described.kind};
    switch (described.layout) {
    case 0:
        if (described.kind == PD_DWARF_ABSENT) pd_fail(c);
        value.number = form == FORM_FLAG_PRESENT;
        break;
    case 3: value.number = take_three_bytes(c); break;
    case 16: pd_skip(c, 16); break;
    case ULEB: value.number = pd_short_uleb128(c); break;
    case SLEB: value.number = (uint64_t)pd_sleb128(c); break;
    case INDEX_AND_ADDEND:
        value.number = pd_uleb128(c);
        value.addend = pd_u32(c);
        break;
    case STRING: value.text = pd_take_string(c); break;
    case BLOCK: pd_skip(c, pd_short_uleb128(c)); break;
    case BLOCK_1: pd_skip(c, pd_u8(c)); break;
    case BLOCK_2: pd_skip(c, pd_u16(c)); break;
    case BLOCK_4: pd_skip(c, pd_u32(c)); break;
    default: value.number = pd_uint(c, described.layout);
    }
    return value;
}

pd_cursor pd_take_contribution(pd_cursor *c, pd_dwarf_format *format) {
    uint64_t length = pd_u32(c);
    format->offset_size = length == UINT32_MAX ? 8 : 4;
    return pd_take(c, length == UINT32_MAX ? pd_u64(c) : length);
}
