#include "harness/archives/masking.h"

#include <ctype.h>
#include <zlib.h>

#include "harness/elf_fields.h"
#include "harness/symbols/compress.h"
#include "harness/symbols/elf_file.h"
#include "symbols/elf/headers.h"
#include "writers/pack/masked_elf.h"

enum { LONGEST_USER = 64, LONGEST_HOME = 512, TAR_BLOCK = 512, CHECKSUM_SIZE = 4 };

struct masking {
    fuzz_case c;
    const char *setting, *home; /* the second is "" unless the first is a person's folder */
    bool blanks_code;
    /* By section: what a compressed one holds. That is empty if it cannot be decompressed. */
    const tw_buffer *plain[FUZZ_MOST_SECTIONS];
};

static void choose_home(struct masking *m) {
    static const char *const others[] = {"", "/", "/root", "/app/"};
    fuzz_case *c = &m->c;
    int length = (int)FUZZ_PICK(c, 8, 8, 30, LONGEST_HOME, LONGEST_HOME + 1);
    m->home = fuzz_text(c, FUZZ_ONE_IN(c, 2) ? "/srv/%0*d" : "/%0*d/ann", length - 5, 1);
    m->setting = FUZZ_ONE_IN(c, 4) ? fuzz_text(c, "%s/", m->home) : m->home;
    if (FUZZ_ONE_IN(c, 4)) m->setting = FUZZ_ANY(c, others), m->home = "";
    if (length > LONGEST_HOME) m->home = "";
}

/* The names have each end of each range of characters, and the character beyond it. */
static tw_buffer *any_text(struct masking *m) {
    static const char *const folders[] = {"/home/", "/Users/", "/home", "/usr/", "home/", "/"};
    static const char characters[] = "azAZ09._-@\x80\xff`{[/:\x7f ";
    fuzz_case *c = &m->c;
    tw_buffer *text = fuzz_buffer(c, false);
    tw_fill(text, '.', 1 + FUZZ_BELOW(c, 100));
    for (size_t paths = FUZZ_BELOW(c, 4); paths; paths--) {
        tw_print(text, "%s", FUZZ_ONE_IN(c, 3) ? m->setting : FUZZ_ANY(c, folders));
        if (FUZZ_ONE_IN(c, 6)) tw_fill(text, 'n', LONGEST_USER - 1);
        for (size_t left = FUZZ_BELOW(c, 4); left; left--)
            tw_append(text, &FUZZ_ANY(c, characters), 1);
    }
    return text;
}

static void add_section(struct masking *m, fuzz_elf *elf) {
    fuzz_case *c = &m->c;
    tw_buffer *text = any_text(m);
    bool is_compressed = FUZZ_ONE_IN(c, 2), is_old_style = is_compressed && FUZZ_ONE_IN(c, 3);
    tw_buffer *stored = fuzz_buffer(c, is_old_style || elf->big_endian);
    if (is_old_style)
        TW_PUT(stored, "11118", 'Z', 'L', 'I', 'B', text->size);
    else if (is_compressed && elf->word == 8)
        TW_PUT(stored, "4488", ELFCOMPRESS_ZLIB, 0, text->size, 1);
    else if (is_compressed)
        TW_PUT(stored, "444", ELFCOMPRESS_ZLIB, text->size, 1);
    size_t header = stored->size;
    fuzz_put_bytes(stored, is_compressed ? fuzz_compress(c, text, FUZZ_ZLIB) : text);
    if (is_compressed && FUZZ_ONE_IN(c, 8)) stored->data[header] = 0xff, text->size = 0;
    fuzz_section *section = fuzz_elf_add(elf, is_old_style ? ".zdebug_str" : ".strings",
                                         SHT_PROGBITS, FUZZ_ELF_DEBUG, stored);
    section->flags = SHF_STRINGS | (is_compressed && !is_old_style ? SHF_COMPRESSED : 0);
    if (is_compressed) m->plain[section->index] = text;
}

static bool is_at(const tw_buffer *text, size_t at, const char *word) {
    return *word && pd_starts_with(pd_bytes_at(text->data + at, text->size - at), word);
}

static bool is_in_user_name(uint8_t byte) {
    return isalnum(byte) || byte > 0x7f || (byte && strchr("._-@", byte));
}

/* Appends the text with its names masked, and returns whether it had any. */
static bool append_masked(const struct masking *m, const tw_buffer *text, tw_buffer *out) {
    size_t masked = 0;
    fuzz_put_bytes(out, text);
    uint8_t *copy = out->data + out->size - text->size;
    for (size_t at = 0; at < text->size; at++) {
        if (text->data[at] != '/') continue;
        if (is_at(text, at, m->home))
            for (size_t i = strlen(m->home); m->home[--i] != '/'; masked++) copy[at + i] = 'x';
        if (!is_at(text, at, "/home/") && !is_at(text, at, "/Users/")) continue;
        size_t name = at + strlen(is_at(text, at, "/home/") ? "/home/" : "/Users/");
        size_t end = tw_least(name + LONGEST_USER, text->size);
        for (; name < end && is_in_user_name(text->data[name]); masked++) copy[name++] = 'x';
    }
    return masked > 0;
}

