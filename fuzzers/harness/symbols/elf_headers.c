/* Writes an ELF file: lays out the sections that are not loaded, and makes the headers. */
#include "harness/symbols/elf_file.h"

struct layout {
    const fuzz_elf *elf;
    unsigned parts;
    tw_buffer *out;
    fuzz_section sections[FUZZ_MOST_SECTIONS + 1]; /* the last has the names of all */
    size_t section_count, segment_count;
    size_t section_header_size, section_headers_at;
    bool has_extended_counts; /* in the first section's header, as if they did not fit 16 bits */
};

static void place(struct layout *l, fuzz_section *section, pd_bytes content) {
    if (section->type != SHT_STRTAB) tw_pad(l->out, 0, 8);
    section->offset = l->out->size;
    section->size = content.size;
    tw_append(l->out, content.data, content.size);
}

/* A section that is left out keeps its number, and nothing else. */
static void place_section(struct layout *l, fuzz_section *section) {
    if (section->content && !(section->part & l->parts))
        *section = (fuzz_section){.name = ""};
    else if (section->content)
        place(l, section, tw_view(section->content));
    else if (!(l->parts & FUZZ_ELF_CODE) && section->type == SHT_NOTE)
        place(l, section, pd_bytes_at(l->elf->image->data + section->offset, section->size));
    else if (!(l->parts & FUZZ_ELF_CODE) && section->type)
        section->type = SHT_NOBITS;
}

/* Headers that come first have their names just behind them. */
static void place_names(struct layout *l, const tw_buffer *names) {
    fuzz_section *section = &l->sections[l->section_count - 1];
    section->size = names->size;
    if (l->section_headers_at)
        memcpy(l->out->data + section->offset, names->data, names->size);
    else
        place(l, section, tw_view(names));
}

static tw_buffer *place_sections(struct layout *l) {
    tw_buffer *names = fuzz_elf_buffer(l->elf), *headers = fuzz_elf_buffer(l->elf);
    for (size_t i = 0; i < l->section_count; i++) {
        fuzz_section *s = &l->sections[i];
        if (i + 1 < l->section_count) place_section(l, s);
        size_t name = names->size;
        tw_cstring(names, s->name);
        if (i + 1 == l->section_count) place_names(l, names);
        if (i == 0 && l->has_extended_counts)
            *s = (fuzz_section){
                .size = l->section_count, .link = l->section_count - 1, .info = l->segment_count};
        s->link = fuzz_maybe_wrong(l->elf->c, s->link, l->section_count + 1);
        s->info = fuzz_maybe_wrong(l->elf->c, s->info, l->section_count + 1);
        TW_PUT(headers, l->elf->word == 8 ? "4488884488" : "4444444444", name, s->type, s->flags,
               l->elf->type == ET_REL ? 0 : s->address, s->offset, s->size, s->link, s->info,
               s->alignment, s->type == SHT_SYMTAB ? 8 + 2 * l->elf->word : 0);
        tw_pad(headers, 0, l->section_header_size);
    }
    return headers;
}

static void put_segment_headers(const struct layout *l, tw_buffer *out) {
    const fuzz_elf *elf = l->elf;
    for (size_t i = 0, start = out->size; i < l->segment_count; i++) {
        struct fuzz_segment s = elf->segments[i];
        uint64_t size = s.size, alignment = s.type == PT_LOAD ? elf->page : 4;
        if (!(l->parts & FUZZ_ELF_CODE)) size = s.offset = 0;
        if (s.type == PT_NOTE) s.offset = l->sections[1].offset, size = s.size;
        if (elf->word == 8)
            TW_PUT(out, "44888888", s.type, s.flags, s.offset, s.address, 0, size, s.size,
                   alignment);
        else
            TW_PUT(out, "44444444", s.type, s.offset, s.address, 0, size, s.size, s.flags,
                   alignment);
        tw_pad(out, start, elf->segment_header_size);
    }
}

static tw_buffer *make_file_header(const struct layout *l) {
    const fuzz_elf *elf = l->elf;
    bool is_64 = elf->word == 8, is_extended = l->has_extended_counts;
    size_t size = is_64 ? 64 : 52;
    tw_buffer *out = fuzz_elf_buffer(elf);
    tw_append(out, ELFMAG, SELFMAG);
    TW_PUT(out, "11118", is_64 ? ELFCLASS64 : ELFCLASS32,
           elf->big_endian ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT, 0, 0);
    TW_PUT(out, is_64 ? "2248884222222" : "2244444222222", elf->type, elf->machine, EV_CURRENT, 0,
           l->segment_count ? size : 0, l->section_headers_at, 0, size, elf->segment_header_size,
           is_extended ? PN_XNUM : l->segment_count, l->section_header_size,
           is_extended ? 0 : l->section_count,
           is_extended        ? SHN_XINDEX
           : l->section_count ? l->section_count - 1
                              : 0);
    put_segment_headers(l, out);
    return out;
}

static void overwrite(fuzz_case *c, tw_buffer *out, size_t offset, tw_buffer *part) {
    fuzz_maybe_damage(c, part, 6);
    if (part->size) memcpy(out->data + offset, part->data, part->size);
}

static void reserve_section_headers(struct layout *l) {
    tw_pad(l->out, 0, 8);
    l->section_headers_at = l->out->size;
    tw_fill(l->out, 0, l->section_count * l->section_header_size);
}

static void reserve_names(struct layout *l) {
    l->sections[l->section_count - 1].offset = l->out->size;
    for (size_t i = 0; i < l->section_count; i++) tw_cstring(l->out, l->sections[i].name);
}

tw_buffer *fuzz_elf_write(const fuzz_elf *elf, unsigned parts) {
    fuzz_case *c = elf->c;
    struct layout l = {elf, parts, .out = fuzz_elf_buffer(elf)};
    l.segment_count = elf->type == ET_REL ? 0 : elf->segment_count;
    l.section_header_size = 16 + 6 * elf->word + (!elf->suits_llvm && FUZZ_ONE_IN(c, 16) ? 8 : 0);
    memcpy(l.sections, elf->sections, sizeof elf->sections);
    l.sections[elf->section_count] = (fuzz_section){".shstrtab", .type = SHT_STRTAB};
    if (parts & FUZZ_ELF_CODE)
        fuzz_put_bytes(l.out, elf->image);
    else
        tw_fill(l.out, 0, 64 + l.segment_count * elf->segment_header_size);

    if (parts & FUZZ_ELF_SECTION_HEADERS) {
        l.section_count = elf->section_count + 1;
        l.has_extended_counts = FUZZ_ONE_IN(c, 8);
        /* Most linkers put the headers last, where any cut reaches them. Go's puts them first. */
        bool are_headers_first = FUZZ_ONE_IN(c, 3);
        if (are_headers_first) {
            reserve_section_headers(&l);
            reserve_names(&l);
        }
        tw_buffer *headers = place_sections(&l);
        if (!are_headers_first) reserve_section_headers(&l);
        overwrite(c, l.out, l.section_headers_at, headers);
    }
    overwrite(c, l.out, 0, make_file_header(&l));
    return l.out;
}
