#include "symbols/go/lines.h"

#include "symbols/elf/headers.h"
#include "symbols/go/pclntab.h"

enum { INLINE_INDEX_TABLE = 2, INLINE_TREE_DATA = 3 };
enum { FUNCTION_DATA_WORD_1_18 = 38, FUNCTION_DATA_WORD_1_20 = 40 };
enum { LONGEST_GO_NAME = 4096, MOST_VALUE_STEPS = 1 << 20 }; /* the second is for each address */

struct pd_go_lines {
    pd_context *cx;
    const pd_object *object;
    pd_source_functions *functions;
    bool wants_lines;
    pd_pclntab table;
    pd_cursor function_data; /* has the trees of inlined calls; empty if it was not found */
    uint64_t steps_left;
    pd_buffer key;
};

struct function {
    uint64_t entry;
    uint32_t name, files, lines, inline_indexes, unit, start_line;
    pd_cursor inline_tree;
};

/* The runtime's module data starts with the table's address. Returns 0 if it is not found. */
static uint64_t find_module_data(const pd_elf *elf, const pd_pclntab *table) {
    const pd_elf_section *section = pd_elf_section_named(elf, ".go.module");
    if (section) return section->address;
    section = pd_elf_section_named(elf, ".noptrdata");
    pd_bytes bytes = pd_elf_read(elf, section);
    uint64_t address = 0;
    for (pd_cursor c = pd_cursor_over(bytes, elf->big_endian); c.left && !address;)
        if (pd_uint(&c, elf->word) == table->address)
            address = section->address + (bytes.size - c.left) - elf->word;
    pd_release_bytes(elf->cx, bytes);
    return address;
}

static pd_bytes read_function_data(const pd_elf *elf, const pd_pclntab *table) {
    uint64_t module = table->has_offsets ? find_module_data(elf, table) : 0;
    if (!module) return (pd_bytes){0};
    size_t word = table->version == PD_GO_1_18 ? FUNCTION_DATA_WORD_1_18 : FUNCTION_DATA_WORD_1_20;
    pd_range range =
        pd_elf_range_from(&elf->layout, pd_go_relocated_word(elf, module + word * elf->word));
    return pd_lent_file_read(&elf->file, range.start, range.size);
}

pd_go_lines *pd_go_lines_open(const pd_object *object, pd_source_functions *functions,
                              bool wants_lines) {
    pd_elf elf;
    if (!object->has_code || !pd_found_file_open(object->source, &object->code, &elf)) return NULL;
    pd_pclntab table;
    pd_go_lines *go = pd_pclntab_read(&elf, &table) && table.version != PD_GO_1_2
                          ? pd_arena_allocate(elf.cx, sizeof *go)
                          : NULL;
    if (go)
        *go = (pd_go_lines){
            elf.cx,
            object,
            functions,
            wants_lines,
            table,
            .function_data = pd_cursor_over(read_function_data(&elf, &table), elf.big_endian)};
    pd_elf_close(&elf);
    return go;
}

static uint64_t field_at(const pd_pclntab *table, uint64_t number) {
    pd_cursor c = pd_after(table->index, pd_multiply_capped(number, table->field));
    return pd_uint(&c, table->field);
}

static uint32_t item_at(pd_cursor c, uint64_t index) {
    pd_skip(&c, index * 4);
    return pd_u32(&c);
}

static bool find_function(const pd_go_lines *go, uint64_t address, struct function *function) {
    const pd_pclntab *table = &go->table;
    uint64_t wanted = address - table->text, low = 0;
    uint64_t high = pd_min(table->count, table->index.left / table->field / 2);
    if (wanted < field_at(table, 0) || wanted >= field_at(table, 2 * high)) return false;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        *(field_at(table, 2 * middle) <= wanted ? &low : &high) = middle;
    }
    pd_cursor c = pd_after(table->functions, field_at(table, 2 * low + 1));
    *function = (struct function){.entry = table->text + pd_uint(&c, table->field)};
    function->name = pd_u32(&c);
    pd_skip(&c, 12); /* its arguments, deferred calls and frame sizes */
    function->files = pd_u32(&c);
    function->lines = pd_u32(&c);
    uint32_t table_count = pd_u32(&c);
    function->unit = pd_u32(&c);
    if (table->version == PD_GO_1_20) function->start_line = pd_u32(&c);
    pd_skip(&c, 3); /* its kind and flags */
    uint8_t data_count = pd_u8(&c);
    function->inline_indexes = item_at(pd_take_array(&c, table_count, 4), INLINE_INDEX_TABLE);
    if (data_count > INLINE_TREE_DATA)
        function->inline_tree = pd_after(go->function_data, item_at(c, INLINE_TREE_DATA));
    return !c.failed;
}

