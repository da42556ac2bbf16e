#include "profile/modules.h"

#include "common/build_id.h"
#include "common/byte_writer.h"
#include "common/cursor.h"
#include "common/paths.h"
#include "symbols/kernel/kernel.h"

#define SEVERAL_IDS (PD_NONE - 1)

static bool append(pd_module_finder *finder, pd_module module, pd_module_symbols *symbols) {
    pd_context *cx = finder->profile->cx;
    return PD_APPEND(cx, &finder->symbols_of_module, symbols) &&
           PD_APPEND(cx, &finder->profile->modules, pd_module_copy(cx, module));
}

bool pd_add_unknown_module(pd_module_finder *finder) {
    pd_bytes name = pd_string("[unknown]");
    pd_module unknown = {
        .image = {.kind = PD_IMAGE_DATA, .path = name}, .short_name = name, .label = name};
    return append(finder, unknown, NULL);
}

static bool is_bracketed(pd_bytes name) {
    return pd_starts_with(name, "[") && pd_ends_with(name, "]");
}

/* `dash` is written in place of each '-'. */
static pd_bytes bracketed(pd_context *cx, pd_bytes name, uint8_t dash) {
    if (is_bracketed(name)) return name;
    void *text = pd_arena_allocate(cx, name.size + 2);
    if (!text) return name;
    pd_byte_writer w = pd_byte_writer_over(text, name.size + 2);
    pd_write_u8(&w, '[');
    for (pd_cursor c = pd_cursor_over(name, false); c.left;) {
        uint8_t byte = pd_u8(&c);
        pd_write_u8(&w, byte == '-' ? dash : byte);
    }
    pd_write_u8(&w, ']');
    return pd_written(&w);
}

/* "/lib/modules/snd-pcm.ko.xz" is "[snd_pcm]". A path that is no module's gives `otherwise`. */
static pd_bytes kernel_module_name(pd_context *cx, pd_bytes path, pd_bytes otherwise) {
    pd_cursor rest = pd_cursor_over(pd_base_name(path), false);
    pd_bytes stem = pd_take_until(&rest, '.');
    return pd_bytes_are(pd_take_until(&rest, '.'), "ko") ? bracketed(cx, stem, '_') : otherwise;
}

/* The kernel's entry may bear the path of a vmlinux, and a module's map may lack its path, so
 * those go by their short names. In pipe mode the list grows as records arrive. */
static void index_build_ids(pd_module_finder *finder, const pd_recording *recording) {
    for (; finder->ids_indexed < recording->file_id_count; finder->ids_indexed++) {
        const pd_file_id *id = &recording->file_ids[finder->ids_indexed];
        if (id->cpumode == PD_CPUMODE_GUEST_KERNEL || id->cpumode == PD_CPUMODE_GUEST_USER)
            continue;
        bool kernel = id->cpumode == PD_CPUMODE_KERNEL;
        pd_bytes name = id->filename;
        if (kernel && (pd_starts_with(name, "[kernel.kallsyms") ||
                       pd_starts_with(pd_base_name(name), "vmlinu")))
            name = pd_string(PD_KERNEL_NAME);
        else if (kernel)
            name = kernel_module_name(finder->profile->cx, name, name);
        uint32_t number = pd_intern(finder->profile->cx, &finder->id_names, name);
        uint32_t index = (uint32_t)finder->ids_indexed,
                 before = pd_table_get(&finder->id_of_name, 0, number);
        /* Containers have different files at one path, and the list does not say whose is which. */
        if (!kernel && before != PD_NONE &&
            (before == SEVERAL_IDS ||
             !pd_build_id_fits(&recording->file_ids[before].build_id, &id->build_id)))
            index = SEVERAL_IDS;
        PD_IGNORE(pd_table_put(finder->profile->cx, &finder->id_of_name, 0, number, index));
    }
}

static pd_build_id listed_build_id(pd_module_finder *finder, pd_bytes name) {
    const pd_recording *recording = pd_reader_recording(finder->reader);
    index_build_ids(finder, recording);
    uint32_t number = pd_interned(finder->profile->cx, &finder->id_names, name);
    uint32_t index = number == PD_NONE ? PD_NONE : pd_table_get(&finder->id_of_name, 0, number);
    return index >= SEVERAL_IDS ? (pd_build_id){0} : recording->file_ids[index].build_id;
}

static pd_bytes id_bytes(const pd_image *image) {
    return pd_bytes_at(image->build_id.bytes, image->build_id.size);
}

static void index_map_ids(pd_module_finder *finder) {
    pd_context *cx = finder->profile->cx;
    const pd_images *images = &finder->processes->images;
    for (; finder->images_indexed < images->all.count; finder->images_indexed++) {
        const pd_image *image = &PD_AT(&images->all, finder->images_indexed);
        if (!image->build_id.size ||
            (image->kind != PD_IMAGE_KERNEL && image->kind != PD_IMAGE_KERNEL_MODULE))
            continue;
        uint32_t number = pd_intern(cx, &finder->map_ids, id_bytes(image));
        uint32_t owner = pd_table_get(&finder->owner_of_map_id, 0, number);
        if (owner == PD_NONE)
            owner = finder->images_indexed;
        else if (owner != SEVERAL_IDS &&
                 !pd_bytes_equal(PD_AT(&images->all, owner).path, image->path))
            owner = SEVERAL_IDS;
        PD_IGNORE(pd_table_put(cx, &finder->owner_of_map_id, 0, number, owner));
    }
}

