#include "symbols/go/lines.h"

#include "symbols/elf/headers.h"
#include "symbols/elf_view.h"
#include "symbols/go/function.h"

enum { LONGEST_GO_NAME = PD_OR_TINY(4096, 100) };

struct value_run {
    uint64_t start; /* an offset in the function. It lasts until the next */
    uint32_t value;
};

struct pd_go_lines {
    pd_context *cx;
    const pd_object *object;
    pd_source_functions *functions;
    bool wants_lines;
    pd_pclntab table;
    pd_cursor function_data; /* has the trees of inlined calls; empty if it was not found */

    /* The tables of values that have been decoded, one after another. */
    PD_VECTOR(struct value_run) runs;
    PD_VECTOR(pd_range) decoded; /* in `runs` */
    pd_table decoded_at;         /* by the table's offset */
    bool lacks_value;            /* a table that the current address needs was not decoded */
};

pd_go_lines *pd_go_lines_open(const pd_object *object, pd_optional *memory,
                              pd_source_functions *functions, bool wants_lines) {
    pd_elf elf;
    if (!object->has_code || !pd_found_file_open(object->source, &object->code, &elf)) return NULL;
    pd_go_lines *go = NULL;
    if (pd_may_have_pclntab(&elf) && pd_optional_open(memory, object->source->cx)) {
        pd_elf_view view;
        pd_elf_view_begin(&view, &elf, memory->cx);
        pd_pclntab table;
        if (pd_pclntab_read(&view.elf, &table) && table.version != PD_GO_1_2)
            go = pd_arena_allocate(memory->cx, sizeof *go);
        if (go) {
            pd_bytes data = pd_go_read_function_data(&view.elf, &table);
            *go = (pd_go_lines){memory->cx, object,
                                functions,  wants_lines,
                                table,      .function_data = pd_cursor_over(data, elf.big_endian)};
        }
        pd_elf_view_end(&view);
    }
    pd_elf_close(&elf);
    return go;
}

/* A table of values is a list of changes, each with the length of code that it holds for. It can be
 * read only from its start, so each is decoded once. Real tables do not overlap, and so have fewer
 * runs than bytes in all. Returns the table's number, or PD_NONE past that bound. */
static uint32_t decode_values(pd_go_lines *go, uint32_t table) {
    if (go->runs.count > go->table.values.left) return PD_NONE;
    pd_cursor c = pd_after(go->table.values, table);
    size_t first = go->runs.count;
    struct value_run run = {0, PD_NONE};
    for (bool has_ended = false; !has_ended;) {
        uint32_t change = (uint32_t)pd_uleb128(&c);
        uint64_t size = pd_multiply_capped(pd_uleb128(&c), go->table.instruction_size);
        has_ended = c.failed || (!change && run.start);
        run.value += change & 1 ? ~(change >> 1) : change >> 1;
        if (has_ended) run.value = PD_NONE;
        if (!PD_APPEND(go->cx, &go->runs, run)) return PD_NONE;
        run.start = pd_add_capped(run.start, size);
    }
    uint32_t number = (uint32_t)go->decoded.count;
    return PD_APPEND(go->cx, &go->decoded, ((pd_range){first, go->runs.count - first})) &&
                   pd_table_put(go->cx, &go->decoded_at, 0, table, number)
               ? number
               : PD_NONE;
}

/* PD_NONE, which the table writes as -1, where there is no value. */
static uint32_t value_at(pd_go_lines *go, uint32_t table, uint64_t offset) {
    if (!table) return PD_NONE;
    uint32_t number = pd_table_get(&go->decoded_at, 0, table);
    if (number == PD_NONE) number = decode_values(go, table);
    go->lacks_value |= number == PD_NONE;
    if (number == PD_NONE) return PD_NONE;
    pd_range runs = PD_AT(&go->decoded, number);
    size_t count = pd_count_up_to(&PD_AT(&go->runs, (size_t)runs.start), (size_t)runs.size,
                                  sizeof(struct value_run), offset);
    return PD_AT(&go->runs, (size_t)runs.start + count - 1).value;
}

static pd_bytes text_at(pd_cursor c, uint32_t offset) {
    pd_skip(&c, offset);
    c = pd_take(&c, pd_min(c.left, LONGEST_GO_NAME));
    return pd_take_until(&c, 0);
}

static pd_source_frame frame_at(pd_go_lines *go, const pd_go_function *function, uint64_t offset) {
    pd_source_frame frame = {.function = PD_NONE};
    if (!go->wants_lines) return frame;
    uint32_t file = value_at(go, function->files, offset);
    uint32_t line = value_at(go, function->lines, offset);
    if (file == PD_NONE || line == PD_NONE) return frame;
    frame.line = line;
    pd_cursor name_offset = pd_after(go->table.units, ((uint64_t)function->unit + file) * 4);
    frame.file = text_at(go->table.files, pd_u32(&name_offset));
    return frame;
}

/* A name has its package's path in it, and so belongs to one function. */
static uint32_t identify(pd_go_lines *go, uint32_t name_offset, pd_bytes file, uint32_t line) {
    pd_bytes name = text_at(go->table.names, name_offset);
    if (!name.size) return PD_NONE;
    return pd_identify_function(go->cx, go->functions, name,
                                (pd_source_function){name, name, file, line});
}

/* False if the tree of inlined calls is malformed. */
static bool add_frames(pd_go_lines *go, const pd_go_function *function, uint64_t offset,
                       pd_source_frames *frames) {
    pd_cursor tree = pd_after(go->function_data, function->inline_tree);
    while (frames->count <= PD_MAX_INLINE_DEPTH) {
        pd_source_frame frame = frame_at(go, function, offset);
        uint32_t index = value_at(go, function->inline_indexes, offset);
        pd_go_call call = {.name = function->name, .start_line = function->start_line};
        if (index != PD_NONE && !pd_go_call_at(&go->table, tree, index, &call)) return false;
        frame.function = identify(go, call.name, frame.file, call.start_line);
        if (!PD_APPEND(go->cx, frames, frame) || index == PD_NONE) return !go->lacks_value;
        offset = call.place;
    }
    return false;
}

void pd_go_frames_at(pd_go_lines *go, uint64_t address, pd_source_frames *frames) {
    pd_go_function function;
    go->lacks_value = false;
    if (!pd_go_function_at(&go->table, address, &function) ||
        add_frames(go, &function, address - function.entry, frames))
        return;
    PD_CLEAR(frames);
    bool is_malformed = go->function_data.left || go->lacks_value ||
                        (go->table.has_offsets && function.inline_tree == PD_NONE);
    pd_report(pd_warnings_of(go->cx),
              is_malformed ? PD_CODE_BAD_DEBUG_INFO : PD_CODE_MISSING_DEBUG_INFO, pd_at(0),
              "%.*s lacks some inlined frames and lines, because Go's tables cannot be read",
              PD_TEXT(go->object->code.query.path));
}
