#include "timeline/images.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/cursor.h"

enum {
    PROT_WRITABLE = 2,
    PROT_EXECUTE = 4,
    PROT_SIMPLEPERF_JIT = 0x4000,
    MAP_HUGE_PAGES = 0x40000
};

static uint32_t number_image(pd_context *cx, pd_images *images, pd_image image) {
    uint64_t numbers[] = {
        image.kind,         (uint32_t)image.pid,   image.address, image.build_id.size,
        image.path.size,    image.is_writable,     image.is_low,  image.inode.device,
        image.inode.number, image.inode.generation};
    pd_buffer *key = &images->key;
    PD_CLEAR(key);
    if (!pd_buffer_add(cx, key, pd_bytes_at(numbers, sizeof numbers)) ||
        !pd_buffer_add(cx, key, image.path) || !pd_buffer_add(cx, key, image.reference) ||
        !pd_buffer_add(cx, key, pd_bytes_at(image.build_id.bytes, image.build_id.size)) ||
        !PD_RESERVE(cx, &images->all, 1u))
        return PD_NONE;
    uint32_t number = pd_intern(cx, &images->keys, pd_buffer_bytes(key));
    if (number != images->all.count) return number;

    /* The interner's copy of the key lasts, so the image's strings can point into it. */
    pd_cursor kept = pd_cursor_over(PD_AT(&images->keys.strings, number), false);
    pd_skip(&kept, sizeof numbers);
    image.path = pd_take_bytes(&kept, image.path.size);
    image.reference = pd_take_bytes(&kept, image.reference.size);
    PD_APPEND_RESERVED(&images->all, image);
    return number;
}

bool pd_is_executable_map(const pd_record *record) {
    if (record->type == PD_RECORD_MMAP2 && record->as.mmap.prot)
        return record->as.mmap.prot & PROT_EXECUTE;
    return !(record->misc & PD_MISC_MMAP_DATA);
}

bool pd_has_no_file(const pd_mmap *mmap) {
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage",
                                           "/SYSV",  "[stack",    "[heap]"};
    for (size_t i = 0; i < PD_COUNT_OF(prefixes); i++)
        if (pd_starts_with(mmap->filename, prefixes[i])) return true;
    return mmap->flags & MAP_HUGE_PAGES;
}

static uint32_t number_jit_image(pd_context *cx, pd_images *images, int32_t pid, bool is_writable) {
    char perf_map[32];
    (void)snprintf(perf_map, sizeof perf_map, "/tmp/perf-%" PRId32 ".map", pid);
    return number_image(cx, images,
                        (pd_image){.kind = PD_IMAGE_JIT,
                                   .path = pd_string(perf_map),
                                   .pid = pid,
                                   .is_writable = is_writable});
}

uint32_t pd_jit_image(pd_context *cx, pd_images *images, int32_t pid) {
    return number_jit_image(cx, images, pid, false);
}

uint32_t pd_jitdump_image(pd_context *cx, pd_images *images, int32_t pid, pd_bytes path) {
    return number_image(cx, images, (pd_image){.kind = PD_IMAGE_JITDUMP, .path = path, .pid = pid});
}

bool pd_image_may_hold_jit(const pd_image *image) {
    return image->kind == PD_IMAGE_JIT ||
           (image->kind == PD_IMAGE_FILE &&
            (pd_starts_with(image->path, "/memfd:") || pd_starts_with(image->path, "[anon") ||
             pd_starts_with(image->path, "/dev/shm/")));
}

static pd_map user_map(pd_context *cx, pd_images *images, const pd_record *record, pd_map map) {
    const pd_mmap *mmap = &record->as.mmap;
    pd_image image = {.path = mmap->filename, .build_id = mmap->build_id};
    if (pd_bytes_are(mmap->filename, "[vdso]")) {
        image.kind = PD_IMAGE_VDSO;
        image.is_low = mmap->start <= UINT32_MAX;
        map.position = 0;
    } else if (!pd_has_no_file(mmap)) {
        image.kind = PD_IMAGE_FILE;
        if (!image.build_id.size && !pd_image_may_hold_jit(&image))
            image.inode = (pd_inode){(uint64_t)mmap->major << 32 | mmap->minor, mmap->inode,
                                     mmap->inode_generation};
        /* simpleperf lists the symbols of such a map by run-time address. */
        if (!(mmap->prot & PROT_SIMPLEPERF_JIT)) map.position = mmap->pgoff;
    } else if (pd_is_executable_map(record)) {
        map.image = number_jit_image(cx, images, mmap->pid, mmap->prot & PROT_WRITABLE);
        return map;
    } else {
        image.kind = PD_IMAGE_DATA;
    }
    map.image = number_image(cx, images, image);
    return map;
}

