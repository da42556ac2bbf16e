#include "support/generator/secrets.h"

#include <inttypes.h>
#include <string.h>

#include "support/writer/writer_elf.h"
#include "support/writer/writer_text.h"
#include "support/writer/writer_tracing.h"

enum { KERNEL, MODULE, BPF, PROGRAM, JIT, FIRST_DRAWN_MAP };
enum { TRACEPOINT, OFF_CPU, BREAKPOINT };
enum { PARENT = 100, CHILD, STRANGER, PAGE = 4096, MOST_STEPS = 6, MOST_FRAMES = 4 };
enum { READ = 1, WRITE = 2, EXECUTE = 4 };

struct writer {
    tw_secrets s;
    tw_recording *r;
    tw_choices choices;
    unsigned sender;
    size_t second_event;  /* its kind; with any other number, the clock is alone */
    uint64_t marker_word; /* the marker's first bytes, as a register holds them */
};

static pd_bytes bytes_of(const char *string) {
    return (pd_bytes){(const uint8_t *)string, strlen(string)};
}

static pd_bytes kept(struct writer *w, tw_buffer *buffer) {
    pd_bytes bytes = {tw_keep(w->r, buffer->data, buffer->size), buffer->size};
    tw_release(buffer);
    return bytes;
}

static tw_buffer new_buffer(const struct writer *w) {
    return (tw_buffer){.big_endian = w->r->data.big_endian};
}

/* The two senders' maps lie in opposite orders, and at other distances. */
static uint64_t add_secret_map(struct writer *w, int32_t pid, uint64_t area, uint64_t size) {
    size_t number = w->s.map_count++;
    uint64_t slot = w->sender ? TW_MOST_SECRET_MAPS - number : number + 1;
    uint64_t start = area + (slot << 24) + (0x137 + 0x29 * number + 0x455 * w->sender) * PAGE;
    w->s.maps[number] = (struct tw_secret_map){pid, start, size};
    return start;
}

static uint64_t address_in(struct writer *w, size_t map) {
    return w->s.maps[map].start + (0x400 + 0x10 * tw_below(&w->choices, 16)) % w->s.maps[map].size;
}

/* One in a map of the process's or, as a broken stack has them, the marker. */
static uint64_t user_address(struct writer *w, int32_t pid) {
    size_t map = PROGRAM + tw_below(&w->choices, w->s.map_count - PROGRAM);
    bool is_own = (w->s.maps[map].pid == STRANGER) == (pid == STRANGER);
    return is_own && !tw_one_in(&w->choices, 8) ? address_in(w, map) : w->marker_word;
}

static uint64_t kernel_address(struct writer *w) {
    return address_in(w, tw_below(&w->choices, PROGRAM));
}

static void add_clock(struct writer *w) {
    static const uint64_t optional[] = {
        PD_SAMPLE_ADDR,      PD_SAMPLE_PHYS_ADDR, PD_SAMPLE_RAW,       PD_SAMPLE_AUX,
        PD_SAMPLE_REGS_INTR, PD_SAMPLE_CGROUP,    PD_SAMPLE_REGS_USER, PD_SAMPLE_BRANCH_STACK};
    enum { X86_FRAME_REGISTERS = 7 << 6, AARCH64_LINK_REGISTER = 1 << 30 };
    bool is_aarch64 = tw_one_in(&w->choices, 4);
    if (is_aarch64) tw_str(tw_feature(w->r, PD_FEATURE_ARCH), "aarch64");
    pd_attr attr = {PD_TYPE_SOFTWARE, .sample_type = TW_USUAL_FIELDS, .sample_regs_intr = 7,
                    .sample_regs_user =
                        is_aarch64 ? AARCH64_LINK_REGISTER | 3 : X86_FRAME_REGISTERS,
                    .sig_data = w->marker_word};
    for (size_t i = 0; i < TW_COUNT(optional); i++)
        if (tw_one_in(&w->choices, 2)) attr.sample_type |= optional[i];
    if (tw_one_in(&w->choices, 2)) attr.sample_type |= PD_SAMPLE_REGS_USER | PD_SAMPLE_STACK_USER;
    tw_add_event(w->r, "cpu-clock", &attr);
}

