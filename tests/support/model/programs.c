#include "support/model/programs.h"

#include "support/host/memory_host.h"
#include "support/writer/writer_elf.h"

#define FUNCTIONS(array) array, TW_COUNT(array)

static const model_function step = {"step", .file = "/src/inline.h", .line = 20};

/* `mix` is both inlined and called. Two static functions share a name. */
static const model_function app[] = {
    {"main", .file = "/src/main.c", .line = 10},
    {"work", .file = "/src/main.c", .line = 30, .inlined = &app[4]},
    {"helper", .file = "/src/main.c", .line = 50},
    {"helper", .file = "/src/lib/util.c", .line = 50, .inlined = &step},
    {"mix", .file = "/src/inline.h", .line = 1, .inlined = &step},
    {"app::work", "_ZN3app4workEi", .file = "/src/lib/util.c", .line = 70},
    {"a;b\t\xff", .file = "/src/a;b c.c", .line = 100}};
static const model_function libc[] = {{.name = "memcpy"},
                                      {.name = "helper"},
                                      {.name = "__libc_start_main"},
                                      {.name = "pkg.work"},
                                      {.name = "read"}};
static const model_function plugin[] = {{.name = "load"}, {.name = "run"}, {.name = "main"}};
static const model_function jit[] = {
    {.name = "f"}, {.name = "</script> " MODEL_BIDI_MARK "\"f\"(int)"}, {.name = "f"}};
static const model_function child_jit[] = {{.name = "of_child"}};
static const model_function dumped[] = {
    {.name = "g"}, {.name = "h"}, {.name = "g"}, {.name = "i"}, {.name = "j"}};
static const model_function kernel[] = {
    {.name = "schedule"}, {.name = "do_syscall_64"}, {.name = "read"}, {.name = "page_fault"}};
static const model_function driver[] = {{.name = "pcm_open"}, {.name = "pcm_write"}};
static const model_function bpf[] = {{.name = "bpf_prog_1_count"}, {.name = "bpf_prog_2_drop"}};

const model_program
    model_app = {MODEL_FILE, "/bin/app", "app", TW_TEXT, FUNCTIONS(app), "the build of the app"},
    model_libc = {MODEL_FILE, "/lib/libc.so.6", "libc.so.6", TW_TEXT, FUNCTIONS(libc), NULL},
    model_plugin = {MODEL_FILE, "/lib/a-b.so", "a-b.so", TW_TEXT, FUNCTIONS(plugin), NULL},
    model_missing = {MODEL_FILE, "/opt/a b/tool", "tool", TW_TEXT,
                     .build_id = "a file nobody has..."},
    model_vdso = {MODEL_VDSO, "[vdso]", .short_name = "[vdso]"},
    model_jit = {MODEL_JIT, "//anon", "", 0x9000, FUNCTIONS(jit), NULL},
    model_child_jit = {MODEL_JIT, "//anon", "", 0x9000, FUNCTIONS(child_jit), NULL},
    model_jitdump = {MODEL_JIT, "/tmp/jit-10.dump", "jit-10.dump", 0, FUNCTIONS(dumped), NULL},
    model_heap = {MODEL_DATA, "[heap]", .short_name = "[heap]"},
    model_unknown = {MODEL_DATA, "[unknown]", .short_name = "[unknown]"},
    model_kernel = {MODEL_KERNEL,       "[kernel.kallsyms]", "[kernel.kallsyms]",
                    0xffffffff81000020, FUNCTIONS(kernel),   NULL},
    model_driver = {MODEL_KERNEL_MODULE, "/m/snd-pcm.ko.xz", "[snd_pcm]",
                    0xffffffffc0000000,  FUNCTIONS(driver),  NULL},
    model_guest = {MODEL_GUEST, "[guest.kernel.kallsyms]", .short_name = "[guest.kernel.kallsyms]"},
    model_bpf[] = {{MODEL_BPF, "bpf_prog_1_count", "bpf_prog_1_count", 0, &bpf[0], 1, NULL},
                   {MODEL_BPF, "bpf_prog_2_drop", "bpf_prog_2_drop", 0, &bpf[1], 1, NULL}};

const model_function *model_function_at(const model_program *program, uint64_t position) {
    if (position < program->start) return NULL;
    uint64_t index = (position - program->start) / MODEL_FUNCTION_SIZE;
    return index < program->function_count ? &program->functions[index] : NULL;
}

/* An inlined function takes the bytes from 8 times its depth up to INLINED_END. Every function ends
 * with four bytes from a macro in another file. */
enum { INLINED_STEP = 8, INLINED_END = 0x18, MACRO_START = 0x1c, LINES_TO_CALL = 9 };

