#include "harness/sender.h"

#include <inttypes.h>

enum { PID = 7, MAP_SIZE = 0x10000, MOST_JIT_FUNCTIONS = 4 };
enum { USE_CLOCKID = 1 << 25, MONOTONIC = 1 }; /* the clock of a jitdump */

static const uint64_t user_start = UINT64_C(0x550000000000);
static const uint64_t kernel_start = UINT64_C(0xffffffff81000000);

static bool open_file(void *context, const pd_file_request *request, pd_file *opened) {
    sender *s = context;
    REQUIRE(request->kind != PD_FILE_ELF || *request->path || request->build_id.size,
            "a request says which file it is for");
    size_t skipped = request->candidate;
    for (size_t i = 0; request->place == PD_PLACE_GIVEN && i < s->c.file_count; i++) {
        const fuzz_file *file = &s->c.files[i];
        if (file->kind != request->kind || (file->path && strcmp(file->path, request->path) != 0) ||
            skipped--)
            continue;
        if (++s->calls == s->fail_at) return false;
        *opened = (pd_file){(int32_t)i, file->hides_size ? 0 : file->content.size,
                            .build_id = file->build_id};
        REQUIRE(++s->open_count <= PD_MAX_OPEN_FILES, "few files are open at a time");
        return true;
    }
    return false;
}

static int64_t read_file(void *context, int32_t handle, uint64_t offset, void *buffer,
                         size_t size) {
    sender *s = context;
    REQUIRE(s->open_count, "only an open file is read");
    if (++s->calls == s->fail_at) return -1;
    return test_read_at(s->c.files[handle].content, offset, buffer, size);
}

static void close_file(void *context, int32_t handle) {
    (void)handle;
    REQUIRE(((sender *)context)->open_count--, "only an open file is closed");
}

/* Unlike that of any other module. */
static pd_build_id any_id(sender *s) {
    pd_build_id id = {.size = (uint8_t)FUZZ_PICK(&s->c, PD_MAX_BUILD_ID, 16, 8, 3, 2, 1)};
    for (size_t i = 0; i < id.size; i++) id.bytes[i] = (uint8_t)(0x11 * s->count + 3 * i);
    return id;
}

static uint64_t add_map(sender *s, const char *path, pd_build_id id) {
    pd_mmap map = {PID,           PID,       user_start + (s->recording->record_count << 24),
                   MAP_SIZE,      .prot = 5, .filename = pd_string(path),
                   .build_id = id};
    if (id.size && FUZZ_ONE_IN(&s->c, 2)) {
        tw_add_build_id(s->recording, path, PD_CPUMODE_USER, pd_bytes_at(id.bytes, id.size));
        map.build_id = (pd_build_id){0};
    }
    tw_add_map(s->recording, PD_RECORD_MMAP2, PD_CPUMODE_USER, &map);
    return map.start;
}

static void add_sample(sender *s, sender_module *m, uint64_t ip, uint64_t time) {
    bool is_kernel = m->kind == SENDER_KERNEL;
    tw_add_sample(s->recording,
                  &(tw_sample){.misc = is_kernel ? PD_CPUMODE_KERNEL : PD_CPUMODE_USER,
                               .pid = PID,
                               .tid = PID,
                               .time = time,
                               .ip = ip,
                               .period = ++s->samples,
                               .callchain = TW_WORDS(ip)});
    m->samples++;
}

static fuzz_file *offer(sender *s, sender_module *m, pd_file_kind kind, const char *path,
                        const tw_buffer *content) {
    if (m->state != SENDER_ANOTHER_BUILD && m->state != SENDER_CUT)
        m->files[m->file_count++] = tw_view(content);
    return fuzz_offer(&s->c, kind, path, tw_view(content));
}

