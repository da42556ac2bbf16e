#include "harness/symbol_files.h"

#include "base/table.h"

enum { FAULTY_RUNS = 3, STACK_ADDRESS = 0x10000, MAX_FRAMES = 12 };

struct run {
    const fuzz_symbol_files *offered;
    test_heap heap;
    bool no_fast_paths;
    size_t open_files, opens, reads;
    size_t swap_at, fail_at; /* an open and a read, counting from 1; 0 for none */
};

static bool open_file(void *context, const pd_file_request *request, pd_file *file) {
    struct run *run = context;
    if (request->kind == PD_FILE_SYMBOL_BUNDLE || request->place != PD_PLACE_GIVEN) return false;
    size_t index = request->candidate + (++run->opens == run->swap_at);
    REQUIRE(memchr(request->path, 0, sizeof request->path), "a path ends in a NUL");
    if (index >= run->offered->file_count) return false;
    run->open_files++;
    REQUIRE(run->open_files <= PD_MAX_OPEN_FILES, "few files are open at a time");
    *file = (pd_file){.handle = (int32_t)index,
                      .size = run->offered->hides_size ? 0 : run->offered->files[index].size,
                      .build_id = run->offered->build_id};
    return true;
}

static int64_t read_file(void *context, int32_t handle, uint64_t offset, void *buffer,
                         size_t size) {
    struct run *run = context;
    pd_bytes file = run->offered->files[handle];
    REQUIRE(run->open_files > 0, "only an open file is read");
    if (++run->reads == run->fail_at) return -1;
    if (offset >= file.size) return 0;
    size = tw_least(file.size - offset, tw_least(size, 1000));
    memcpy(buffer, file.data + offset, size);
    return (int64_t)size;
}

static void close_file(void *context, int32_t handle) {
    (void)handle;
    ((struct run *)context)->open_files--;
}

static uint64_t query_once(struct run *run, tw_choices choices, fuzz_queries *queries,
                           void *context) {
    pd_context cx;
    pd_memory memory = test_heap_memory(&run->heap);
    pd_options options = fuzz_options();
    options.no_fast_paths = run->no_fast_paths;
    pd_context_open(&cx, &memory, &options);
    pd_symbols *symbols = pd_symbols_open(
        &cx, &(pd_files){.context = run, .open = open_file, .read = read_file, .close = close_file},
        NULL);
    uint64_t digest = symbols ? queries(symbols, choices, context) : 0;
    pd_context_close(&cx);
    REQUIRE(run->open_files == 0, "every file is closed");
    REQUIRE(run->heap.held == 0, "all memory is freed");
    return digest;
}

void fuzz_query_symbols(const fuzz_symbol_files *offered, tw_choices *choices,
                        fuzz_queries *queries, void *context) {
    struct run clean = {.offered = offered}, plain = {.offered = offered, .no_fast_paths = true};
    REQUIRE(query_once(&clean, *choices, queries, context) ==
                query_once(&plain, *choices, queries, context),
            "fast paths change no stack");
    /* From the run itself, so that inputs with the same settings still meet different faults. */
    tw_choices faults = {.state = tw_noise(choices) + clean.heap.peak};
    for (int i = 0; i < FAULTY_RUNS; i++) {
        struct run run = {.offered = offered};
        switch (tw_below(&faults, 8)) {
        case 0: run.swap_at = 1 + tw_below(&faults, clean.opens + 1); break;
        case 1: run.fail_at = 1 + tw_below(&faults, clean.reads + 1); break;
        default: run.heap.refuse_at = 1 + tw_below(&faults, clean.heap.requests);
        }
        (void)query_once(&run, *choices, queries, context);
    }
}