size_t model_lines_at(const model_function *function, uint64_t offset,
                      model_line lines[MODEL_MOST_INLINED]) {
    const model_function *nest[MODEL_MOST_INLINED] = {function};
    size_t count = 1;
    for (; nest[count - 1]->inlined && offset >= INLINED_STEP * count && offset < INLINED_END;
         count++)
        nest[count] = nest[count - 1]->inlined;
    for (size_t i = 0; i < count; i++)
        lines[count - 1 - i] = (model_line){nest[i], nest[i]->file, nest[i]->line + LINES_TO_CALL};
    lines[0].number = lines[0].function->line + 1 + (uint32_t)offset / 4 % 3;
    if (offset >= MACRO_START) lines[0].file = "/src/inline.h";
    return count;
}

static const char *const files[] = {"/src/main.c", "/src/lib/util.c", "/src/inline.h",
                                    "/src/a;b c.c"};

static uint64_t number_of_file(const char *file) {
    size_t index = 0;
    while (!model_equal(files[index], file)) index++;
    return index + 1;
}

/* DWARF 4, with a row for every four bytes. */
static void add_line_table(tw_elf *elf) {
    enum { COPY = 1, ADVANCE_PC, ADVANCE_LINE, SET_FILE, END_SEQUENCE = 1, SET_ADDRESS };
    tw_buffer out = {0};
    TW_PUT(&out, "424111111", 0, 4, 0, 1, 1, 1, 0, 1, 5);
    TW_PUT(&out, "11111", 0, 1, 1, 1, 0);
    for (size_t i = 0; i < TW_COUNT(files); i++) {
        tw_cstring(&out, files[i]);
        tw_fill(&out, 0, 3);
    }
    tw_fill(&out, 0, 1);
    tw_set(&out, 6, 4, out.size - 10);
    TW_PUT(&out, "1118", 0, 9, SET_ADDRESS, TW_TEXT);
    for (uint32_t at = 0, before = 1; at < TW_COUNT(app) * MODEL_FUNCTION_SIZE; at += 4) {
        model_line lines[MODEL_MOST_INLINED];
        model_lines_at(&app[at / MODEL_FUNCTION_SIZE], at % MODEL_FUNCTION_SIZE, lines);
        uint32_t change = lines[0].number - before; /* as two bytes of signed LEB128 */
        TW_PUT(&out, "11111", SET_FILE, number_of_file(lines[0].file), ADVANCE_LINE,
               0x80 | (change & 0x7f), change >> 7 & 0x7f);
        TW_PUT(&out, "111", COPY, ADVANCE_PC, 4);
        before = lines[0].number;
    }
    TW_PUT(&out, "111", 0, 1, END_SEQUENCE);
    tw_set(&out, 0, 4, out.size - 4);
    tw_elf_section(elf, ".debug_line", SHT_PROGBITS, &out);
}

enum { UNIT = 1, DECLARATION, MANGLED_DECLARATION, FUNCTION, INLINED };

#define WITH_CODE "\x11\x01\x12\x07"
#define DECLARED "\x03\x08\x3a\x0b\x3b\x0b"
#define ABBREVIATIONS                                                                              \
    "\1\x11\1\x13\x0b\x10\x17" WITH_CODE "\0\0"                                                    \
    "\2\x2e\0" DECLARED "\0\0"                                                                     \
    "\3\x2e\0" DECLARED "\x6e\x08\0\0"                                                             \
    "\4\x2e\1\x31\x13" WITH_CODE "\0\0"                                                            \
    "\5\x1d\1\x31\x13" WITH_CODE "\x58\x0b\x59\x0b\0\0"

/* Returns the offset of the entry. */
static size_t declare(tw_buffer *info, const model_function *function) {
    size_t offset = info->size;
    tw_uint(info, 1, function->mangled_name ? MANGLED_DECLARATION : DECLARATION);
    tw_cstring(info, function->name);
    TW_PUT(info, "11", number_of_file(function->file), function->line);
    if (function->mangled_name) tw_cstring(info, function->mangled_name);
    return offset;
}

static void add_functions(tw_elf *elf) {
    enum { LANGUAGE_C = 2 };
    tw_buffer info = {0}, abbreviations = {0};
    TW_PUT(&info, "424111488", 0, 4, 0, 8, UNIT, LANGUAGE_C, 0, TW_TEXT,
           TW_COUNT(app) * MODEL_FUNCTION_SIZE);
    size_t declared[TW_COUNT(app)], step_declared = declare(&info, &step);
    for (size_t i = 0; i < TW_COUNT(app); i++) declared[i] = declare(&info, &app[i]);
    for (size_t i = 0; i < TW_COUNT(app); i++) {
        uint64_t start = TW_TEXT + i * MODEL_FUNCTION_SIZE;
        TW_PUT(&info, "1488", FUNCTION, declared[i], start, MODEL_FUNCTION_SIZE);
        size_t depth = 1;
        for (const model_function *f = &app[i]; f->inlined; f = f->inlined, depth++)
            TW_PUT(&info, "148811", INLINED,
                   f->inlined == &step ? step_declared : declared[f->inlined - app],
                   start + INLINED_STEP * depth, INLINED_END - INLINED_STEP * depth,
                   number_of_file(f->file), f->line + LINES_TO_CALL);
        tw_fill(&info, 0, depth);
    }
    tw_fill(&info, 0, 1);
    tw_set(&info, 0, 4, info.size - 4);
    tw_elf_section(elf, ".debug_info", SHT_PROGBITS, &info);
    tw_append(&abbreviations, ABBREVIATIONS, sizeof ABBREVIATIONS);
    tw_elf_section(elf, ".debug_abbrev", SHT_PROGBITS, &abbreviations);
}

