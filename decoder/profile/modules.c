#include "profile/modules.h"

#include "common/cursor.h"

bool pd_binaries_open(pd_binaries *binaries, pd_context *cx, const pd_reader *reader,
                      const pd_images *images, const pd_files *files) {
    *binaries = (pd_binaries){
        .cx = cx, .reader = reader, .images = images, .symbols = pd_symbols_open(cx, files)};
    if (!binaries->symbols) return false;
    pd_symbols_take_features(binaries->symbols, reader);
    pd_bytes name = pd_string("[unknown]");
    pd_binary unknown = {
        .image = {.kind = PD_IMAGE_DATA, .path = name}, .short_name = name, .label = name};
    return PD_APPEND(cx, &binaries->all, unknown);
}

static pd_bytes base_name(pd_bytes path) {
    pd_bytes name = path;
    for (pd_cursor c = pd_cursor_over(path, false); c.left;) name = pd_take_until(&c, '/');
    return name;
}

static bool is_bracketed(pd_bytes name) {
    return pd_starts_with(name, "[") && pd_ends_with(name, "]");
}

/* `dash` is written in place of each '-'. */
static pd_bytes bracketed(pd_context *cx, pd_bytes name, uint8_t dash) {
    if (is_bracketed(name)) return name;
    uint8_t *text = pd_arena_allocate(cx, name.size + 2), *at = text;
    if (!text) return name;
    *at++ = '[';
    for (pd_cursor c = pd_cursor_over(name, false); c.left; at++)
        if ((*at = pd_u8(&c)) == '-') *at = dash;
    *at = ']';
    return pd_bytes_at(text, name.size + 2);
}

/* "/lib/modules/snd-pcm.ko.xz" is "[snd_pcm]". A path that is no module's gives `otherwise`. */
static pd_bytes module_name(pd_context *cx, pd_bytes path, pd_bytes otherwise) {
    if (is_bracketed(path)) return path;
    pd_cursor rest = pd_cursor_over(base_name(path), false);
    pd_bytes stem = pd_take_until(&rest, '.');
    return pd_bytes_are(pd_take_until(&rest, '.'), "ko") ? bracketed(cx, stem, '_') : otherwise;
}

/* The kernel's entry may bear the path of a vmlinux, and a module's map may lack its path, so
 * those go by their short names. In pipe mode the list grows as records arrive. */
static void index_build_ids(pd_binaries *binaries, const pd_recording *recording) {
    for (; binaries->ids_seen < recording->file_id_count; binaries->ids_seen++) {
        const pd_file_id *id = &recording->file_ids[binaries->ids_seen];
        if (id->cpumode >= PD_CPUMODE_GUEST_KERNEL) continue;
        bool kernel = id->cpumode == PD_CPUMODE_KERNEL;
        pd_bytes name = id->filename;
        if (kernel &&
            (pd_starts_with(name, "[kernel.kallsyms") || pd_starts_with(base_name(name), "vmlinu")))
            name = pd_string(PD_KERNEL_NAME);
        else if (kernel)
            name = module_name(binaries->cx, name, name);
        uint32_t number = pd_intern(binaries->cx, &binaries->id_names, name);
        (void)pd_table_put(binaries->cx, &binaries->id_of_name, 0, number,
                           (uint32_t)binaries->ids_seen);
    }
}

static pd_build_id listed_build_id(pd_binaries *binaries, pd_bytes name) {
    const pd_recording *recording = pd_reader_recording(binaries->reader);
    index_build_ids(binaries, recording);
    uint32_t number = pd_interned(binaries->cx, &binaries->id_names, name);
    uint32_t index = number == PD_NONE ? PD_NONE : pd_table_get(&binaries->id_of_name, 0, number);
    return index == PD_NONE ? (pd_build_id){0} : recording->file_ids[index].build_id;
}

static pd_module_symbols *module_of(pd_binaries *binaries, const pd_image *image) {
    pd_module_key key = {.path = image->path,
                         .build_id = image->build_id,
                         .pid = image->pid,
                         .reference = image->reference,
                         .address = image->address};
    switch (image->kind) {
    case PD_IMAGE_FILE: key.kind = PD_MODULE_FILE; break;
    case PD_IMAGE_VDSO: key.kind = PD_MODULE_VDSO; break;
    case PD_IMAGE_JIT: key.kind = PD_MODULE_JIT; break;
    case PD_IMAGE_KERNEL: key.kind = PD_MODULE_KERNEL; break;
    case PD_IMAGE_KERNEL_MODULE: key.kind = PD_MODULE_KERNEL_MODULE; break;
    default: return NULL;
    }
    return pd_module_symbols_for(binaries->symbols, &key);
}

static pd_binary describe(pd_binaries *binaries, pd_image image) {
    pd_binary binary = {.image = image,
                        .short_name = is_bracketed(image.path) ? image.path : base_name(image.path),
                        .kernel = image.kind == PD_IMAGE_KSYMBOL || image.kind >= PD_IMAGE_KERNEL};
    pd_bytes listed_as = image.path;
    if (binary.kernel) {
        binary.short_name = module_name(binaries->cx, image.path, binary.short_name);
        if (is_bracketed(binary.short_name)) listed_as = binary.short_name;
    }
    binary.label = bracketed(binaries->cx, binary.short_name, '-');
    if (!image.build_id.size && image.kind != PD_IMAGE_GUEST)
        binary.image.build_id = listed_build_id(binaries, listed_as);
    binary.module = module_of(binaries, &binary.image);
    return binary;
}

static uint32_t meet(pd_binaries *binaries, uint32_t image) {
    pd_context *cx = binaries->cx;
    while (binaries->of_image.count <= image)
        if (!PD_PUSH(cx, &binaries->of_image)) return PD_UNKNOWN_BINARY;
    pd_binary binary = describe(binaries, binaries->images->all.items[image]);

    /* Maps with and without a build id of their own can show the same file. */
    uint32_t number =
        binary.module ? pd_table_get(&binaries->of_module, 0, binary.module->index) : PD_NONE;
    if (number == PD_NONE) {
        number = (uint32_t)binaries->all.count;
        if (!PD_APPEND(cx, &binaries->all, binary)) return PD_UNKNOWN_BINARY;
        if (binary.module)
            (void)pd_table_put(cx, &binaries->of_module, 0, binary.module->index, number);
    }
    return binaries->of_image.items[image] = number;
}

uint32_t pd_binary_meet(pd_binaries *binaries, uint32_t image) {
    /* It is the kernel's build id that tells which kallsyms has the right names for its modules. */
    uint32_t kernel = binaries->images->kernel;
    if (binaries->images->all.items[image].kind == PD_IMAGE_KERNEL_MODULE &&
        !pd_binary_is_met(binaries, kernel))
        (void)meet(binaries, kernel);
    return meet(binaries, image);
}

static int by_samples(const void *a, const void *b, void *context) {
    const pd_binary *all = context;
    return pd_order(all[*(const uint32_t *)b].samples, all[*(const uint32_t *)a].samples);
}

pd_index_list pd_binaries_missing(pd_binaries *binaries) {
    pd_index_list missing = {0};
    for (uint32_t i = 0; i < binaries->all.count; i++) {
        const pd_binary *binary = &binaries->all.items[i];
        if (!binary->samples || !binary->module) continue;
        pd_module_state state = pd_module_symbols_search(binaries->symbols, binary->module);
        if (state == PD_MODULE_MISSING || state == PD_MODULE_MISMATCH)
            (void)PD_APPEND(binaries->cx, &missing, i);
    }
    (void)PD_SORT(binaries->cx, &missing, by_samples, binaries->all.items);
    return missing;
}