static void add_tracepoint(struct writer *w) {
    tw_add_tracepoint(w->r, tw_one_in(&w->choices, 2) ? "syscalls:sys_exit_mmap" : "kmem:kmalloc",
                      7,
                      TW_FIELD("char prev_comm[16]", 8, 16, 0)         //
                      TW_FIELD("char name[8]", 24, 8, 0)               //
                      TW_FIELD("long ret", 32, 8, 1)                   //
                      TW_FIELD("size_t count", 40, 8, 0)               //
                      TW_FIELD("unsigned long call_site", 48, 8, 0)    //
                      TW_FIELD("const void * ptr", 56, 8, 0)           //
                      TW_FIELD("u32 never_seen", 64, 4, 0)             //
                      TW_FIELD("__data_loc char[] filename", 68, 4, 0) //
                      TW_FIELD("__rel_loc char[] comm", 72, 4, 0)      //
                      TW_FIELD("unsigned long args[1]", 76, 8, 0)      //
                      TW_FIELD("char buf[]", 84, 0, 0));

    uint64_t kernel = w->s.maps[KERNEL].start;
    tw_set_tracing_data(w->r, 8, tw_format(w->r, "%" PRIx64 " T _text\n", kernel),
                        tw_format(w->r, "0x%" PRIx64 " : \"Begin\"\n0x%" PRIx64 " : \"Unmapped\"\n",
                                  kernel + 0x400, kernel - PAGE),
                        tw_format(w->r, "1 %s\n", w->s.marker));
}

static void add_off_cpu(struct writer *w) {
    tw_add_event(
        w->r, "offcpu-time",
        &(pd_attr){PD_TYPE_SOFTWARE, .config = 10,
                   .sample_type = (TW_USUAL_FIELDS | PD_SAMPLE_RAW) ^ PD_SAMPLE_CALLCHAIN});
}

static void add_breakpoint(struct writer *w) {
    uint64_t watched = w->s.maps[PROGRAM].start;
    tw_add_event(
        w->r, tw_format(w->r, "mem:%" PRIu64, watched),
        &(pd_attr){PD_TYPE_BREAKPOINT, .sample_type = TW_USUAL_FIELDS, .config1 = watched});
}

static void add_features(struct writer *w) {
    const char *marker = w->s.marker;
    tw_str(tw_feature(w->r, PD_FEATURE_HOSTNAME), marker);
    tw_str(tw_feature(w->r, PD_FEATURE_BOOT_ID), marker);
    tw_cstring(tw_feature(w->r, 77), marker);
    tw_cstring(&w->r->features[PD_FEATURE_NRCPUS], marker); /* a field of a later version */
    tw_buffer *out = tw_feature(w->r, PD_FEATURE_CMDLINE);
    tw_uint(out, 4, 1);
    tw_str(out, marker);
    tw_add_build_id(w->r, tw_format(w->r, "%s/other", w->s.home), PD_CPUMODE_USER,
                    TW_BYTES("other build"));
}

static void add_kernel(struct writer *w) {
    struct tw_secret_map kernel = w->s.maps[KERNEL], module = w->s.maps[MODULE];
    size_t form = tw_below(&w->choices, 5);
    w->s.hides_kernel = form == 4;
    uint64_t start = form >= 3 ? 0 : kernel.start;
    uint64_t end = form == 4 ? 0 : form >= 2 ? UINT64_MAX : kernel.start + kernel.size;
    tw_mmap(w->r, -1, start, end - start, form == 4 ? 0 : kernel.start, "[kernel.kallsyms]_text");
    tw_mmap(w->r, -1, module.start, module.size, 0, tw_format(w->r, "%s/driver.ko", w->s.home));
    tw_buffer *body = tw_begin(w->r, PD_RECORD_KSYMBOL, 0);
    TW_PUT(body, "8422", w->s.maps[BPF].start, w->s.maps[BPF].size, 1, 0);
    tw_text(body, "bpf_prog_1");
    tw_end(w->r);
}

