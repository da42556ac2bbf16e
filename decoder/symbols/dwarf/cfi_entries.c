/* Finds the FDE for an address. We build our own index: .debug_frame has none, and .eh_frame_hdr
 * would be one more input to check. */
#include "symbols/by_start.h"
#include "symbols/dwarf/cfi.h"

/* DW_EH_PE: the low half gives the format, the high half what the value is relative to. */
enum { ABSOLUTE = 0, ULEB128 = 1, SIGNED = 8, FORMAT = 0x0f, PC_RELATIVE = 0x10 };
enum { LONGEST_AUGMENTATION = 8 };

struct entry {
    bool is_cie;
    uint64_t cie_offset;
    pd_cursor body;
};

static uint64_t offset_of(const pd_cfi *cfi, const pd_cursor *c) {
    return (uint64_t)(c->at - cfi->section.at);
}

static uint64_t take_encoded(const pd_cfi *cfi, pd_cursor *c, unsigned format) {
    if (format == ULEB128) return pd_uleb128(c);
    if (format == (SIGNED | ULEB128)) return (uint64_t)pd_sleb128(c);
    size_t width = format == ABSOLUTE ? cfi->word : (size_t)1 << (format & 7) >> 1;
    return format & SIGNED ? (uint64_t)pd_sint(c, width) : pd_uint(c, width);
}

uint64_t pd_cfi_take_pointer(const pd_cfi *cfi, pd_cursor *c, uint8_t encoding) {
    uint64_t base = encoding & PC_RELATIVE ? cfi->address + offset_of(cfi, c) : 0;
    if (encoding & ~(FORMAT | PC_RELATIVE)) pd_fail(c);
    return base + take_encoded(cfi, c, encoding & FORMAT);
}

static struct entry take_entry(const pd_cfi *cfi, pd_cursor *c) {
    uint64_t length = pd_u32(c);
    bool is_long = length == UINT32_MAX;
    struct entry entry = {.body = pd_take(c, is_long ? pd_u64(c) : length)};
    uint64_t here = offset_of(cfi, &entry.body);
    uint64_t id = pd_uint(&entry.body, is_long && cfi->is_debug_frame ? 8 : 4);
    entry.is_cie = id == (!cfi->is_debug_frame ? 0 : is_long ? UINT64_MAX : UINT32_MAX);
    entry.cie_offset = cfi->is_debug_frame ? id : here - id;
    return entry;
}

/* False for a letter that is not known, since it could change the meaning of anything. */
static bool parse_augmentation(const pd_cfi *cfi, pd_cursor letters, pd_cursor *body, pd_cie *cie) {
    cie->has_augmentation_data = pd_accept(&letters, "z");
    pd_cursor data = pd_take(body, cie->has_augmentation_data ? pd_uleb128(body) : 0);
    while (letters.left) {
        switch (pd_u8(&letters)) {
        case 'R': cie->pointer_encoding = pd_u8(&data); break;
        case 'S': cie->is_signal_frame = true; break;
        case 'L': pd_skip(&data, 1); break;
        case 'P': (void)take_encoded(cfi, &data, pd_u8(&data) & FORMAT); break;
        case 'B': /* aarch64: signed with the B key */
        case 'G': /* aarch64: tagged stack */ break;
        default: return false;
        }
    }
    return !data.failed;
}

static bool parse_cie(const pd_cfi *cfi, uint64_t offset, pd_cie *cie) {
    pd_cursor c = pd_after(cfi->section, offset);
    struct entry entry = take_entry(cfi, &c);
    pd_cursor *body = &entry.body;
    uint8_t version = pd_u8(body);
    pd_cursor window = pd_slice(*body, 0, pd_clamp(body->left, LONGEST_AUGMENTATION));
    pd_bytes letters = pd_take_string(&window);
    pd_skip(body, letters.size + 1);
    if (version >= 4) pd_skip(body, 2); /* the sizes of an address and a segment selector */
    *cie = (pd_cie){.code_unit = pd_uleb128(body)};
    cie->data_unit = (uint64_t)pd_sleb128(body);
    cie->return_column = version == 1 ? pd_u8(body) : pd_uleb128(body);
    if (!entry.is_cie || window.failed || cie->return_column >= PD_COLUMNS) return false;
    if (!parse_augmentation(cfi, pd_cursor_over(letters, false), body, cie)) return false;
    cie->program = *body;
    return true;
}

/* Given `fde->cie`. */
static bool parse_fde(const pd_cfi *cfi, pd_cursor body, pd_fde *fde) {
    fde->start = pd_cfi_take_pointer(cfi, &body, fde->cie.pointer_encoding);
    fde->size = take_encoded(cfi, &body, fde->cie.pointer_encoding & FORMAT);
    if (fde->cie.has_augmentation_data) pd_skip(&body, pd_uleb128(&body));
    fde->program = body;
    return !body.failed;
}

void pd_cfi_index(pd_context *cx, pd_cfi *cfi) {
    pd_fde fde;
    uint64_t cie_offset = 0;
    bool has_cie = false;
    for (pd_cursor c = cfi->section; c.left;) {
        size_t offset = (size_t)offset_of(cfi, &c);
        struct entry entry = take_entry(cfi, &c);
        /* An empty entry ends .eh_frame, whose size is not known without section headers. */
        if (entry.body.failed && !cfi->is_debug_frame) break;
        if (entry.is_cie) continue;
        if (!has_cie || entry.cie_offset != cie_offset)
            has_cie = parse_cie(cfi, cie_offset = entry.cie_offset, &fde.cie);
        /* Linkers leave the FDEs of discarded code at address 0. */
        if (!has_cie || !parse_fde(cfi, entry.body, &fde) || !fde.start || !fde.size) continue;
        if (!PD_APPEND(cx, &cfi->index, ((pd_fde_index_entry){fde.start, offset}))) break;
    }
    PD_SORT_BY_START(cx, &cfi->index);
}

bool pd_cfi_find(const pd_cfi *cfi, uint64_t address, pd_fde *fde) {
    size_t count = PD_COUNT_UP_TO(&cfi->index, address);
    if (count == 0) return false;
    pd_cursor c = pd_after(cfi->section, PD_AT(&cfi->index, count - 1).offset);
    struct entry entry = take_entry(cfi, &c);
    /* Neither can fail: both were parsed when the index was built. */
    *fde = (pd_fde){0};
    (void)parse_cie(cfi, entry.cie_offset, &fde->cie);
    (void)parse_fde(cfi, entry.body, fde);
    return address - fde->start < fde->size;
}