bool fuzz_look_up(pd_symbols *symbols, pd_module_symbols *module, uint64_t position) {
    pd_symbol first, second;
    if (!module || !pd_symbol_at(symbols, module, position, &first)) return false;
    REQUIRE(module->state == PD_MODULE_UNVERIFIED || module->state == PD_MODULE_VERIFIED ||
                module->state == PD_MODULE_EMBEDDED,
            "a refused or missing file gives no name");
    REQUIRE(first.name.size && !memchr(first.name.data, 0, first.name.size), "a name is text");
    REQUIRE(pd_symbol_at(symbols, module, position, &second) && first.offset == second.offset &&
                pd_bytes_equal(first.name, second.name),
            "a position keeps its name");
    return true;
}

static pd_module_symbols *locate(void *context, uint64_t address, uint64_t *position) {
    pd_module_symbols **modules = context;
    *position = (uint32_t)address;
    return modules[address >> 48 & 3];
}

static pd_registers make_registers(tw_buffer *values, pd_architecture *architecture, uint64_t pc,
                                   bool is_32_bit, tw_choices *choices) {
    bool is_aarch64 = *architecture == PD_ARCHITECTURE_AARCH64;
    pd_registers registers = {.abi = is_32_bit ? 1 : 2,
                              .mask = is_aarch64 ? 0x1ffffffff : 0xff0fff};
    if (tw_one_in(choices, 4)) *architecture = tw_below(choices, PD_ARCHITECTURE_OTHER + 1);
    if (tw_one_in(choices, 16)) registers.abi = tw_below(choices, 3);
    if (tw_one_in(choices, 8)) registers.mask ^= UINT64_C(1) << tw_below(choices, 34);
    uint64_t frame_pointer = STACK_ADDRESS + 8 * tw_below(choices, 8);
    uint64_t link = pc - 4 * tw_below(choices, 8);
    for (unsigned number = 0; number < 64; number++)
        if (registers.mask >> number & 1)
            tw_uint(values, 8,
                    number == (is_aarch64 ? 32 : 8)   ? pc
                    : number == (is_aarch64 ? 31 : 7) ? STACK_ADDRESS
                    : number == 30                    ? link
                                                      : frame_pointer);
    registers.values = (pd_words){values->data, values->size / 8, false};
    return registers;
}

uint64_t fuzz_unwind(pd_symbols *symbols, pd_module_symbols *module, pd_architecture architecture,
                     bool is_32_bit, uint64_t pc, pd_bytes stack, tw_choices choices) {
    pd_module_symbols *modules[4] = {
        module, pd_module_symbols_for(symbols, &(pd_module_key){.kind = PD_MODULE_VDSO}),
        pd_module_symbols_for(symbols, &(pd_module_key){.kind = PD_MODULE_JIT})};
    tw_buffer values = {0};
    pd_registers registers = make_registers(&values, &architecture, pc, is_32_bit, &choices);
    pd_unwound_frame frames[MAX_FRAMES];
    pd_unwind_request request = {architecture, &registers, stack,     locate,
                                 modules,      frames,     MAX_FRAMES};
    size_t count;
    pd_unwind_end end = pd_unwind(symbols, &request, &count);
    bool has_frames = end != PD_UNWIND_UNSUPPORTED;
    REQUIRE(*pd_unwind_end_name(end), "a stack ends for a known reason");
    REQUIRE(count <= MAX_FRAMES && (count > 0) == has_frames, "a stack has its first frame");
    REQUIRE(end != PD_UNWIND_TOO_DEEP || count == MAX_FRAMES, "a stack that is too deep is full");
    REQUIRE(!count || !frames[0].is_guess, "the sampled frame is no guess");
    tw_release(&values);
    uint64_t link = UINT64_MAX;
    if (module && architecture == PD_ARCHITECTURE_AARCH64 &&
        pd_returns_by_link_register(symbols, module, (uint32_t)pc, &link))
        REQUIRE(link == UINT64_MAX || link == UINT64_MAX >> 16, "only a signature is taken off");
    uint64_t digest = end;
    for (size_t i = 0; i < count; i++)
        digest = pd_hash_pair(digest, frames[i].address, frames[i].is_guess);
    return digest;
}