static void add_map(struct writer *w, size_t number, uint32_t prot, uint64_t pgoff,
                    const char *name) {
    struct tw_secret_map map = w->s.maps[number];
    uint16_t misc = PD_CPUMODE_USER | (prot & EXECUTE ? 0 : PD_MISC_MMAP_DATA);
    tw_add_map(w->r, tw_one_in(&w->choices, 4) ? PD_RECORD_MMAP : PD_RECORD_MMAP2, misc,
               &(pd_mmap){map.pid, map.pid, map.start, map.size, pgoff, .prot = prot,
                          .filename = bytes_of(name)});
}

static void draw_map(struct writer *w) {
    const char *marker = w->s.marker;
    const struct {
        const char *name;
        uint32_t prot;
        bool has_file;
    } kinds[] = {{"/usr/lib/libc.so.6", READ | EXECUTE, true},
                 {tw_format(w->r, "/srv/%s/app.apk!/lib/libshop.so", marker), READ | EXECUTE, true},
                 {tw_format(w->r, "/usr/lib/../../%s/libshop.so", marker), READ | EXECUTE, true},
                 {tw_format(w->r, "/tmp/%s.db", marker), READ, true},
                 {"[vdso]", READ | EXECUTE, false},
                 {"//anon", READ | WRITE | EXECUTE, false},
                 {tw_format(w->r, "[anon:code from %s/a.dex]", w->s.home), READ | EXECUTE, false},
                 {tw_format(w->r, "[anon:%s]", marker), READ | WRITE, false},
                 {"[stack]", READ | WRITE, false},
                 {"/dev/mem", READ | WRITE, false}};
    size_t kind = tw_below(&w->choices, TW_COUNT(kinds)), number = w->s.map_count;
    int32_t pid = PARENT + (int32_t)tw_below(&w->choices, 3);
    /* The JIT map is given for any pid, so a process that it is not for must have no JIT code. */
    bool is_jit = !kinds[kind].has_file && strstr(kinds[kind].name, "anon");
    if (number == TW_MOST_SECRET_MAPS || (is_jit && pid == STRANGER)) return;
    bool is_secret_size = !kinds[kind].has_file && !(kinds[kind].prot & EXECUTE);
    uint64_t start =
        add_secret_map(w, pid, 0x7f0000000000, (2 + (uint64_t)is_secret_size * w->sender) * PAGE);
    add_map(w, number, kinds[kind].prot, kinds[kind].has_file ? PAGE : start, kinds[kind].name);
}

static void add_other_record(struct writer *w) {
    static const uint32_t types[] = {PD_RECORD_CGROUP, PD_RECORD_TEXT_POKE, PD_RECORD_AUXTRACE_INFO,
                                     PD_RECORD_FINISHED_INIT, 50};
    uint32_t type = TW_ANY(&w->choices, types);
    tw_buffer *body = tw_begin(w->r, type, 0);
    if (type == PD_RECORD_TEXT_POKE) TW_PUT(body, "822", kernel_address(w), 0, 8);
    if (type == PD_RECORD_CGROUP) tw_uint(body, 8, 1);
    if (type == PD_RECORD_CGROUP)
        tw_text(body, tw_format(w->r, "/user.slice/%s", w->s.marker));
    else
        tw_append(body, w->s.marker, 8);
    tw_end(w->r);
}