static bool is_same_file(pd_inode a, pd_inode b) {
    return a.number == b.number && (a.generation == b.generation || !a.generation || !b.generation);
}

void pd_image_note_mapped(pd_context *cx, pd_images *images, uint32_t number) {
    pd_image *image = &PD_AT(&images->all, number);
    if (image->history || !image->inode.number) return;
    pd_buffer *key = &images->key;
    PD_CLEAR(key);
    if (!pd_buffer_add(cx, key, pd_bytes_at(&image->inode.device, sizeof image->inode.device)) ||
        !pd_buffer_add(cx, key, image->path))
        return;
    uint32_t place = pd_intern(cx, &images->history_keys, pd_buffer_bytes(key));
    if (place == PD_NONE || !PD_EXTEND(cx, &images->histories, (size_t)place + 1)) return;

    pd_path_history *history = &PD_AT(&images->histories, place);
    bool is_same = is_same_file(history->latest, image->inode);
    if (history->latest.number && !is_same) history->version++;
    if (!is_same || image->inode.generation) history->latest = image->inode;
    image->history = place + 1;
    image->version = history->version;
}

/* Splits "[kernel.kallsyms]_text" after its bracket. */
static pd_bytes take_bracketed(pd_cursor *name) {
    pd_bytes whole = pd_rest(name);
    (void)pd_take_until(name, ']');
    return pd_bytes_at(whole.data, whole.size - name->left);
}

static pd_map kernel_map(pd_context *cx, pd_images *images, const pd_record *record, pd_map map) {
    const pd_mmap *mmap = &record->as.mmap;
    pd_image image = {.path = mmap->filename, .build_id = mmap->build_id};
    pd_cursor name = pd_cursor_over(mmap->filename, false);
    if ((record->misc & PD_MISC_CPUMODE) == PD_CPUMODE_GUEST_KERNEL) {
        image.kind = PD_IMAGE_GUEST;
        if (pd_peek(&name) == '[') image.path = take_bracketed(&name);
    } else if (pd_starts_with(image.path, "[kernel.kallsyms")) {
        image.kind = PD_IMAGE_KERNEL;
        image.path = pd_string(PD_KERNEL_NAME);
        (void)take_bracketed(&name);
        image.reference = pd_rest(&name);
        image.address = mmap->pgoff;
    } else {
        image.kind = PD_IMAGE_KERNEL_MODULE;
        image.address = mmap->start;
    }
    /* The recorder was not allowed to see the kernel's addresses. */
    if (map.end == 0 && image.kind != PD_IMAGE_KERNEL_MODULE) map.end = UINT64_MAX;
    map.image = number_image(cx, images, image);
    if (image.kind == PD_IMAGE_KERNEL && map.image != PD_NONE) images->kernel = map.image;
    return map;
}

pd_map pd_map_of_mmap(pd_context *cx, pd_images *images, const pd_record *record) {
    const pd_mmap *mmap = &record->as.mmap;
    pd_map map = {mmap->start, pd_add_capped(mmap->start, mmap->length), mmap->start, PD_NONE};
    unsigned mode = record->misc & PD_MISC_CPUMODE;
    if (mode == PD_CPUMODE_KERNEL || mode == PD_CPUMODE_GUEST_KERNEL)
        return kernel_map(cx, images, record, map);
    return user_map(cx, images, record, map);
}

pd_map pd_map_of_ksymbol(pd_context *cx, pd_images *images, const pd_ksymbol *ksymbol) {
    pd_image image = {.kind = PD_IMAGE_KSYMBOL, .path = ksymbol->name};
    return (pd_map){ksymbol->address, pd_add_capped(ksymbol->address, ksymbol->length), 0,
                    number_image(cx, images, image)};
}

pd_map pd_map_of_any_kernel(pd_context *cx, pd_images *images) {
    pd_image image = {.kind = PD_IMAGE_KERNEL, .path = pd_string(PD_KERNEL_NAME)};
    return (pd_map){.image = number_image(cx, images, image)};
}
