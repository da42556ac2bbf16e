/* A folder or an archive of symbol files, with several builds under the names that tools give them.
 * A module gets the file of its build, or without a build id that whose path is most like its own.
 */
#include "harness/members.h"
#include "harness/symbols/compress.h"
#include "harness/symbols/elf_file.h"
#include "harness/symbols/generators.h"

enum { MOST_BUILDS = 3 };

struct build {
    const char *recorded_path;
    pd_module_key key;
    pd_module_state state;
    fuzz_symbol function; /* its start is a position */
};

struct folder {
    struct build builds[MOST_BUILDS];
    size_t count;
};

static const char *in_hex(fuzz_case *c, pd_bytes id) {
    const char *text = "";
    for (size_t i = 0; i < id.size; i++) text = fuzz_text(c, "%s%02x", text, id.data[i]);
    return text;
}

static const char *member_name(fuzz_case *c, const struct build *build, pd_bytes id) {
    static const char *const suffixes[] = {"", ".debug", ".dbg", ".debuginfo"};
    if (build->key.build_id.size && FUZZ_ONE_IN(c, 3))
        return fuzz_text(c, "renamed/%s", build->function.name);
    /* perf's cache has a folder for each id. Only a search by id gets past one of unusual size. */
    bool is_usual = id.size >= 8 && id.size <= PD_MAX_BUILD_ID;
    if ((is_usual || build->key.build_id.size) && FUZZ_ONE_IN(c, 2))
        return fuzz_text(c, ".debug%s/%s/elf", build->recorded_path, in_hex(c, id));
    return fuzz_text(c, "root%s%s", build->recorded_path, FUZZ_ANY(c, suffixes));
}

static tw_buffer *make_file(fuzz_case *c, struct build *build, pd_bytes id) {
    fuzz_elf *elf = fuzz_elf_new(c, ET_DYN, 0, id);
    fuzz_elf_begin_segment(elf, PF_R | PF_X);
    const fuzz_section *text = fuzz_elf_load_code(elf, ".text", 256);
    fuzz_symbol function = {build->function.name, NULL, text->address, text->size};
    fuzz_elf_add_functions(elf, text, &function, 1);
    build->function.start = text->offset;
    return fuzz_elf_write(elf, FUZZ_PICK(c, FUZZ_ELF_WHOLE, FUZZ_ELF_DEBUG_FILE));
}

static void ask(fuzz_lookup *l, const void *model) {
    const struct folder *folder = model;
    for (const struct build *b = folder->builds; b < folder->builds + folder->count; b++) {
        pd_module_symbols *module = fuzz_module(l, b->key);
        bool is_there = b->state == PD_MODULE_VERIFIED || b->state == PD_MODULE_UNVERIFIED;
        fuzz_require_state(l, module, b->state);
        fuzz_require_symbol(l, module, b->function.start, is_there ? &b->function : NULL,
                            b->function.start);
    }
}

/* All builds have one base name, and their ids may differ in just one byte. */
static void add_build(fuzz_case *c, struct build *build, size_t number, pd_bytes first_id,
                      fuzz_members *members) {
    size_t size = 1 + fuzz_swept(c, first_id.size - 1);
    uint8_t *id = memcpy(fuzz_zeros(c, size), first_id.data, size);
    id[tw_least(size, PD_MAX_BUILD_ID) - 1] = (uint8_t)(1 + number);
    build->recorded_path = fuzz_text(c, "/opt/v%zu/lib/libapp.so", number);
    build->function.name = fuzz_text(c, "of_build%zu", number);
    build->key.path = pd_string(
        fuzz_text(c, "%s%s", build->recorded_path, FUZZ_ONE_IN(c, 6) ? " (deleted)" : ""));
    if (!FUZZ_ONE_IN(c, 3)) build->key.build_id = fuzz_recorded_id(c, (pd_bytes){id, size});
    build->state = build->key.build_id.size ? PD_MODULE_VERIFIED : PD_MODULE_UNVERIFIED;
    const char *name = member_name(c, build, (pd_bytes){id, size});
    tw_buffer *file = make_file(c, build, (pd_bytes){id, size});
    if (build->key.build_id.size) file = fuzz_maybe_compress(c, file);
    /* Without its first bytes it is no candidate, and the next best path would be taken. */
    if (build->key.build_id.size && FUZZ_ONE_IN(c, 2)) fuzz_maybe_cut(c, file);
    members->items[members->count++] =
        (struct fuzz_member){.name = pd_string(name), .content = tw_view(file)};
    if (pd_starts_with(pd_string(name), "root/") && build->key.build_id.size && FUZZ_ONE_IN(c, 6) &&
        pd_starts_with(tw_view(file), ELFMAG)) {
        build->key.build_id.bytes[0] ^= 0x80;
        build->state = PD_MODULE_MISMATCH;
    }
}

void fuzz_try_candidates(fuzz_case *c) {
    static fuzz_members members;
    uint8_t id[FUZZ_LONGEST_BUILD_ID];
    memset(id, 0x5a, sizeof id);
    struct folder folder = {.count = 1 + FUZZ_BELOW(c, MOST_BUILDS)};
    members.count = 0;
    for (size_t i = 0; i < folder.count; i++)
        add_build(c, &folder.builds[i], i, (pd_bytes){id, sizeof id}, &members);
    bool is_folder = FUZZ_ONE_IN(c, 2);
    tw_buffer *bundle = fuzz_buffer(c, false);
    *bundle = fuzz_unpacked_bundle(&members, (pd_index_trailer){.format = "tar"}, is_folder);
    fuzz_offer(c, PD_FILE_SYMBOL_BUNDLE, NULL, tw_view(bundle));
    for (size_t i = 0; i < members.count; i++)
        fuzz_offer(c, PD_FILE_MEMBER, (const char *)members.items[i].name.data,
                   members.items[i].content);
    fuzz_ask(c, ask, &folder);
}