static pd_bytes tracepoint_data(struct writer *w, int32_t pid) {
    enum { NAME_AT = 84, REL_LOC_END = 76 };
    const char *marker = w->s.marker;
    tw_buffer raw = new_buffer(w);
    TW_PUT(&raw, "224", 7, 0, (uint32_t)pid);
    tw_append(&raw, "server\0\0", 8);
    tw_append(&raw, marker, 8); /* left over from an earlier name */
    tw_append(&raw, marker, 8);
    bool are_numbers = tw_one_in(&w->choices, 2);
    uint64_t address = address_in(w, JIT);
    TW_PUT(&raw, "88884", are_numbers ? (uint64_t)-2 : address, are_numbers ? 512 : address,
           kernel_address(w), address, (uint32_t)w->marker_word);
    TW_PUT(&raw, "448", (strlen(marker) + 1) << 16 | (NAME_AT + 4),
           4 << 16 | (NAME_AT - REL_LOC_END), w->marker_word);
    tw_cstring(&raw, "job");
    tw_cstring(&raw, marker);
    return kept(w, &raw);
}

/* Frame records, each with the marker between it and the next. */
static pd_bytes stack_at(struct writer *w, int32_t pid, uint64_t sp) {
    enum { FRAME = 24 };
    tw_buffer stack = new_buffer(w);
    for (size_t count = tw_below(&w->choices, MOST_FRAMES + 1); count; count--) {
        uint64_t caller = tw_one_in(&w->choices, 3) ? user_address(w, pid) : address_in(w, JIT);
        TW_PUT(&stack, "88", sp + stack.size + FRAME, caller);
        tw_append(&stack, w->s.marker, 8);
    }
    return kept(w, &stack);
}

static tw_words draw_callchain(struct writer *w, const tw_sample *sample, uint64_t user_ip,
                               bool has_user_part) {
    uint64_t *chain = tw_keep(w->r, NULL, (5 + MOST_FRAMES) * sizeof *chain), *end = chain;
    if (sample->misc == PD_CPUMODE_KERNEL && !tw_one_in(&w->choices, 3)) {
        *end++ = PD_CONTEXT_KERNEL;
        *end++ = sample->ip;
        *end++ = kernel_address(w);
    } else if (tw_one_in(&w->choices, 2)) {
        *end++ = PD_CONTEXT_FIRST; /* a marker that no kernel has yet */
    }
    if (has_user_part) {
        *end++ = PD_CONTEXT_USER;
        *end++ = user_ip;
        for (size_t count = tw_below(&w->choices, MOST_FRAMES); count; count--)
            *end++ = user_address(w, sample->pid);
    }
    return (tw_words){chain, (size_t)(end - chain)};
}

static void add_sample(struct writer *w) {
    int32_t pid = PARENT + (int32_t)tw_below(&w->choices, 3);
    bool has_jit = pid != STRANGER, in_kernel = tw_one_in(&w->choices, 3);
    uint64_t user_ip =
        has_jit && tw_one_in(&w->choices, 2) ? address_in(w, JIT) : user_address(w, pid);
    uint64_t sp = w->s.maps[JIT].start + (UINT64_C(1) << 32);
    pd_branch branch = {user_address(w, pid), .cycles = 3};
    branch.to = kernel_address(w);
    tw_registers registers = {2, TW_WORDS(sp, sp, user_ip)};
    pd_bytes marker = bytes_of(w->s.marker);
    tw_sample sample = {(uint32_t)tw_below(&w->choices, w->r->event_count),
                        in_kernel ? PD_CPUMODE_KERNEL : PD_CPUMODE_USER,
                        pid,
                        pid,
                        .time = w->r->now.time,
                        .period = 1000,
                        .addr = sp,
                        .raw = marker,
                        .branches = &branch,
                        .branch_count = 1,
                        .user_registers = registers,
                        .interrupt_registers = registers,
                        .phys_addr = sp,
                        .cgroup = 1,
                        .aux = {marker.data, 8}};
    sample.ip = in_kernel ? kernel_address(w) : user_ip;
    bool has_stack = w->r->events[sample.event].attr.sample_type & PD_SAMPLE_STACK_USER;
    if (has_stack) sample.user_stack = stack_at(w, pid, sp);
    sample.callchain = draw_callchain(w, &sample, user_ip, !has_stack);
    if (sample.event && w->second_event == TRACEPOINT) sample.raw = tracepoint_data(w, pid);
    if (sample.event && w->second_event == OFF_CPU) {
        tw_buffer raw = new_buffer(w);
        TW_PUT(&raw, "4488888", (uint32_t)pid, (uint32_t)pid, 5000, 2, PD_CONTEXT_USER, user_ip, 1);
        tw_append(&raw, marker.data, marker.size);
        sample.raw = kept(w, &raw);
    }
    tw_add_sample(w->r, &sample);
}