/* The return address stays on top of the stack, or in the link register. But the C library's rules
 * cover no function, so only the frame pointer leads on from there. */
static pd_bytes write_elf(const model_program *program, uint16_t machine, tw_recording *keeper) {
    tw_elf elf = tw_elf_new(machine);
    for (size_t i = 0; i < program->function_count; i++) {
        const model_function *function = &program->functions[i];
        tw_elf_symbol(&elf, function->mangled_name ? function->mangled_name : function->name,
                      STB_LOCAL, TW_TEXT + i * MODEL_FUNCTION_SIZE, MODEL_FUNCTION_SIZE);
    }
    if (program->build_id) tw_elf_build_id(&elf, model_bytes_of(program->build_id));
    tw_elf_frame(&elf, TW_UDATA4, program == &model_libc ? TW_PLT : TW_TEXT,
                 program == &model_libc ? 1 : TW_ELF_PAGE - TW_TEXT, TW_BYTES(""));
    if (program == &model_app) {
        add_line_table(&elf);
        add_functions(&elf);
    }
    return tw_elf_finish(&elf, keeper);
}

static const char *listed(const model_program *program, const char *between, const char *end) {
    const char *text = "";
    for (size_t i = 0; i < program->function_count; i++)
        text = MODEL_TEXT(text, model_hex(program->start + i * MODEL_FUNCTION_SIZE) + 2, between,
                          program->functions[i].name, end);
    return text;
}

static pd_bytes kept(tw_recording *keeper, const char *text) {
    return (pd_bytes){tw_keep(keeper, text, strlen(text)), strlen(text)};
}

static const model_program *const elf_programs[] = {&model_app, &model_libc, &model_plugin};
enum { KALLSYMS = TW_COUNT(elf_programs), JIT_MAP, CHILD_JIT_MAP, JITDUMP };

/* All but the jitdump are written once, and last as long as the process. */
static pd_bytes contents_of(const model_files *own, int32_t handle) {
    static tw_recording *keeper;
    static pd_bytes contents[JITDUMP], for_aarch64[KALLSYMS];
    if (!keeper) {
        keeper = tw_new(false);
        for (size_t i = 0; i < KALLSYMS; i++) {
            contents[i] = write_elf(elf_programs[i], EM_X86_64, keeper);
            for_aarch64[i] = write_elf(elf_programs[i], EM_AARCH64, keeper);
        }
        contents[KALLSYMS] = kept(
            keeper, MODEL_TEXT("ffffffff81000000 T _text\n", listed(&model_kernel, " T ", "\n"),
                               listed(&model_driver, " t ", "\t[snd_pcm]\n")));
        contents[JIT_MAP] = kept(keeper, listed(&model_jit, " 20 ", "\n"));
        contents[CHILD_JIT_MAP] = kept(keeper, listed(&model_child_jit, " 20 ", "\n"));
    }
    if (handle == JITDUMP) return tw_view(&own->jitdump);
    return own->is_aarch64 && handle < KALLSYMS ? for_aarch64[handle] : contents[handle];
}

static bool open_file(void *context, const pd_file_request *request, pd_file *file) {
    int32_t handle = -1;
    if (request->kind == PD_FILE_KALLSYMS) handle = KALLSYMS;
    if (request->kind == PD_FILE_PERF_MAP && request->pid == MODEL_JIT_PID) handle = JIT_MAP;
    if (request->kind == PD_FILE_PERF_MAP && request->pid == MODEL_CHILD_JIT_PID)
        handle = CHILD_JIT_MAP;
    if (request->kind == PD_FILE_ELF && model_equal(request->path, model_jitdump.path))
        handle = JITDUMP;
    for (int32_t i = 0; i < KALLSYMS && request->kind == PD_FILE_ELF; i++)
        if (model_equal(request->path, elf_programs[i]->path)) handle = i;
    if (handle < 0 || request->candidate || request->place != PD_PLACE_GIVEN) return false;
    *file = (pd_file){.handle = handle, .size = contents_of(context, handle).size};
    return true;
}

static int64_t read_file(void *context, int32_t handle, uint64_t offset, void *buffer,
                         size_t size) {
    return test_read_at(contents_of(context, handle), offset, buffer, size);
}

static void close_file(void *context, int32_t handle) {
    (void)context;
    (void)handle;
}

pd_files model_symbol_files(const model_files *own) {
    return (pd_files){(void *)own, .open = open_file, .read = read_file, .close = close_file};
}