/* No two kernel modules are one build, yet perf 6.17 can write one id into all their maps. */
static bool has_shared_id(pd_module_finder *finder, const pd_image *image) {
    if (image->kind != PD_IMAGE_KERNEL_MODULE || !image->build_id.size) return false;
    index_map_ids(finder);
    uint32_t number = pd_interned(finder->profile->cx, &finder->map_ids, id_bytes(image));
    return pd_table_get(&finder->owner_of_map_id, 0, number) == SEVERAL_IDS;
}

/* The size of an address in a vdso; 0 for any other image. */
static uint8_t vdso_word(const pd_image *image) {
    return image->kind != PD_IMAGE_VDSO ? 0 : image->is_low ? 4 : 8;
}

/* A 64-bit machine has a second vdso, for 32-bit processes. */
static bool is_second_vdso(const pd_module_finder *finder, const pd_image *image) {
    pd_bytes arch = pd_reader_recording(finder->reader)->arch;
    (void)pd_drop_suffix(&arch, "le");
    return vdso_word(image) == 4 && (pd_ends_with(arch, "64") || pd_bytes_are(arch, "s390x"));
}

static pd_module_symbols *symbols_of(pd_module_finder *finder, const pd_image *image) {
    pd_module_key key = {.path = image->path,
                         .build_id = image->build_id,
                         .version = image->version,
                         .word = vdso_word(image),
                         .pid = image->pid,
                         .reference = image->reference,
                         .address = image->address};
    switch (image->kind) {
    case PD_IMAGE_FILE: key.kind = PD_MODULE_FILE; break;
    case PD_IMAGE_VDSO: key.kind = PD_MODULE_VDSO; break;
    case PD_IMAGE_JIT: key.kind = PD_MODULE_JIT; break;
    case PD_IMAGE_JITDUMP: key.kind = PD_MODULE_JITDUMP; break;
    case PD_IMAGE_KERNEL: key.kind = PD_MODULE_KERNEL; break;
    case PD_IMAGE_KERNEL_MODULE: key.kind = PD_MODULE_KERNEL_MODULE; break;
    default: return NULL;
    }
    return pd_module_symbols_for(finder->symbols, &key);
}

static bool is_in_kernel(pd_image_kind kind) {
    return kind == PD_IMAGE_KERNEL || kind == PD_IMAGE_KERNEL_MODULE || kind == PD_IMAGE_KSYMBOL ||
           kind == PD_IMAGE_GUEST;
}

static pd_module describe(pd_module_finder *finder, pd_image image) {
    pd_module module = {.image = image,
                        .short_name =
                            is_bracketed(image.path) ? image.path : pd_base_name(image.path),
                        .kernel = is_in_kernel(image.kind)};
    pd_bytes listed_as = is_second_vdso(finder, &image) ? pd_string("[vdso32]") : image.path;
    if (module.kernel) {
        module.short_name = kernel_module_name(finder->profile->cx, image.path, module.short_name);
        if (is_bracketed(module.short_name)) listed_as = module.short_name;
    }
    module.label = bracketed(finder->profile->cx, module.short_name, '-');
    if ((!image.build_id.size && image.kind != PD_IMAGE_GUEST) || has_shared_id(finder, &image))
        module.image.build_id = listed_build_id(finder, listed_as);
    if (image.kind == PD_IMAGE_KERNEL_MODULE)
        pd_symbols_take_processor(finder->symbols, finder->reader);
    return module;
}

static uint32_t add_module(pd_module_finder *finder, uint32_t image) {
    pd_profile *profile = finder->profile;
    pd_context *cx = profile->cx;
    if (!PD_EXTEND(cx, &finder->of_image, (size_t)image + 1)) return PD_UNKNOWN_MODULE;
    pd_module module = describe(finder, PD_AT(&finder->processes->images.all, image));
    pd_module_symbols *symbols = symbols_of(finder, &module.image);

    /* Maps with and without a build id of their own can show the same file. */
    uint32_t number = symbols ? pd_table_get(&finder->of_symbols, 0, symbols->index) : PD_NONE;
    if (number == PD_NONE) {
        number = (uint32_t)profile->modules.count;
        if (!append(finder, module, symbols) ||
            (symbols && !pd_table_put(cx, &finder->of_symbols, 0, symbols->index, number)))
            return PD_UNKNOWN_MODULE;
    }
    return PD_AT(&finder->of_image, image) = number;
}

uint32_t pd_module_add(pd_module_finder *finder, uint32_t image) {
    /* The kernel goes first, since its build id chooses the kallsyms for its modules, and may
     * stand for that of its vdso. */
    const pd_images *images = &finder->processes->images;
    pd_image_kind kind = PD_AT(&images->all, image).kind;
    if ((kind == PD_IMAGE_KERNEL_MODULE || kind == PD_IMAGE_VDSO) &&
        !pd_has_module(finder, images->kernel))
        (void)add_module(finder, images->kernel);
    return add_module(finder, image);
}

void pd_find_replaced_modules(pd_module_finder *finder) {
    pd_profile *profile = finder->profile;
    const pd_images *images = &finder->processes->images;
    for (size_t i = 0; i < finder->of_image.count; i++)
        if (PD_AT(&finder->of_image, i) && pd_image_was_replaced(images, &PD_AT(&images->all, i)))
            PD_AT(&profile->modules, PD_AT(&finder->of_image, i)).is_replaced = true;
}
