/* A jitted-*.so file, as `perf inject --jit` writes it: one function, and a unit with nothing but a
 * line table. That table ends where its last line starts, and its addresses may be 64 too high. */
#include "harness/symbols/dwarf.h"
#include "harness/symbols/generators.h"

enum { BIAS = 64, MOST_LINES = 6 };

struct injected {
    const fuzz_section *text;
    struct line {
        uint64_t offset;
        uint32_t line;
    } lines[MOST_LINES];
    size_t count;
};

static tw_buffer *make_line_table(const fuzz_elf *elf, const struct injected *model, size_t bias) {
    enum { COPY = 1, ADVANCE_PC, ADVANCE_LINE, END_SEQUENCE = 1, SET_ADDRESS = 2 };
    tw_buffer *out = fuzz_elf_buffer(elf);
    size_t table = fuzz_begin_length(out, 4);
    tw_uint(out, 2, 2);
    size_t header = fuzz_begin_length(out, 4);
    TW_PUT(out, "11111", 1, 1, (uint8_t)-5, 14, 4);
    TW_PUT(out, "1111", 0, 1, 1, 0); /* the operands of three opcodes, and no directories */
    tw_cstring(out, "app.js");
    TW_PUT(out, "1111", 0, 0, 0, 0);
    fuzz_end_length(out, 4, header);
    TW_PUT(out, "111", 0, 1 + elf->word, SET_ADDRESS);
    tw_uint(out, elf->word, model->text->address + bias);
    struct line before = {0, 1};
    for (size_t i = 0; i < model->count; before = model->lines[i++]) {
        tw_uint(out, 1, ADVANCE_PC);
        fuzz_uleb(out, model->lines[i].offset - before.offset);
        tw_uint(out, 1, ADVANCE_LINE);
        fuzz_sleb(out, (int64_t)model->lines[i].line - before.line);
        tw_uint(out, 1, COPY);
    }
    TW_PUT(out, "111", 0, 1, END_SEQUENCE);
    fuzz_end_length(out, 4, table);
    return out;
}

static void add_unit(fuzz_elf *elf, tw_buffer *line_table) {
    tw_buffer *info = fuzz_elf_buffer(elf), *abbrev = fuzz_elf_buffer(elf);
    TW_PUT(abbrev, "11111111", 1, DW_TAG_compile_unit, 1, DW_AT_stmt_list, DW_FORM_data4, 0, 0, 0);
    TW_PUT(info, "424114", 12, 2, 0, elf->word, 1, 0);
    fuzz_elf_add(elf, ".debug_line", SHT_PROGBITS, FUZZ_ELF_DEBUG, line_table);
    fuzz_elf_add(elf, ".debug_info", SHT_PROGBITS, FUZZ_ELF_DEBUG, info);
    fuzz_elf_add(elf, ".debug_abbrev", SHT_PROGBITS, FUZZ_ELF_DEBUG, abbrev);
}

static void ask(fuzz_lookup *l, const void *subject) {
    const struct injected *model = subject;
    pd_module_symbols *module = fuzz_module(l, (pd_module_key){.path = pd_string("/jitted.so")});
    for (size_t i = 0; i < model->count; i++) {
        uint64_t end = i + 1 < model->count ? model->lines[i + 1].offset : model->text->size;
        fuzz_frame frame = {NULL, "app.js", model->lines[i].line};
        fuzz_require_frames(l, module, model->text->offset + model->lines[i].offset, &frame, 1);
        fuzz_require_frames(l, module, model->text->offset + end - 1, &frame, 1);
    }
    if (model->lines[0].offset) fuzz_require_frames(l, module, model->text->offset, NULL, 0);
}

void fuzz_try_injected_file(fuzz_case *c) {
    /* V8 biases its lines, and gives a prologue none. LLVM biases them, and others do not. */
    bool is_v8 = FUZZ_ONE_IN(c, 3), is_biased = FUZZ_ONE_IN(c, 2);
    struct injected model = {.count = 1 + FUZZ_BELOW(c, MOST_LINES)};
    uint64_t offset = FUZZ_ONE_IN(c, 4) ? 0 : fuzz_swept(c, 2 * (size_t)BIAS);
    for (size_t i = 0; i < model.count; i++) {
        model.lines[i] = (struct line){offset, 1 + (uint32_t)fuzz_bits(c, 12)};
        if (i && FUZZ_ONE_IN(c, 4)) model.lines[i].line = model.lines[i - 1].line;
        offset += 1 + fuzz_bits(c, 7);
    }
    /* A first line at byte 64 or later may or may not be biased. Only the name or the end tells. */
    uint64_t first = model.lines[0].offset, last = model.lines[model.count - 1].offset;
    if (is_v8 ? first >= BIAS : first == BIAS) is_biased = true;
    if (!is_v8 && first && last + BIAS < offset) {
        is_biased = false;
        model.lines[0].offset -= first == BIAS;
    }
    fuzz_elf *elf = fuzz_elf_new(c, ET_DYN, 0, fuzz_any_build_id(c));
    fuzz_elf_begin_segment(elf, PF_R | PF_X);
    model.text = fuzz_elf_load_code(elf, ".text", offset);
    fuzz_symbol function = {is_v8 ? "JS:*f app.js:1:1" : "f", NULL, model.text->address, offset};
    fuzz_elf_add_functions(elf, model.text, &function, 1);
    add_unit(elf, make_line_table(elf, &model, is_biased ? BIAS : 0));
    tw_buffer *file = fuzz_elf_write(elf, FUZZ_ELF_WHOLE);
    fuzz_maybe_cut(c, file);
    fuzz_offer(c, PD_FILE_ELF, NULL, tw_view(file));
    fuzz_ask(c, ask, &model);
}
