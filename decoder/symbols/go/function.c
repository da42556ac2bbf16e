#include "symbols/go/function.h"

enum { INLINE_INDEX_TABLE = 2, INLINE_TREE_DATA = 3, LONGEST_CALL = 20 };

/* The words of the module data among which `gofunc` is looked for. It is word 38 in Go 1.18, and
 * word 43 in Go 1.27. */
enum { FIRST_CANDIDATE = 32, LAST_CANDIDATE = 63, MOST_WITNESSES = 32 };

static uint64_t field_at(const pd_pclntab *table, uint64_t number) {
    pd_cursor c = pd_after(table->index, pd_multiply_capped(number, table->field));
    return pd_uint(&c, table->field);
}

static uint64_t function_count(const pd_pclntab *table) {
    return pd_min(table->count, table->index.left / table->field / 2);
}

static uint32_t item_or(pd_cursor items, uint64_t index, uint32_t otherwise) {
    pd_skip(&items, index * 4);
    uint32_t item = pd_u32(&items);
    return items.failed ? otherwise : item;
}

static bool read_function(const pd_pclntab *table, uint64_t number, pd_go_function *function) {
    pd_cursor c = pd_after(table->functions, field_at(table, 2 * number + 1));
    *function =
        (pd_go_function){.entry = table->text + pd_uint(&c, table->field),
                         .size = field_at(table, 2 * number + 2) - field_at(table, 2 * number)};
    function->name = pd_u32(&c);
    pd_skip(&c, 12); /* its arguments, deferred calls and frame sizes */
    function->files = pd_u32(&c);
    function->lines = pd_u32(&c);
    uint32_t table_count = pd_u32(&c);
    function->unit = pd_u32(&c);
    if (table->version == PD_GO_1_20) function->start_line = pd_u32(&c);
    pd_skip(&c, 3); /* its kind and flags */
    uint8_t data_count = pd_u8(&c);
    function->inline_indexes = item_or(pd_take_array(&c, table_count, 4), INLINE_INDEX_TABLE, 0);
    function->inline_tree =
        data_count > INLINE_TREE_DATA ? item_or(c, INLINE_TREE_DATA, PD_NONE) : PD_NONE;
    return !c.failed;
}

bool pd_go_function_at(const pd_pclntab *table, uint64_t address, pd_go_function *function) {
    uint64_t wanted = address - table->text, low = 0, high = function_count(table);
    if (wanted < field_at(table, 0) || wanted >= field_at(table, 2 * high)) return false;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        *(field_at(table, 2 * middle) <= wanted ? &low : &high) = middle;
    }
    return read_function(table, low, function);
}

bool pd_go_call_at(const pd_pclntab *table, pd_cursor tree, uint32_t index, pd_go_call *call) {
    bool is_1_20 = table->version == PD_GO_1_20;
    pd_skip(&tree, is_1_20 ? (uint64_t)index * 16 + 4 : (uint64_t)index * 20 + 12);
    call->name = pd_u32(&tree);
    call->place = pd_u32(&tree);
    call->start_line = is_1_20 ? pd_u32(&tree) : 0;
    return !tree.failed;
}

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

/* Functions that have a tree of inlined calls. */
struct witnesses {
    pd_go_function functions[MOST_WITNESSES];
    size_t count;
};

static void find_witnesses(const pd_pclntab *table, struct witnesses *witnesses) {
    for (uint64_t i = 0; i < function_count(table) && witnesses->count < MOST_WITNESSES; i++) {
        pd_go_function *function = &witnesses->functions[witnesses->count];
        witnesses->count += read_function(table, i, function) && function->inline_tree != PD_NONE;
    }
}

/* A real call is made inside its function, and points at the start of a name. A run of zeros would
 * point at the first name, which therefore does not count. */
static bool starts_with_call(const pd_pclntab *table, const pd_go_function *function,
                             pd_cursor tree) {
    pd_go_call call;
    if (!pd_go_call_at(table, tree, 0, &call) || call.place >= function->size) return false;
    pd_cursor name = pd_after(table->names, (uint64_t)call.name - 1);
    uint8_t before = pd_u8(&name), first = pd_u8(&name);
    return !before && first;
}

/* How many witnesses find a call in `data`, or 0 if most find none. */
static size_t score_data(const pd_elf *elf, const pd_pclntab *table,
                         const struct witnesses *witnesses, pd_range data) {
    size_t failures = 0;
    for (size_t i = 0; i < witnesses->count; i++) {
        const pd_go_function *function = &witnesses->functions[i];
        uint64_t skipped = pd_min(function->inline_tree, data.size);
        pd_bytes tree = pd_symbol_file_read(&elf->file, data.start + skipped,
                                            pd_min(data.size - skipped, LONGEST_CALL));
        failures += !starts_with_call(table, function, pd_cursor_over(tree, elf->big_endian));
        pd_release_bytes(elf->cx, tree);
        if (2 * failures > witnesses->count) return 0;
    }
    return witnesses->count - failures;
}

/* The module data points at the function data, but Go adds fields before that pointer without
 * changing any magic number. So each word that could be the pointer is tried. */
pd_bytes pd_go_read_function_data(const pd_elf *elf, const pd_pclntab *table) {
    uint64_t module = table->has_offsets ? find_module_data(elf, table) : 0;
    if (!module) return (pd_bytes){0};
    struct witnesses witnesses = {0};
    find_witnesses(table, &witnesses);
    pd_range best = {0};
    size_t best_score = 0;
    for (size_t word = FIRST_CANDIDATE; word <= LAST_CANDIDATE; word++) {
        uint64_t address = pd_go_relocated_word(elf, module + word * elf->word);
        pd_range data = pd_elf_range_from(&elf->layout, address);
        size_t score = address ? score_data(elf, table, &witnesses, data) : 0;
        if (score <= best_score) continue;
        best = data;
        best_score = score;
    }
    return pd_symbol_file_read(&elf->file, best.start, best.size);
}
