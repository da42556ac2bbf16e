/* Any bytes as a jitdump. At each time, an address has the name that a plain model gives it, and
 * only code that came with an unwinding record has rules.
 *
 * fuzz: max_len=6000 */
#include "common/cursor.h"
#include "harness/symbol_files.h"
#include "symbols/jit/jit.h"
#include "symbols/unwind/row_cache.h"

enum { LOAD, MOVE, UNWINDING = 4, MOST_CHANGES = 128, LONGEST_RECORD = 4096 };

struct change {
    uint64_t time, address, size, index, moved_from;
    pd_bytes name;
    size_t function;
    bool has_unwinding;
};

struct model {
    struct change changes[MOST_CHANGES]; /* a change takes at least 56 bytes */
    size_t count;
    bool has_unwinding;  /* for the next load */
    bool ends_in_load;   /* which is cut, and of which the model says nothing */
    bool has_been_asked; /* only the first run is sure to have no fault */
};

static void add_record(struct model *model, uint32_t kind, uint64_t time, pd_cursor c) {
    struct change change = {time, .function = model->count};
    change.has_unwinding = model->has_unwinding;
    model->has_unwinding = kind == UNWINDING || (model->has_unwinding && kind != LOAD);
    pd_skip(&c, 16);
    if (kind == MOVE) change.moved_from = pd_u64(&c);
    change.address = pd_u64(&c);
    change.size = pd_u64(&c);
    change.index = pd_u64(&c);
    if (kind > MOVE || c.failed) return;
    if (kind == LOAD) {
        change.name = pd_take_until(&c, 0);
        if (change.size && change.size <= UINT32_MAX) model->changes[model->count++] = change;
        return;
    }
    for (size_t i = model->count; i--;) {
        struct change moved = model->changes[i];
        if (moved.index != change.index) continue;
        moved.time = time, moved.address = change.address, moved.moved_from = change.moved_from;
        model->changes[model->count++] = moved;
        return;
    }
}

static void read_model(struct model *model, pd_bytes dump) {
    pd_cursor whole = pd_cursor_over(dump, pd_starts_with(dump, "JiTD")), c = pd_after(whole, 8);
    for (c = pd_after(whole, pd_u32(&c)); model->count < MOST_CHANGES;) {
        uint32_t kind = pd_u32(&c), size = pd_u32(&c);
        uint64_t time = pd_u64(&c);
        if (c.failed || size < 16) return;
        model->ends_in_load = kind == LOAD && size - 16 > c.left;
        pd_cursor body = pd_take(&c, pd_min(c.left, size - 16));
        add_record(model, kind, time, pd_take(&body, pd_min(body.left, LONGEST_RECORD - 16)));
    }
}

/* The last change up to `time` that put code at the address, or NULL. */
static const struct change *newest_at(const struct model *model, uint64_t time, uint64_t address) {
    const struct change *newest = NULL;
    for (const struct change *c = model->changes; c < model->changes + model->count; c++)
        if (c->time <= time && (!newest || c->time >= newest->time) && address >= c->address &&
            address < pd_add_capped(c->address, c->size))
            newest = c;
    return newest;
}

static bool has_moved_since(const struct model *model, const struct change *placed, uint64_t time) {
    for (const struct change *c = model->changes; c < model->changes + model->count; c++)
        if (c != placed && c->function == placed->function && c->moved_from &&
            c->time >= placed->time && c->time <= time)
            return true;
    return false;
}

static void require_model(pd_symbols *symbols, pd_module_symbols *module, const struct model *model,
                          uint64_t time, uint64_t address) {
    const pd_map *code = pd_jitdump_code_at(pd_jitdump_of(module), time, address);
    const struct change *expected = newest_at(model, time, address);
    if (!code) {
        REQUIRE(!expected || has_moved_since(model, expected, time), "code stays until it moves");
        return;
    }
    REQUIRE(expected, "only code that was loaded is found");
    const pd_source_frames *frames =
        pd_source_frames_at(symbols, module, pd_map_position(code, address));
    REQUIRE(!frames->count || (frames->count == 1 && PD_AT(frames, 0).line),
            "generated code has at most one line");
    pd_unwind_end why;
    REQUIRE(!pd_row_at(symbols, module, pd_map_position(code, address), PD_EM_X86_64, &why) ||
                expected->has_unwinding,
            "no function gets the rules of another");
    pd_symbol symbol;
    if (!pd_symbol_at(symbols, module, pd_map_position(code, address), &symbol))
        REQUIRE(!expected->name.size, "code keeps its name");
    else
        REQUIRE(pd_bytes_equal(symbol.mangled_name, expected->name) &&
                    symbol.offset == address - expected->address,
                "the newest code at an address names it");
}

static uint64_t ask(pd_symbols *symbols, tw_choices choices, void *context) {
    struct model *model = context;
    bool is_sound = !model->has_been_asked && model->count < MOST_CHANGES && !model->ends_in_load;
    model->has_been_asked = true;
    pd_symbols_want_lines(symbols);
    pd_module_symbols *module = pd_module_symbols_for(
        symbols, &(pd_module_key){.kind = PD_MODULE_JITDUMP, .path = pd_string("/jit-1.dump")});
    if (!module || pd_module_symbols_search(symbols, module) == PD_MODULE_MISSING) return 0;
    pd_jitdump *dump = pd_jitdump_of(module);
    for (uint64_t time = 0;;) {
        (void)pd_jitdump_code_at(dump, time, 0);
        for (size_t n = 0; is_sound && n < pd_min(model->count, 8); n++) {
            const struct change *change = &model->changes[tw_below(&choices, model->count)];
            require_model(symbols, module, model, time, change->address);
            require_model(symbols, module, model, time, change->address + change->size - 1);
            require_model(symbols, module, model, time, change->address + change->size);
        }
        if (time == UINT64_MAX) return 0;
        REQUIRE(pd_jitdump_next_change(dump) > time, "all changes up to a time are made");
        time = pd_jitdump_next_change(dump);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input = fuzz_split(data, size);
    struct model model = {0};
    read_model(&model, input.bytes);
    fuzz_query_symbols(&(fuzz_symbol_files){.files = &input.bytes, .file_count = 1}, &input.choices,
                       ask, &model);
    return 0;
}