static pd_bytes kallsyms_of(struct writer *w) {
    uint64_t kernel = w->s.maps[KERNEL].start, module = w->s.maps[MODULE].start;
    return bytes_of(tw_format(w->r,
                              "%" PRIx64 " T _text\n%" PRIx64 " t schedule\n%" PRIx64
                              " t idle\n%" PRIx64 " B far_data\n%" PRIx64
                              " t probe\t[driver]\n%" PRIx64 " t poll\t[driver]\n",
                              kernel, kernel + 0x440, kernel + 0x480, kernel + (UINT64_C(1) << 30),
                              module, module + 0x480));
}

static pd_bytes jit_map_of(struct writer *w) {
    uint64_t code = w->s.maps[JIT].start;
    return bytes_of(tw_format(w->r,
                              "%" PRIx64 " 80 py::main:%s/a b/shop.py\n%" PRIx64
                              " 20 Shop$$Lambda/0x%016" PRIx64 "::run 0x1\n%" PRIx64
                              " 10 unmapped\n",
                              code + 0x400, w->s.home, code + 0x420, code, code - PAGE));
}

/* A function with a line is loaded and then moved. Its code holds the marker. */
static pd_bytes jitdump_of(struct writer *w) {
    enum { LOAD, MOVE, DEBUG_INFO, SIZE = 0x20 };
    uint64_t code = w->s.maps[JIT].start + 0x480;
    const char *path = tw_format(w->r, "%s/shop.js", w->s.home);
    const char *file = tw_one_in(&w->choices, 4) ? "node:internal/timers" : path;
    const char *name = tw_format(w->r, "JS:*sell file://%s:1:2", path);
    tw_buffer dump = new_buffer(w);
    TW_PUT(&dump, "44444488", 0x4a695444, 1, 40, EM_X86_64, 0, PARENT, 0, 0);
    TW_PUT(&dump, "44888844", DEBUG_INFO, 48 + strlen(file) + 1, 1, code, 1, code, 7, 0);
    tw_cstring(&dump, file);
    TW_PUT(&dump, "448448888", LOAD, 56 + strlen(name) + 1 + SIZE, 1, PARENT, PARENT, code, code,
           SIZE, 5);
    tw_cstring(&dump, name);
    TW_PUT(&dump, "8888", w->marker_word, code, 0, 0);
    TW_PUT(&dump, "4484488888", MOVE, 64, 2, PARENT, PARENT, code + SIZE, code, code + SIZE, SIZE,
           5);
    if (tw_one_in(&w->choices, 4)) tw_append(&dump, w->s.marker, 8); /* it is cut */
    return kept(w, &dump);
}

