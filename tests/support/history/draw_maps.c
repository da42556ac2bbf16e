/* Maps of every kind, each with the image that it shows. */
#include "support/history/drawing.h"

enum { READ = 1, WRITE = 2, EXECUTE = 4, SIMPLEPERF_JIT = 0x4000, HUGE_TLB = 0x40000 };

static void draw_range(drawing *d, history_step *step) {
    static const size_t lengths[] = {2, 1, 1, 2, 3, 4, HISTORY_PAGES, 0};
    size_t first = tw_below(d->choices, HISTORY_PAGES);
    size_t count = tw_least(TW_ANY(d->choices, lengths), HISTORY_PAGES - first);
    step->map.start = step->position = history_page_start(d->h, first);
    step->map.length = count * d->h->page_size;
    step->map.pgoff = tw_below(d->choices, 4) * d->h->page_size;
}

static void set_name(history_step *step, pd_image_kind kind, const char *name, const char *path) {
    step->map.filename = model_bytes_of(name);
    step->image = (pd_image){.kind = kind, .path = model_bytes_of(path)};
}

static void draw_build_id(drawing *d, history_step *step) {
    if (step->is_old_form || !tw_one_in(d->choices, 4)) return;
    size_t choice = tw_below(d->choices, 4);
    step->map.build_id = (pd_build_id){.size = choice < 2 ? 20 : 16, .bytes[15] = choice % 2};
    step->image.build_id = step->map.build_id;
}

static void draw_file(drawing *d, history_step *step) {
    static const char *const paths[] = {"/bin/app", "/bin/app", "/bin/app", "/lib/so",
                                        HISTORY_JITDUMP};
    const char *path = TW_ANY(d->choices, paths);
    set_name(step, PD_IMAGE_FILE, path, path);
    step->is_file = true;
    draw_build_id(d, step);
    bool is_by_address = !step->is_old_form && tw_one_in(d->choices, 16);
    step->map.prot |= is_by_address ? SIMPLEPERF_JIT : 0;
    if (!is_by_address) step->position = step->map.pgoff;
    if (step->is_old_form || step->map.build_id.size) return;
    size_t choice = tw_below(d->choices, 45);
    step->map.inode = choice % 3;
    step->map.inode_generation = choice / 3 % 3;
    step->map.major = choice / 9 == 3;
    step->map.minor = choice / 9 == 4;
    step->image.inode = (pd_inode){(uint64_t)step->map.major << 32 | step->map.minor,
                                   step->map.inode, step->map.inode_generation};
}

/* A JIT may map its code from a file that exists only in memory. */
static void draw_file_in_memory(drawing *d, history_step *step) {
    static const char *const paths[] = {"/memfd:jit", "[anon:code]", "/dev/shm/code"};
    const char *path = TW_ANY(d->choices, paths);
    set_name(step, PD_IMAGE_FILE, path, path);
    step->position = step->map.pgoff;
    step->map.inode = 1 + tw_below(d->choices, 2);
}

/* Without `prot`, a bit in `misc` says whether memory holds code. */
static void draw_memory(drawing *d, history_step *step) {
    static const char *const names[] = {"//anon",  "/dev/zero", "/anon_hugepage", "/SYSV00",
                                        "[stack]", "[heap]",    "/huge/file"};
    static const uint32_t prots[] = {READ | EXECUTE, READ | EXECUTE, READ | WRITE | EXECUTE,
                                     READ | WRITE, 0};
    const char *name = names[tw_below(d->choices, TW_COUNT(names) - step->is_old_form)];
    if (model_equal(name, "/huge/file")) step->map.flags = HUGE_TLB;
    uint32_t prot = step->map.prot = step->is_old_form ? 0 : TW_ANY(d->choices, prots);
    bool says_data = tw_one_in(d->choices, 4);
    step->at.misc |= says_data ? PD_MISC_MMAP_DATA : 0;
    if (prot ? !(prot & EXECUTE) : says_data) {
        set_name(step, PD_IMAGE_DATA, name, name);
        return;
    }
    set_name(step, PD_IMAGE_JIT, name,
             MODEL_TEXT("/tmp/perf-", model_signed(step->at.pid), ".map"));
    step->image.pid = step->at.pid;
    step->image.is_writable = prot & WRITE;
}

static void draw_vdso(drawing *d, history_step *step) {
    set_name(step, PD_IMAGE_VDSO, "[vdso]", "[vdso]");
    draw_build_id(d, step);
    step->image.is_low = step->map.start >> 32 == 0;
    step->position = 0;
}

/* A recorder that may not see the kernel's addresses writes zeros. */
static void hide_addresses(drawing *d, history_step *step) {
    if (tw_one_in(d->choices, 6)) step->map.start = step->map.length = step->position = 0;
}

static void draw_kernel(drawing *d, history_step *step) {
    const char *symbol = tw_one_in(d->choices, 2) ? "_stext" : "_text";
    set_name(step, PD_IMAGE_KERNEL, MODEL_TEXT(PD_KERNEL_NAME, symbol), PD_KERNEL_NAME);
    step->image.reference = model_bytes_of(symbol);
    step->image.address = step->map.pgoff;
    step->at.misc = PD_CPUMODE_KERNEL;
    draw_build_id(d, step);
    hide_addresses(d, step);
}

static void draw_module(drawing *d, history_step *step) {
    set_name(step, PD_IMAGE_KERNEL_MODULE, "/lib/a.ko", "/lib/a.ko");
    step->at.misc = PD_CPUMODE_KERNEL;
    hide_addresses(d, step);
    step->image.address = step->map.start;
}

static void draw_guest(drawing *d, history_step *step) {
    if (tw_one_in(d->choices, 2))
        set_name(step, PD_IMAGE_GUEST, "/guest/a.ko", "/guest/a.ko");
    else
        set_name(step, PD_IMAGE_GUEST, "[guest.kernel.kallsyms]_text", "[guest.kernel.kallsyms]");
    step->at.misc = PD_CPUMODE_GUEST_KERNEL;
    if (tw_one_in(d->choices, 2)) step->map.pid = step->at.pid = -(int32_t)tw_below(d->choices, 2);
    hide_addresses(d, step);
}

void history_draw_map(drawing *d, history_step *step) {
    static void (*const kinds[])(drawing *, history_step *) = {
        draw_file,   draw_file,           draw_file, draw_file,   draw_memory, draw_memory,
        draw_memory, draw_file_in_memory, draw_vdso, draw_kernel, draw_module, draw_guest};
    step->map.pid = step->at.pid;
    step->map.tid = step->at.tid;
    step->map.prot = READ | EXECUTE;
    step->at.misc = PD_CPUMODE_USER;
    step->is_old_form = tw_one_in(d->choices, 6);
    draw_range(d, step);
    TW_ANY(d->choices, kinds)(d, step);
}

void history_draw_ksymbol(drawing *d, history_step *step) {
    step->name = tw_one_in(d->choices, 2) ? "bpf_prog_b" : "bpf_prog_a";
    draw_range(d, step);
    set_name(step, PD_IMAGE_KSYMBOL, step->name, step->name);
    step->position = 0;
}
