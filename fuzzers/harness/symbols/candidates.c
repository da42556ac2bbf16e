#include "harness/symbols/candidates.h"

#include "harness/members.h"
#include "harness/symbols/compress.h"

/* The tiny build tries so many files of one name in each place. */
enum { MOST_IN_ONE_PLACE = 4 };

static const char *const branches[] = {"", "a/", "b/"};

static const struct naming {
    const char *recorded, *stored[3];
} namings[] = {
    [FUZZ_LIBRARY] = {"libapp.so", {"libapp.so", "libapp.so", "libapp.so"}},
    [FUZZ_VDSO] = {"[vdso]", {"[vdso]", "vdso64.so", "linux-vdso.so.1"}},
    [FUZZ_VMLINUX] = {"[kernel.kallsyms]", {"vmlinux", "vmlinux-6.1", "[kernel.kallsyms]"}},
    [FUZZ_KERNEL_MODULE] = {"[snd_pcm]", {"snd-pcm.ko", "snd_pcm.ko", "snd-pcm.ko.xz"}},
    [FUZZ_JIT_MAP] = {"/tmp/perf-7.map", {"perf-7.map", "perf-7.map", "perf-7.map"}},
    [FUZZ_KALLSYMS] = {"[kernel.kallsyms]", {"kallsyms", "kallsyms.txt", "my-kallsyms"}}};

static bool is_elf(const fuzz_candidates *all) {
    return all->subject != FUZZ_JIT_MAP && all->subject != FUZZ_KALLSYMS;
}

static const char *any_folder(fuzz_case *c) {
    static const char *const folders[] = {"opt/v0/lib/", "opt/v1/lib/", "v0/lib/", "tmp/", ""};
    return FUZZ_ANY(c, folders);
}

const char *fuzz_any_recorded_path(const fuzz_candidates *all) {
    const char *name = namings[all->subject].recorded;
    return all->subject == FUZZ_LIBRARY ? fuzz_text(all->c, "/%s%s", any_folder(all->c), name)
                                        : name;
}

static void write_elf_files(fuzz_candidates *all, fuzz_build *build) {
    fuzz_case *c = all->c;
    bool is_module = all->subject == FUZZ_KERNEL_MODULE;
    fuzz_elf *elf = fuzz_elf_new(c, is_module ? ET_REL : ET_DYN, 0, build->id);
    fuzz_elf_begin_segment(elf, PF_R | PF_X);
    const fuzz_section *text = fuzz_elf_load_code(elf, ".text", 16);
    fuzz_symbol function = {build->function.name, NULL, is_module ? 0 : text->address, text->size};
    fuzz_elf_add_functions(elf, text, &function, 1);
    build->word = elf->word;
    build->function.start = is_module                      ? FUZZ_MODULE_BASE
                            : all->subject == FUZZ_VMLINUX ? text->address
                                                           : text->offset;
    if (!FUZZ_ONE_IN(c, 3)) {
        bool is_debug_file = build->id.size && FUZZ_ONE_IN(c, 3);
        build->files[0] = fuzz_elf_write(elf, is_debug_file ? FUZZ_ELF_DEBUG_FILE : FUZZ_ELF_WHOLE);
        return;
    }
    tw_buffer *debug = fuzz_elf_write(elf, FUZZ_ELF_DEBUG_FILE);
    fuzz_elf_add_debug_link(elf, "", debug);
    build->files[0] = fuzz_elf_write(elf, FUZZ_ELF_STRIPPED);
    build->files[build->file_count++] = debug;
}

/* The ids may differ in just one byte. */
static void draw_build(fuzz_candidates *all, fuzz_build *build, size_t number) {
    fuzz_case *c = all->c;
    size_t size = FUZZ_ONE_IN(c, 2) ? FUZZ_PICK(c, 20, 8, 7, 21) : 1 + fuzz_swept(c, 63);
    uint8_t *id = memset(fuzz_zeros(c, size), 0x5a, size);
    id[tw_least(size, PD_MAX_BUILD_ID) - 1] = (uint8_t)(1 + number);
    bool has_id = all->subject != FUZZ_JIT_MAP &&
                  (c->condition == FUZZ_LOSSY || !is_elf(all) || !FUZZ_ONE_IN(c, 3));
    *build = (fuzz_build){{id, has_id ? size : 0}, .file_count = 1};
    build->function = (fuzz_symbol){fuzz_text(c, "of_build%zu", number), .start = 0x1000};
    if (is_elf(all)) {
        write_elf_files(all, build);
    } else {
        build->files[0] = fuzz_buffer(c, false);
        tw_print(build->files[0], "00001000 %s %s\n", all->subject == FUZZ_KALLSYMS ? "T" : "10",
                 build->function.name);
    }
    while (build->files[0]->size % FUZZ_BUILDS != number) tw_uint(build->files[0], 1, '\n');
}