static void build_program(sender *s, sender_module *m) {
    fuzz_case *c = &s->c;
    bool needs_id = m->kind == SENDER_VDSO || m->state == SENDER_ANOTHER_BUILD;
    if (needs_id || !FUZZ_ONE_IN(c, 2)) m->own_id = any_id(s);
    if (needs_id || !FUZZ_ONE_IN(c, 3)) m->recorded_id = m->own_id;
    m->own_id.bytes[0] ^= m->state == SENDER_ANOTHER_BUILD;
    fuzz_elf *elf = fuzz_elf_new(c, m->state == SENDER_CORE_DUMP ? ET_CORE : ET_DYN,
                                 m->kind == SENDER_VDSO ? EM_X86_64 : 0,
                                 pd_bytes_at(m->own_id.bytes, m->own_id.size));
    fuzz_elf_begin_segment(elf, PF_R | PF_X);
    /* The size tells apart stripped files that have no build id. */
    const fuzz_section *code = fuzz_elf_load_code(elf, ".text", 16 * s->count);
    fuzz_symbol function = {fuzz_text(c, "function%zu", s->count), NULL, code->address, code->size};
    fuzz_elf_add_functions(elf, code, &function, 1);
    m->position = code->offset;
    if (m->state == SENDER_WITH_DEBUG_FILE) {
        tw_buffer *debug = fuzz_elf_write(elf, FUZZ_ELF_DEBUG_FILE);
        fuzz_elf_add_debug_link(elf, "a.debug", debug);
        offer(s, m, PD_FILE_ELF, m->path, fuzz_elf_write(elf, FUZZ_ELF_STRIPPED));
        offer(s, m, PD_FILE_ELF, m->path, debug);
    } else if (m->state != SENDER_MISSING) {
        unsigned parts = m->state == SENDER_NO_NAMES ? FUZZ_ELF_STRIPPED : FUZZ_ELF_WHOLE;
        tw_buffer *file = fuzz_elf_write(elf, parts);
        if (m->state == SENDER_CUT) file->size = EI_NIDENT + FUZZ_BELOW(c, 32);
        offer(s, m, PD_FILE_ELF, m->path, file);
    }
}

static void add_program(sender *s, sender_module *m) {
    const sender_module *other = &s->modules[FUZZ_BELOW(&s->c, s->count)];
    /* Problems that differ only in numbers count as one, so each path has a letter of its own. */
    const char *stem = fuzz_text(&s->c, "/lib%c", (int)('a' + s->count));
    const char *path = m->kind == SENDER_VDSO ? "[vdso]" : fuzz_name(&s->c, stem, 1, 90);
    if (other != m && other->kind == SENDER_PROGRAM && m->kind == SENDER_PROGRAM &&
        other->recorded_id.size && other->state == SENDER_WHOLE) {
        *m = *other;
        m->is_copy = true;
        m->samples = 0;
        fuzz_offer(&s->c, PD_FILE_ELF, m->path = path, m->files[0]);
    } else {
        m->path = path;
        build_program(s, m);
    }
    add_sample(s, m, add_map(s, path, m->recorded_id) + m->position, 1);
}

/* Its kallsyms may be of another boot, and may lack a module that has no samples. */
static void add_kernel(sender *s, sender_module *m) {
    fuzz_case *c = &s->c;
    m->path = "[kernel.kallsyms]";
    tw_mmap(s->recording, -1, kernel_start, MAP_SIZE, kernel_start, "[kernel.kallsyms]_text");
    if (m->state == SENDER_ANOTHER_BUILD || FUZZ_ONE_IN(c, 2)) {
        m->own_id = m->recorded_id = any_id(s);
        m->own_id.bytes[0] ^= m->state == SENDER_ANOTHER_BUILD;
        tw_add_build_id(s->recording, m->path, PD_CPUMODE_KERNEL,
                        pd_bytes_at(m->recorded_id.bytes, m->recorded_id.size));
    }
    tw_buffer *text = fuzz_buffer(c, false);
    uint64_t shift = FUZZ_ONE_IN(c, 4) ? 0x200000 : 0, start = kernel_start + shift;
    tw_print(text, "%" PRIx64 " T _text\n%" PRIx64 " t schedule\n%" PRIx64 " T _etext\n", start,
             start + 0x100, start + 0x200);
    tw_print(text, "%" PRIx64 " t " SENDER_UNMAPPED "\n", start + (1 << 28));
    add_sample(s, m, kernel_start + 0x100 + FUZZ_PICK(c, 0, 0xff), 1);
    for (size_t i = 1, count = FUZZ_BELOW(c, 3); i <= count; i++) {
        start = UINT64_C(0xffffffffc0000000) + i * 2 * MAP_SIZE;
        tw_mmap(s->recording, -1, start, MAP_SIZE, 0, fuzz_text(c, "/lib/modules/driver%zu.ko", i));
        tw_print(s->kernel_modules, "driver%zu 0 0 - Live 0x%" PRIx64 "\n", i, start);
        if (FUZZ_ONE_IN(c, 3)) continue;
        tw_print(text, "%" PRIx64 " t probe%zu\t[driver%zu]\n", start, i, i);
        if (m->state == SENDER_WHOLE && !shift && FUZZ_ONE_IN(c, 2)) add_sample(s, m, start, 1);
    }
    if (m->state == SENDER_MISSING) return;
    fuzz_file *file = offer(s, m, PD_FILE_KALLSYMS, NULL, text);
    file->build_id = m->own_id;
    file->hides_size = FUZZ_ONE_IN(c, 2);
}