/* The folder that it was built in is named in a plain section and in a compressed one. */
static pd_bytes program_of(struct writer *w) {
    const char *folder = tw_format(w->r, "%s/shop", w->s.home);
    tw_elf elf = tw_elf_new(EM_X86_64);
    tw_elf_symbol(&elf, "main", STB_GLOBAL, TW_TEXT, 0x80);
    tw_buffer plain = {0}, compressed = {0};
    tw_cstring(&plain, folder);
    tw_cstring(&plain, tw_format(w->r, "/home/%s", w->s.marker));
    tw_elf_section(&elf, ".debug_line_str", SHT_PROGBITS, &plain);
    /* One stored block of zlib's, after the header that GNU tools gave such sections. */
    size_t size = strlen(folder) + 1;
    uint32_t low = 1, high = 0;
    for (size_t i = 0; i < size; i++) high = (high + (low += (uint8_t)folder[i])) % 65521;
    compressed.big_endian = true;
    tw_append(&compressed, "ZLIB", 4);
    TW_PUT(&compressed, "8211111", size, 0x7801, 1, size, 0, 0xff ^ size, 0xff);
    tw_cstring(&compressed, folder);
    TW_PUT(&compressed, "22", high, low);
    compressed.size -= tw_one_in(&w->choices, 4); /* it cannot be decompressed */
    tw_elf_section(&elf, ".zdebug_str", SHT_PROGBITS, &compressed);
    tw_buffer units = {0};
    tw_fill(&units, 0, 4);
    tw_elf_section(&elf, tw_one_in(&w->choices, 2) ? ".debug_info" : ".comment", SHT_PROGBITS,
                   &units);
    return tw_elf_finish(&elf, w->r);
}

tw_secrets tw_generate_secrets(tw_choices choices, unsigned sender) {
    struct writer w = {.choices = choices, .sender = sender};
    w.r = w.s.recording = tw_new(tw_one_in(&w.choices, 4));
    w.s.marker = sender ? "correct-horse-battery" : "hunter2hunter2";
    w.s.home =
        tw_format(w.r, "%s/%s", tw_one_in(&w.choices, 2) ? "/home" : "/nfs/staff", w.s.marker);
    tw_buffer word = new_buffer(&w);
    tw_append(&word, w.s.marker, 8);
    w.marker_word = tw_get(&word, 0, 8);
    tw_release(&word);
    add_secret_map(&w, -1, 0xffffffff80000000, 0x100000);
    add_secret_map(&w, -1, 0xffffffffc0000000, PAGE);
    add_secret_map(&w, -1, 0xffffffffc0000000 + 0x40 * sender, 0x100);
    add_secret_map(&w, PARENT, tw_one_in(&w.choices, 4) ? 0x40000000 : 0x550000000000, PAGE);
    add_secret_map(&w, PARENT, 0x7f0000000000, PAGE);
    add_clock(&w);
    w.second_event = tw_below(&w.choices, 6);
    if (w.second_event == TRACEPOINT) add_tracepoint(&w);
    if (w.second_event == OFF_CPU) add_off_cpu(&w);
    if (w.second_event == BREAKPOINT) add_breakpoint(&w);
    if (tw_one_in(&w.choices, 4)) add_features(&w);
    add_kernel(&w);

    const char *program =
        tw_format(w.r, "%s/shop/%s", w.s.home, tw_one_in(&w.choices, 4) ? "jitted-1.so" : "server");
    const char *dump = tw_format(w.r, "%s/jit-%d.dump", w.s.home, PARENT);
    tw_comm(w.r, PARENT, PARENT, "server", true);
    add_map(&w, PROGRAM, READ | EXECUTE, 0, program);
    add_map(&w, JIT, READ | WRITE | EXECUTE, w.s.maps[JIT].start, "//anon");
    if (tw_one_in(&w.choices, 2)) {
        add_secret_map(&w, PARENT, 0x7f0000000000, PAGE);
        add_map(&w, FIRST_DRAWN_MAP, READ, 0, dump);
    }
    tw_fork(w.r, CHILD, CHILD, PARENT, PARENT);
    for (size_t left = 1 + tw_below(&w.choices, MOST_STEPS); left; left--) {
        w.r->now.time += 1000;
        size_t kind = tw_below(&w.choices, 6);
        (kind == 5 ? add_other_record : kind == 4 ? draw_map : add_sample)(&w);
    }
    w.s.files = (test_files){.files = {{PD_FILE_KALLSYMS, NULL, kallsyms_of(&w)},
                                       {PD_FILE_PERF_MAP, NULL, jit_map_of(&w)},
                                       {PD_FILE_ELF, program, program_of(&w)}}};
    w.s.files.files[3] = (test_file){PD_FILE_ELF, dump, jitdump_of(&w)};
    return w.s;
}