static const char *in_hex(fuzz_case *c, pd_bytes id) {
    char *text = fuzz_zeros(c, 2 * id.size + 1);
    for (size_t i = 0; i < 2 * id.size; i++)
        text[i] = "0123456789abcdef"[id.data[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return text;
}

/* perf's cache has a folder for each id. One of an unusual size is not known as such. */
static void name_as_in_cache(fuzz_candidates *all, fuzz_copy *copy) {
    pd_bytes id = copy->build->id;
    bool is_usual = id.size >= 8 && id.size <= PD_MAX_BUILD_ID;
    const char *last = !is_elf(all) ? "kallsyms" : all->subject == FUZZ_VDSO ? "vdso" : "elf";
    copy->name = fuzz_text(all->c, "%s/%s/%s", copy->path, in_hex(all->c, id), last);
    if (is_elf(all)) copy->is_renamed = !is_usual;
    if (!is_elf(all) && is_usual) copy->kernel = copy->build;
}

static void name_member(fuzz_candidates *all, fuzz_copy *copy) {
    static const char *const suffixes[] = {"", "", ".debug", ".dbg", ".debuginfo"};
    fuzz_case *c = all->c;
    bool may_be_packed = all->subject == FUZZ_LIBRARY || all->subject == FUZZ_JIT_MAP;
    copy->branch = FUZZ_BELOW(c, TW_COUNT(branches));
    copy->is_packed = may_be_packed && FUZZ_ONE_IN(c, 6);
    const char *folder = fuzz_text(c, "%s%s%s", branches[copy->branch],
                                   copy->is_packed ? FUZZ_PACKED "/" : "", any_folder(c));
    copy->name = copy->path =
        fuzz_text(c, "%s%s", folder, FUZZ_ANY(c, namings[all->subject].stored));
    if (FUZZ_ONE_IN(c, 4)) {
        copy->is_renamed = true;
        copy->name = fuzz_text(c, "%sperf-%td.map", folder, 10 + (copy - all->copies));
    } else if (copy->build->id.size && FUZZ_ONE_IN(c, 3)) {
        name_as_in_cache(all, copy);
    } else if (all->subject == FUZZ_KALLSYMS && FUZZ_ONE_IN(c, 3)) {
        copy->is_in_kcore_dir = true;
        copy->name = fuzz_text(c, "%skcore_dir/kallsyms", branches[copy->branch]);
    } else if (is_elf(all) && copy->build->file_count == 1) {
        copy->name = fuzz_text(c, "%s%s", copy->path, FUZZ_ANY(c, suffixes));
    }
    copy->is_unreadable = FUZZ_ONE_IN(c, 12);
}

static const char *debug_name(fuzz_case *c, const fuzz_copy *copy) {
    bool is_in_cache = !copy->is_renamed && copy->name != copy->path;
    int folder = (int)(strrchr(copy->name, '/') ? strrchr(copy->name, '/') - copy->name : 0);
    return is_in_cache ? fuzz_text(c, "%.*s/debug", folder, copy->name)
                       : fuzz_text(c, "%s.debug", copy->name);
}

/* In an archive, a member replaces an earlier one of its name. False if the copy has no room. */
static bool make_room(fuzz_candidates *all, const fuzz_copy *copy, bool is_folder) {
    size_t files = copy->build->file_count;
    fuzz_copy *replaced = NULL;
    for (fuzz_copy *other = all->copies; other < copy; other++) {
        if (other->source != copy->source) continue;
        files += other->build->file_count;
        if (!copy->name ||
            (strcmp(other->path, copy->path) != 0 && strcmp(other->name, copy->name) != 0))
            continue;
        if (is_folder || other->build->file_count + copy->build->file_count > 2) return false;
        if (!strcmp(other->name, copy->name)) replaced = other;
    }
    if (files > MOST_IN_ONE_PLACE && all->c->condition != FUZZ_DAMAGED) return false;
    if (replaced) replaced->is_replaced = true;
    return true;
}

static pd_bytes content_of(fuzz_candidates *all, fuzz_copy *copy, size_t number) {
    fuzz_case *c = all->c;
    tw_buffer *file = copy->build->files[number];
    if (!is_elf(all)) return tw_view(file);
    /* A compressed member has no name to go by, and one that was replaced is not looked into. */
    if (copy->build->id.size && (!copy->name || strstr(copy->name, ".map")))
        file = fuzz_maybe_compress(c, file);
    tw_buffer view = *file;
    if (FUZZ_ONE_IN(c, 3)) fuzz_maybe_cut(c, &view);
    copy->is_cut |= view.size < file->size;
    /* Such a member may be cut before its first block, and then nothing shows it to be ELF. */
    c->loss_is_invisible |=
        copy->name && file != copy->build->files[number] && view.size < file->size;
    return tw_view(&view);
}

static void add_members(fuzz_candidates *all, fuzz_copy *copy, fuzz_members *members) {
    fuzz_case *c = all->c;
    size_t count = copy->build->file_count, first = FUZZ_BELOW(c, count);
    for (size_t i = 0; i < count; i++) {
        size_t number = (first + i) % count;
        struct fuzz_member *member = &members->items[members->count++];
        *member = (struct fuzz_member){PD_STORED_FILE, FUZZ_PICK(c, PD_MEMBER_WHOLE, PD_MEMBER_CUT),
                                       pd_string(number ? debug_name(c, copy) : copy->name),
                                       content_of(all, copy, number)};
        if (!copy->is_unreadable) continue;
        /* A module and the text files are known by their names alone. */
        if (is_elf(all) && all->subject != FUZZ_KERNEL_MODULE && FUZZ_ONE_IN(c, 2))
            member->content = TW_BYTES("GROUP ( a linker script )");
        else
            member->state = FUZZ_PICK(c, PD_MEMBER_CORRUPT, PD_MEMBER_ENCRYPTED);
    }
}

static pd_bytes make_bundle(fuzz_candidates *all, fuzz_source source, bool is_folder) {
    static const char *const recordings[] = {"README", "a/perf.data", "b/perf.data"};
    static fuzz_members members;
    for (members.count = 0; members.count < TW_COUNT(recordings); members.count++)
        members.items[members.count] =
            (struct fuzz_member){.name = pd_string(recordings[members.count]),
                                 .content = pd_string(members.count ? "PERFILE2" : "")};
    for (fuzz_copy *copy = all->copies; copy < all->copies + all->count; copy++)
        if (copy->source == source) add_members(all, copy, &members);
    for (size_t i = TW_COUNT(recordings); i < members.count && is_folder; i++)
        fuzz_offer(all->c, PD_FILE_MEMBER, (const char *)members.items[i].name.data,
                   members.items[i].content);
    tw_buffer *bundle = fuzz_buffer(all->c, false);
    *bundle = fuzz_unpacked_bundle(&members, (pd_index_trailer){.format = "tar"}, is_folder);
    return tw_view(bundle);
}

static void offer_from_host(fuzz_candidates *all, fuzz_copy *copy) {
    pd_file_kind kind = is_elf(all)                     ? PD_FILE_ELF
                        : all->subject == FUZZ_KALLSYMS ? PD_FILE_KALLSYMS
                                                        : PD_FILE_PERF_MAP;
    bool has_path = all->subject == FUZZ_LIBRARY && copy->source == FUZZ_MACHINE;
    for (size_t i = 0; i < copy->build->file_count; i++) {
        fuzz_file *file =
            fuzz_offer(all->c, kind, has_path ? copy->path : NULL, content_of(all, copy, i));
        file->place = copy->source == FUZZ_MACHINE ? PD_PLACE_MACHINE : PD_PLACE_SERVER;
        if (copy->kernel) file->build_id = pd_build_id_from(copy->kernel->id);
    }
}

void fuzz_offer_candidates(fuzz_candidates *all) {
    fuzz_case *c = all->c;
    bool is_folder = FUZZ_ONE_IN(c, 2);
    for (size_t i = 0; i < FUZZ_BUILDS; i++) draw_build(all, &all->builds[i], i);
    fuzz_source usual = FUZZ_PICK(c, FUZZ_GIVEN, FUZZ_INPUT, FUZZ_INPUT, FUZZ_MACHINE);
    for (size_t tries = 1 + fuzz_swept(c, FUZZ_MOST_COPIES - 1); tries--;) {
        fuzz_copy *copy = &all->copies[all->count];
        *copy = (fuzz_copy){.build = &all->builds[FUZZ_BELOW(c, FUZZ_BUILDS)]};
        copy->source = FUZZ_ONE_IN(c, 3) ? FUZZ_BELOW(c, FUZZ_SERVER + 1) : usual;
        if (copy->source == FUZZ_GIVEN || copy->source == FUZZ_INPUT) {
            name_member(all, copy);
        } else {
            copy->path = fuzz_any_recorded_path(all);
            if (FUZZ_ONE_IN(c, 2)) copy->kernel = &all->builds[FUZZ_BELOW(c, FUZZ_BUILDS)];
        }
        all->count += make_room(all, copy, is_folder && copy->source == FUZZ_GIVEN);
    }
    fuzz_offer(c, PD_FILE_SYMBOL_BUNDLE, NULL, make_bundle(all, FUZZ_GIVEN, is_folder));
    c->input.unpacked = make_bundle(all, FUZZ_INPUT, false);
    for (fuzz_copy *copy = all->copies; copy < all->copies + all->count; copy++)
        if (!copy->name) offer_from_host(all, copy);
}
