#include "writers/pack/masked_elf.h"

#include <zlib.h>

#include "common/paths.h"

enum { LONGEST_USER_NAME = 64, BLOCK = PD_OR_TINY(256 << 10, 100), CHECKSUM_SIZE = 4 };

/* A block is searched with this much of its neighbours, for a name that crosses its ends. */
enum { MARGIN = 512 };

/* A range of the file that is written anew: with `bytes` if it is that short, or else with zeros.
 */
struct patch {
    pd_range range;
    uint8_t bytes[sizeof(uint64_t)];
};

struct copy {
    const pd_elf *elf;
    pd_bytes home;
    PD_VECTOR(struct patch) patches;
    pd_index_list moved_sections;
    uint64_t size;
    pd_out *out;
    uint32_t checksum; /* of what has been written */
};

static bool is_in_user_name(uint8_t byte) {
    uint8_t lower = byte | 0x20;
    return (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9') || byte >= 0x80 ||
           (byte && strchr("._-@", byte));
}

/* These two give where a user's name lies in the path at the cursor; empty if there is none. */
static pd_range name_in_own_home(pd_cursor path, pd_bytes home) {
    if (!pd_bytes_equal(pd_take_bytes(&path, home.size), home)) return (pd_range){0};
    return (pd_range){home.size - pd_base_name(home).size, pd_base_name(home).size};
}

static pd_range name_in_usual_home(pd_cursor path) {
    pd_cursor c = path;
    if (!pd_accept(&c, "/home/") && !pd_accept(&c, "/Users/")) return (pd_range){0};
    pd_range name = {path.left - c.left, 0};
    while (name.size < LONGEST_USER_NAME && is_in_user_name(pd_u8(&c))) name.size++;
    return name;
}

bool pd_mask_home_folders(pd_bytes text, pd_bytes home, uint8_t *copy) {
    bool has_name = false;
    /* A home such as /root or /app is no person's, and its name is common in other paths. */
    (void)pd_drop_suffix(&home, "/");
    if (!pd_directory_name(home).size || home.size > MARGIN) home.size = 0;
    pd_copy_into(copy, text.size, text);
    pd_cursor all = pd_cursor_over(text, false), c = all;
    for ((void)pd_take_until(&c, '/'); c.left; (void)pd_take_until(&c, '/')) {
        size_t slash = text.size - c.left - 1;
        pd_cursor path = pd_after(all, slash);
        pd_range names[] = {name_in_own_home(path, home), name_in_usual_home(path)};
        for (size_t i = 0; i < PD_COUNT_OF(names); i++) {
            PD_ASSERT(names[i].start + names[i].size <= path.left);
            memset(copy + slash + names[i].start, 'x', (size_t)names[i].size);
            has_name |= names[i].size > 0;
        }
    }
    return has_name;
}

/* The caller releases the result, which is empty if there is no memory. */
static pd_bytes masked(const struct copy *copy, pd_bytes text, bool *has_name) {
    uint8_t *bytes = text.size ? pd_resize(copy->elf->cx, NULL, text.size, 1) : NULL;
    *has_name = bytes && pd_mask_home_folders(text, copy->home, bytes);
    pd_release_bytes(copy->elf->cx, text);
    return pd_bytes_at(bytes, bytes ? text.size : 0);
}

static void blank(struct copy *copy, const pd_elf_section *section) {
    struct patch zeros = {.range = {section->offset, section->size}};
    PD_IGNORE(PD_APPEND(copy->elf->cx, &copy->patches, zeros));
}

static void patch_word(struct copy *copy, uint64_t offset, uint64_t value) {
    struct patch patch = {.range = {offset, copy->elf->word}};
    pd_byte_writer w = pd_byte_writer_over(patch.bytes, sizeof patch.bytes);
    w.big_endian = copy->elf->big_endian;
    pd_write_uint(&w, value, copy->elf->word);
    PD_IGNORE(PD_APPEND(copy->elf->cx, &copy->patches, patch));
}

static uint64_t section_header_size(const pd_elf *elf) {
    pd_bytes field = pd_symbol_file_read(&elf->file, 34 + 3 * elf->word, 2);
    pd_cursor c = pd_cursor_over(field, elf->big_endian);
    uint16_t size = pd_u16(&c);
    pd_release_bytes(elf->cx, field);
    return size;
}

/* A section that cannot be decompressed cannot be searched either, so it is left empty. */
static void plan_compressed_section(struct copy *copy, uint32_t index) {
    const pd_elf *elf = copy->elf;
    const pd_elf_section *section = &elf->sections[index];
    bool has_name;
    pd_bytes content = masked(copy, pd_elf_read(elf, section), &has_name);
    pd_release_bytes(elf->cx, content);
    if (content.size && !has_name) return;
    uint64_t flags_at = elf->section_headers + index * section_header_size(elf) + 8;
    blank(copy, section);
    patch_word(copy, flags_at, section->flags & ~(uint64_t)PD_SHF_COMPRESSED);
    patch_word(copy, flags_at + 2 * elf->word, copy->size);
    patch_word(copy, flags_at + 3 * elf->word, content.size);
    if (content.size) PD_IGNORE(PD_APPEND(elf->cx, &copy->moved_sections, index));
    copy->size += content.size;
}

static void write_bytes(struct copy *copy, pd_bytes bytes) {
    pd_out_bytes(copy->out, bytes);
    if (bytes.size) copy->checksum = (uint32_t)crc32_z(copy->checksum, bytes.data, bytes.size);
}

/* `block` holds the file from `offset` on. */
static void apply_patch(const struct patch *patch, uint64_t offset, pd_bytes block) {
    uint64_t start = pd_max(patch->range.start, offset);
    uint64_t end =
        pd_min(pd_add_capped(patch->range.start, patch->range.size), offset + block.size);
    if (start >= end) return;
    uint8_t *place = (uint8_t *)block.data + (start - offset);
    if (patch->range.size > sizeof patch->bytes)
        memset(place, 0, (size_t)(end - start));
    else
        memcpy(place, patch->bytes + (start - patch->range.start), (size_t)(end - start));
}

/* After a failed read it stops short, which the tar writer reports. */
static void write_file(struct copy *copy) {
    const pd_symbol_file *file = &copy->elf->file;
    bool has_name;
    for (uint64_t offset = 0; offset < file->info.size && !copy->elf->cx->stopped;
         offset += BLOCK) {
        uint64_t start = offset - pd_min(offset, MARGIN);
        pd_bytes window =
            masked(copy, pd_symbol_file_read_up_to(file, start, BLOCK + 2 * MARGIN), &has_name);
        for (size_t i = 0; i < copy->patches.count; i++)
            apply_patch(&PD_AT(&copy->patches, i), start, window);
        pd_cursor c = pd_after(pd_cursor_over(window, false), offset - start);
        write_bytes(copy, pd_take_bytes(&c, pd_min(c.left, BLOCK)));
        pd_release_bytes(copy->elf->cx, window);
    }
    for (size_t i = 0; i < copy->moved_sections.count; i++) {
        const pd_elf_section *section = &copy->elf->sections[PD_AT(&copy->moved_sections, i)];
        pd_bytes content = masked(copy, pd_elf_read(copy->elf, section), &has_name);
        write_bytes(copy, content);
        pd_release_bytes(copy->elf->cx, content);
    }
}

/* A program with no build id knows its debug file by a CRC-32. Four more bytes can give a file any
 * CRC: they are what remains when the CRC's register is run backwards by 32 bits from that value.
 */
static void restore_checksum(struct copy *copy) {
    const uint32_t polynomial = 0xedb88320;
    uint32_t state = ~pd_elf_checksum(copy->elf);
    for (int bit = 0; bit < 32; bit++)
        state = state >> 31 ? (state ^ polynomial) << 1 | 1 : state << 1;
    uint8_t bytes[CHECKSUM_SIZE];
    pd_byte_writer w = pd_byte_writer_over(bytes, sizeof bytes);
    pd_write_uint(&w, state ^ ~copy->checksum, sizeof bytes);
    write_bytes(copy, pd_written(&w));
}

void pd_add_masked_elf(pd_tar *tar, pd_bytes name, const pd_elf *elf, pd_bytes home,
                       bool blanks_code) {
    struct copy copy = {elf, home, .size = elf->file.info.size, .out = tar->out};
    for (uint32_t i = 0; i < elf->section_count && elf->section_headers; i++) {
        const pd_elf_section *section = &elf->sections[i];
        if (section->type == PD_SHT_NOBITS) continue;
        if (section->flags & PD_SHF_COMPRESSED || pd_starts_with(section->name, ".zdebug_"))
            plan_compressed_section(&copy, i);
        else if (blanks_code && section->flags & PD_SHF_EXECINSTR)
            blank(&copy, section);
    }
    bool is_known_by_checksum = !elf->build_id.size && pd_elf_section_named(elf, ".debug_info");
    pd_tar_begin(tar, name, copy.size + (is_known_by_checksum ? CHECKSUM_SIZE : 0));
    write_file(&copy);
    if (is_known_by_checksum) restore_checksum(&copy);
    pd_tar_end(tar);
    PD_VECTOR_RELEASE(elf->cx, &copy.patches);
    PD_VECTOR_RELEASE(elf->cx, &copy.moved_sections);
}