/* A table of values is a list of changes, each with the length of code that it holds for. This
 * gives PD_NONE, which the table writes as -1, where there is no value. */
static uint32_t value_at(pd_go_lines *go, uint32_t table, uint64_t offset) {
    pd_cursor c = pd_after(go->table.values, table);
    uint32_t value = PD_NONE;
    for (uint64_t end = 0; table && go->steps_left; go->steps_left--) {
        uint32_t change = (uint32_t)pd_uleb128(&c);
        if (c.failed || (!change && end)) break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end = pd_add_capped(end, pd_multiply_capped(pd_uleb128(&c), go->table.instruction_size));
        if (offset < end) return value;
    }
    return PD_NONE;
}

static pd_bytes text_at(pd_cursor c, uint32_t offset) {
    pd_skip(&c, offset);
    c = pd_take(&c, pd_min(c.left, LONGEST_GO_NAME));
    return pd_take_until(&c, 0);
}

static pd_source_frame frame_at(pd_go_lines *go, const struct function *function, uint64_t offset) {
    pd_source_frame frame = {.function = PD_NONE};
    if (!go->wants_lines) return frame;
    uint32_t file = value_at(go, function->files, offset);
    uint32_t line = value_at(go, function->lines, offset);
    if (file == PD_NONE || line == PD_NONE) return frame;
    frame.line = line;
    frame.file =
        text_at(go->table.files, item_at(go->table.units, (uint64_t)function->unit + file));
    return frame;
}

/* A name has its package's path in it, and so belongs to one function. */
static uint32_t identify(pd_go_lines *go, uint32_t name_offset, pd_bytes file, uint32_t line) {
    pd_bytes name = text_at(go->table.names, name_offset);
    PD_CLEAR(&go->key);
    if (!name.size ||
        !pd_buffer_add(go->cx, &go->key,
                       pd_bytes_at(&go->object->index, sizeof go->object->index)) ||
        !pd_buffer_add(go->cx, &go->key, name))
        return PD_NONE;
    return pd_identify_function(go->cx, go->functions, pd_buffer_bytes(&go->key),
                                (pd_source_function){name, name, file, line});
}

/* False if the tree of inlined calls is malformed. */
static bool add_frames(pd_go_lines *go, const struct function *function, uint64_t offset,
                       pd_source_frames *frames) {
    bool is_1_20 = go->table.version == PD_GO_1_20;
    while (frames->count <= PD_MAX_INLINE_DEPTH) {
        pd_source_frame frame = frame_at(go, function, offset);
        uint64_t index = value_at(go, function->inline_indexes, offset);
        uint32_t name = function->name, start_line = function->start_line;
        if (index != PD_NONE) {
            pd_cursor call =
                pd_after(function->inline_tree, is_1_20 ? index * 16 + 4 : index * 20 + 12);
            name = pd_u32(&call);
            offset = pd_u32(&call); /* of an instruction that has the line of the call */
            start_line = is_1_20 ? pd_u32(&call) : 0;
            if (call.failed) return false;
        }
        frame.function = identify(go, name, frame.file, start_line);
        if (!PD_APPEND(go->cx, frames, frame) || index == PD_NONE) return go->steps_left;
    }
    return false;
}

void pd_go_frames_at(pd_go_lines *go, uint64_t address, pd_source_frames *frames) {
    struct function function;
    go->steps_left = MOST_VALUE_STEPS;
    if (!find_function(go, address, &function) ||
        add_frames(go, &function, address - function.entry, frames))
        return;
    PD_CLEAR(frames);
    pd_report(go->cx, go->function_data.left ? PD_CODE_BAD_DEBUG_INFO : PD_CODE_MISSING_DEBUG_INFO,
              pd_at(0),
              "%.*s lacks some inlined frames and lines, because Go's table of inlined calls "
              "cannot be read",
              PD_TEXT(go->object->code.query.path));
}
