#include "timeline/images.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/cursor.h"

enum { PROT_EXECUTE = 4, PROT_SIMPLEPERF_JIT = 0x4000, MAP_HUGE_PAGES = 0x40000 };

static uint32_t number_image(pd_context *cx, pd_images *images, pd_image image) {
    uint64_t numbers[] = {image.kind, (uint32_t)image.pid, image.address, image.build_id.size,
                          image.path.size};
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

static bool is_executable(const pd_record *record) {
    if (record->type == PD_RECORD_MMAP2 && record->as.mmap.prot)
        return record->as.mmap.prot & PROT_EXECUTE;
    return !(record->misc & PD_MISC_MMAP_DATA);
}

static bool has_no_file(const pd_mmap *mmap) {
    static const char *const prefixes[] = {"//anon", "/dev/zero", "/anon_hugepage",
                                           "/SYSV",  "[stack",    "[heap]"};
    for (size_t i = 0; i < PD_COUNT_OF(prefixes); i++)
        if (pd_starts_with(mmap->filename, prefixes[i])) return true;
    return mmap->flags & MAP_HUGE_PAGES;
}

static pd_map user_map(pd_context *cx, pd_images *images, const pd_record *record, pd_map map) {
    const pd_mmap *mmap = &record->as.mmap;
    pd_image image = {.path = mmap->filename, .build_id = mmap->build_id};
    char perf_map[32];
    if (pd_bytes_are(mmap->filename, "[vdso]")) {
        image.kind = PD_IMAGE_VDSO;
        map.position = 0;
    } else if (!has_no_file(mmap)) {
        image.kind = PD_IMAGE_FILE;
        /* simpleperf lists the symbols of such a map by run-time address. */
        if (!(mmap->prot & PROT_SIMPLEPERF_JIT)) map.position = mmap->pgoff;
    } else if (is_executable(record)) {
        (void)snprintf(perf_map, sizeof perf_map, "/tmp/perf-%" PRId32 ".map", mmap->pid);
        image = (pd_image){.kind = PD_IMAGE_JIT, .path = pd_string(perf_map), .pid = mmap->pid};
    } else {
        image.kind = PD_IMAGE_DATA;
    }
    map.image = number_image(cx, images, image);
    return map;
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
