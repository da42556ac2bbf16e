/* Writes CIEs and FDEs, in every version, augmentation and encoding of addresses. */
#include "harness/symbols/call_frames.h"
#include "harness/symbols/dwarf.h"

enum { ABSOLUTE, ULEB128, UDATA2, UDATA4, SIGNED = 8, FORMAT = 0x0f, PC_RELATIVE = 0x10 };

static void put_encoded(const fuzz_cfi_section *s, tw_buffer *out, uint8_t format, uint64_t value) {
    if (format == ULEB128)
        fuzz_uleb(out, value);
    else if (format == (SIGNED | ULEB128))
        fuzz_sleb(out, (int64_t)value);
    else
        tw_uint(out, format == ABSOLUTE ? s->elf->word : 1u << ((format & 7) - 1), value);
}

/* Any encoding that reaches all of the file's code. */
static uint8_t any_encoding(const fuzz_cfi_section *s) {
    fuzz_case *c = s->elf->c;
    uint64_t end = s->address;
    if (FUZZ_ONE_IN(c, 2))
        return PC_RELATIVE | SIGNED |
               FUZZ_PICK(c, UDATA4, FUZZ_UDATA8, ULEB128,
                         end - s->elf->segments[0].address < 0x4000 ? UDATA2 : UDATA4);
    return FUZZ_PICK(c, ABSOLUTE, ULEB128, FUZZ_UDATA8, SIGNED | FUZZ_UDATA8,
                     end >> 32   ? ABSOLUTE
                     : end >> 16 ? UDATA4
                                 : UDATA2);
}

fuzz_cie fuzz_draw_cie(const fuzz_cfi_section *s, size_t return_column, bool is_signal_frame) {
    fuzz_case *c = s->elf->c;
    fuzz_cie cie = {.is_debug_frame = s->is_debug_frame,
                    .is_signal_frame = is_signal_frame,
                    .return_column = return_column};
    cie.code_unit = FUZZ_PICK(c, 1, 4, 2, 3);
    cie.data_unit = (int64_t)FUZZ_PICK(c, s->elf->word, s->elf->word, 4, 2, 1);
    if (!FUZZ_ONE_IN(c, 4)) cie.data_unit = -cie.data_unit;
    cie.has_augmentation_data = is_signal_frame || (!s->is_debug_frame && !FUZZ_ONE_IN(c, 6));
    if (cie.has_augmentation_data && !s->is_debug_frame) cie.encoding = any_encoding(s);
    cie.has_lsda = cie.has_augmentation_data && FUZZ_ONE_IN(c, 3);
    return cie;
}

static void put_augmentation(const fuzz_cfi_section *s, const fuzz_cie *cie, tw_buffer *data) {
    enum { INDIRECT = 0x80 };
    fuzz_case *c = s->elf->c;
    const bool has[] = {FUZZ_ONE_IN(c, 3),    cie->has_lsda,     true,
                        cie->is_signal_frame, FUZZ_ONE_IN(c, 4), FUZZ_ONE_IN(c, 4)};
    size_t order[TW_COUNT(has)];
    fuzz_shuffle(c, order, TW_COUNT(has));
    tw_uint(s->out, 1, 'z');
    for (size_t i = 0; i < TW_COUNT(has); i++) {
        char letter = "PLRSBG"[order[i]];
        if (!has[order[i]]) continue;
        tw_uint(s->out, 1, (uint8_t)letter);
        if (letter == 'R') tw_uint(data, 1, cie->encoding);
        if (letter == 'L') tw_uint(data, 1, UDATA4);
        if (letter != 'P') continue;
        uint8_t encoding = any_encoding(s);
        tw_uint(data, 1, encoding | INDIRECT);
        put_encoded(s, data, encoding & FORMAT, 0x1234);
    }
}

static size_t any_offset_size(const fuzz_cfi_section *s) {
    return FUZZ_ONE_IN(s->elf->c, 6) ? 8 : 4;
}

static void end_entry(const fuzz_cfi_section *s, size_t offset_size, size_t begun,
                      const tw_buffer *program) {
    fuzz_put_bytes(s->out, program);
    if (FUZZ_ONE_IN(s->elf->c, 2)) tw_pad(s->out, 0, s->elf->word);
    fuzz_end_length(s->out, offset_size, begun);
}

void fuzz_put_cie(const fuzz_cfi_section *s, fuzz_cie *cie, const tw_buffer *program) {
    tw_buffer *out = s->out, *data = fuzz_elf_buffer(s->elf);
    cie->offset = out->size;
    size_t offset_size = any_offset_size(s), begun = fuzz_begin_length(out, offset_size);
    uint8_t version = FUZZ_PICK(s->elf->c, 1, 3, 4);
    tw_uint(out, s->is_debug_frame ? offset_size : 4, s->is_debug_frame ? UINT64_MAX : 0);
    tw_uint(out, 1, version);
    if (cie->has_augmentation_data) put_augmentation(s, cie, data);
    if (cie->has_unknown_letter) tw_uint(out, 1, 'X');
    tw_uint(out, 1, 0);
    if (version == 4) TW_PUT(out, "11", s->elf->word, 0);
    fuzz_uleb(out, cie->code_unit);
    fuzz_sleb(out, cie->data_unit);
    bool is_wild = s->elf->c->condition == FUZZ_DAMAGED && FUZZ_ONE_IN(s->elf->c, 8);
    tw_uint(out, 1, is_wild ? fuzz_swept(s->elf->c, 64) : cie->return_column);
    if (cie->has_augmentation_data) fuzz_uleb(out, data->size);
    fuzz_put_bytes(out, data);
    end_entry(s, offset_size, begun, program);
}

void fuzz_put_fde(const fuzz_cfi_section *s, const fuzz_cie *cie, uint64_t start, uint64_t size,
                  const tw_buffer *program) {
    tw_buffer *out = s->out;
    size_t offset_size = any_offset_size(s), begun = fuzz_begin_length(out, offset_size);
    tw_uint(out, s->is_debug_frame ? offset_size : 4,
            s->is_debug_frame ? cie->offset : begun - cie->offset);
    put_encoded(s, out, cie->encoding & FORMAT,
                start - (cie->encoding & PC_RELATIVE ? s->address + out->size : 0));
    put_encoded(s, out, cie->encoding & FORMAT, size);
    if (cie->has_lsda)
        TW_PUT(out, "14", 4, 0x07070707);
    else if (cie->has_augmentation_data)
        tw_uint(out, 1, 0);
    end_entry(s, offset_size, begun, program);
}