/* Code lies close together, so that some overlaps, or else it ends with its map. */
static uint64_t any_place(sender *s, uint64_t map, uint64_t size) {
    return map + (FUZZ_ONE_IN(&s->c, 4) ? MAP_SIZE - size : 4 * FUZZ_BELOW(&s->c, 16));
}

static void sample_code(sender *s, sender_module *m, uint64_t start, uint64_t size, uint64_t time) {
    add_sample(s, m, start, time);
    add_sample(s, m, start + FUZZ_BELOW(&s->c, size), time);
    add_sample(s, m, start + size - 1, time);
}

static void add_jit_map(sender *s, sender_module *m) {
    fuzz_case *c = &s->c;
    uint64_t map = add_map(s, "//anon", (pd_build_id){0});
    m->path = fuzz_text(c, "/tmp/perf-%d.map", PID);
    tw_buffer *text = fuzz_buffer(c, false);
    tw_print(text, "%" PRIx64 " 8 " SENDER_UNMAPPED "\n", map / 2);
    for (size_t left = 1 + FUZZ_BELOW(c, MOST_JIT_FUNCTIONS); left; left--) {
        uint64_t size = 1 + FUZZ_BELOW(c, 32), start = any_place(s, map, size);
        tw_print(text, "%" PRIx64 " %" PRIx64 " compiled%zu\n", start, size, left);
        sample_code(s, m, m->state == SENDER_NO_NAMES ? map + MAP_SIZE / 2 : start, size, 1);
    }
    if (m->state != SENDER_MISSING)
        offer(s, m, PD_FILE_PERF_MAP, NULL, text)->hides_size = FUZZ_ONE_IN(c, 2);
}

enum { JIT_LOAD, JIT_MOVE, JIT_LINES, V8_LINE_BIAS = 64 };

static void put_load(fuzz_case *c, tw_buffer *dump, const fuzz_symbol *f, uint64_t time,
                     uint64_t bias) {
    size_t lines = tw_least(FUZZ_BELOW(c, 4), f->size / 4);
    if (lines)
        TW_PUT(dump, "44888", JIT_LINES, 32 + lines * (16 + sizeof "a.js"), time, f->start, lines);
    for (size_t i = 0; i < lines; i++) {
        TW_PUT(dump, "844", f->start + bias + (i ? 4 * i + FUZZ_BELOW(c, 4) : 0), 10 * time + i, 0);
        tw_cstring(dump, FUZZ_ONE_IN(c, 2) ? "a.js" : "b.js");
    }
    TW_PUT(dump, "448448888", JIT_LOAD, 56 + strlen(f->name) + 1 + f->size, time, PID, PID,
           f->start, f->start, f->size, time);
    tw_cstring(dump, f->name);
    tw_fill(dump, (uint8_t)SENDER_CODE[0], (size_t)f->size);
}