static const tw_buffer *expected_copy(struct masking *m, const tw_buffer *file, size_t sections) {
    tw_buffer *copy = fuzz_buffer(&m->c, file->big_endian);
    (void)append_masked(m, file, copy);
    for (size_t i = 1; i < sections; i++) {
        size_t flags = elf_get(file, ELF_SECTION(file, i, sh_flags)), end = copy->size;
        bool moves = m->plain[i] && (!m->plain[i]->size || append_masked(m, m->plain[i], copy));
        bool is_code =
            flags & SHF_EXECINSTR && elf_get(file, ELF_SECTION(file, i, sh_type)) != SHT_NOBITS;
        if (moves || (is_code && m->blanks_code))
            memset(copy->data + elf_get(file, ELF_SECTION(file, i, sh_offset)), 0,
                   elf_get(file, ELF_SECTION(file, i, sh_size)));
        if (moves) {
            elf_set(copy, ELF_SECTION(file, i, sh_flags), SHF_STRINGS);
            elf_set(copy, ELF_SECTION(file, i, sh_offset), end);
            elf_set(copy, ELF_SECTION(file, i, sh_size), copy->size - end);
        } else {
            copy->size = end;
        }
    }
    return copy;
}

/* The member's bytes, within `result`. */
static pd_bytes actual_copy(const struct masking *m, const tw_buffer *file, test_result *result) {
    test_heap heap = {0};
    pd_memory memory = test_heap_memory(&heap);
    pd_context cx;
    pd_context_open(&cx, &memory, NULL);
    pd_file_provider provider = {.cx = &cx};
    uint8_t *content = pd_resize(&cx, NULL, file->size, 1); /* closing the file releases it */
    memcpy(content, file->data, file->size);
    pd_elf elf;
    REQUIRE(pd_elf_open(&(pd_symbol_file){&provider, .info.size = file->size,
                                          .content = {content, file->size}},
                        &elf),
            "a generated file opens");
    pd_out out;
    pd_out_open(&out, &cx, test_result_sink(result));
    pd_tar tar = {.out = &out};
    pd_add_masked_elf(&tar, pd_string("app"), &elf, pd_string(m->setting), m->blanks_code);
    pd_out_flush(&out);
    REQUIRE(!cx.stopped, "a copy has the size that its header says");
    pd_elf_close(&elf);
    pd_context_close(&cx);
    return pd_bytes_at(result->output.data + TAR_BLOCK, (size_t)tar.size);
}

void fuzz_check_masked_elf(tw_choices choices) {
    struct masking m = {.c = {choices, .sweep_offsets.state = choices.state}};
    fuzz_case *c = &m.c;
    choose_home(&m);
    m.blanks_code = FUZZ_ONE_IN(c, 3);
    bool has_id = FUZZ_ONE_IN(c, 2), has_units = FUZZ_ONE_IN(c, 2);
    fuzz_elf *elf = fuzz_elf_new(c, ET_DYN, 0, pd_string(has_id ? "an id" : ""));
    fuzz_elf_begin_segment(elf, PF_R | PF_X);
    fuzz_elf_load_code(elf, ".text", 1 + FUZZ_BELOW(c, 120));
    for (size_t left = 1 + FUZZ_BELOW(c, 3); left; left--) add_section(&m, elf);
    /* It gets its name afterwards, since the ELF generator may compress debug information. */
    if (has_units)
        fuzz_elf_add(elf, "", SHT_PROGBITS, FUZZ_ELF_DEBUG, any_text(&m))->name = ".debug_info";
    const tw_buffer *file =
        fuzz_elf_write(elf, FUZZ_ONE_IN(c, 4) ? FUZZ_ELF_DEBUG_FILE : FUZZ_ELF_WHOLE);

    test_result result = {0};
    pd_bytes copy = actual_copy(&m, file, &result);
    if (has_units && !has_id) {
        REQUIRE(crc32_z(0, copy.data, copy.size) == crc32_z(0, file->data, file->size),
                "a debug file with no build id keeps its checksum");
        copy.size -= CHECKSUM_SIZE;
    }
    REQUIRE(tw_same(copy, tw_view(expected_copy(&m, file, elf->section_count))),
            "a scrubbed file loses the names of home folders, and nothing else");
    test_result_free(&result);
    fuzz_case_free(c);
}