/* Each function is sampled after its load, and again if it is moved. */
static void add_jitdump(sender *s, sender_module *m) {
    fuzz_case *c = &s->c;
    (void)add_map(s, m->path = fuzz_text(c, "/jit-%d.dump", PID), (pd_build_id){0});
    uint64_t map = add_map(s, "//anon", (pd_build_id){0});
    bool is_v8 = FUZZ_ONE_IN(c, 2);
    uint64_t bias = is_v8 || FUZZ_ONE_IN(c, 2) ? V8_LINE_BIAS : 0;
    tw_buffer *dump = fuzz_buffer(c, FUZZ_ONE_IN(c, 4));
    TW_PUT(dump, "44444488", 0x4a695444, 1, 40, EM_X86_64, is_v8 ? 0xdeadbeef : 0, PID, 1, 0);
    if (FUZZ_ONE_IN(c, 4))
        put_load(c, dump, &(fuzz_symbol){SENDER_UNMAPPED, NULL, map / 2, 8}, 1, bias);
    for (uint64_t time = 2, left = 1 + FUZZ_BELOW(c, MOST_JIT_FUNCTIONS); left--; time += 2) {
        fuzz_symbol f = {fuzz_text(c, "loaded%" PRIu64, time), .size = 1 + FUZZ_BELOW(c, 32)};
        f.start = any_place(s, map, f.size);
        put_load(c, dump, &f, time, bias);
        sample_code(s, m, f.start, f.size, time);
        if (!FUZZ_ONE_IN(c, 3)) continue;
        uint64_t moved = any_place(s, map, f.size);
        TW_PUT(dump, "4484488888", JIT_MOVE, 64, time + 1, PID, PID, moved, f.start, moved, f.size,
               time);
        sample_code(s, m, moved, f.size, time + 1);
    }
    offer(s, m, PD_FILE_ELF, m->path, dump);
}

#define ONLY(state) (1U << SENDER_##state)

void generate_sender(sender *s, tw_choices choices) {
    /* A process has one vdso, one kernel and one JIT. */
    static const struct {
        void (*add)(sender *, sender_module *);
        unsigned states, group;
    } kinds[] = {
        [SENDER_PROGRAM] = {add_program, ~0U, 0},
        [SENDER_VDSO] = {add_program, ONLY(MISSING) | ONLY(ANOTHER_BUILD) | ONLY(NO_NAMES), 1},
        [SENDER_KERNEL] = {add_kernel, ONLY(MISSING) | ONLY(ANOTHER_BUILD), 2},
        [SENDER_JIT_MAP] = {add_jit_map, ONLY(MISSING) | ONLY(NO_NAMES), 4},
        [SENDER_JITDUMP] = {add_jitdump, 0, 4}};
    *s = (sender){{choices, .sweep_offsets.state = choices.state},
                  .files = {s, open_file, read_file, .close = close_file}};
    fuzz_case *c = &s->c;
    s->recording = tw_new(FUZZ_ONE_IN(c, 8));
    s->kernel_modules = fuzz_buffer(c, false);
    s->has_stacks = !FUZZ_ONE_IN(c, 4);
    pd_attr attr = {.type = PD_TYPE_SOFTWARE,
                    .sample_type = TW_USUAL_FIELDS & ~(s->has_stacks ? 0U : PD_SAMPLE_CALLCHAIN),
                    .flags = USE_CLOCKID,
                    .clockid = MONOTONIC};
    tw_add_event(s->recording, "cpu-clock", &attr);
    unsigned groups = 0;
    for (size_t left = 1 + FUZZ_BELOW(c, SENDER_MOST_MODULES); left; left--) {
        sender_module *m = &s->modules[s->count++];
        m->kind = (sender_kind)FUZZ_BELOW(c, SENDER_KIND_COUNT);
        if (groups & kinds[m->kind].group) m->kind = SENDER_PROGRAM;
        groups |= kinds[m->kind].group;
        m->state = (sender_state)FUZZ_BELOW(c, SENDER_STATE_COUNT);
        if (!(kinds[m->kind].states >> m->state & 1)) m->state = SENDER_WHOLE;
        kinds[m->kind].add(s, m);
    }
}

void sender_free(sender *s) {
    REQUIRE(!s->open_count, "every file is closed");
    tw_free(s->recording);
    fuzz_case_free(&s->c);
}
