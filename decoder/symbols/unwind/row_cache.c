#include "symbols/unwind/row_cache.h"

/* A call-frame program runs from its function's start for each new address, which a hostile file
 * could make quadratic. So a run may execute only this many instructions for each row, plus
 * PD_SPARE_CFI_STEPS. */
enum { STEPS_PER_ROW = 1024 };

/* In the cache, a value below this is the reason why there is no row. */
enum { FIRST_ROW = PD_UNWIND_END_COUNT };

/* How far the dynamic loader's entry code, which has no FDE, may reach. */
enum { ENTRY_CODE_SIZE = 64 };

/* bfd describes its x86-64 stubs; lld and mold do not, and no linker does on aarch64. A stub leaves
 * the stack alone, except on its way to the lazy resolver, which is not followed here. */
static pd_cfi_row stub_row(uint16_t machine) {
    static const pd_rule return_address = {
        .kind = PD_RULE_AT_OFFSET, .column = PD_X86_64_IP, .number = (uint64_t)-8};
    static const pd_rule i386_return_address = {
        .kind = PD_RULE_AT_OFFSET, .column = PD_I386_IP, .number = (uint64_t)-4};
    if (machine == PD_EM_386)
        return (pd_cfi_row){.cfa = {.kind = PD_RULE_REGISTER, .base = PD_I386_SP, .number = 4},
                            .return_column = PD_I386_IP,
                            .rule_count = 1,
                            .rules = &i386_return_address};
    if (machine == PD_EM_AARCH64)
        return (pd_cfi_row){.cfa = {.kind = PD_RULE_REGISTER, .base = PD_AARCH64_SP},
                            .return_column = PD_AARCH64_LR};
    return (pd_cfi_row){.cfa = {.kind = PD_RULE_REGISTER, .base = PD_X86_64_SP, .number = 8},
                        .return_column = PD_X86_64_IP,
                        .rule_count = 1,
                        .rules = &return_address};
}

/* .plt starts with the way to the resolver, and an x86-64 entry has pushed its index by byte 11. */
static bool is_stack_untouched(const pd_elf_layout *layout, uint64_t address) {
    size_t section = pd_elf_plt_at(layout, address);
    if (section != PD_PLT) return section != PD_PLT_SECTIONS;
    uint64_t offset = address - layout->plts[PD_PLT].start;
    return layout->machine == PD_EM_AARCH64 ? offset >= 32 : offset >= 16 && offset % 16 < 11;
}

static bool run_fde(pd_row_cache *cache, const pd_cfi *cfi, const pd_fde *fde, uint64_t address,
                    pd_unwind_end *why) {
    *why = PD_UNWIND_BAD_RULE;
    cache->steps_left += STEPS_PER_ROW;
    return pd_cfi_run(cfi, fde, address, &cache->steps_left, &cache->latest, cache->latest_rules);
}

/* Python 3.13.0 leaves the machine out of its header. */
static bool has_jit_rules(const pd_jitdump *dump, uint16_t machine) {
    return dump && dump->has_unwinding && (!dump->machine || dump->machine == machine);
}

static bool make_jit_row(pd_symbols *symbols, pd_module_data *data, uint64_t position,
                         pd_unwind_end *why) {
    pd_symbol_file file;
    if (!data->jit_cfi.was_read &&
        pd_search_reopen(&symbols->source, &data->jitdump_query, &file)) {
        pd_jit_cfi_read(&file, data->jitdump, &data->jit_cfi);
        pd_symbol_file_close(&file);
    }
    data->jit_cfi.was_read = true;
    uint64_t address;
    pd_fde fde;
    const pd_cfi *cfi = pd_jit_fde_at(&data->jit_cfi, data->jitdump, position, &address, &fde);
    *why = PD_UNWIND_NO_RULE;
    return cfi && run_fde(&symbols->rows, cfi, &fde, address, why);
}

static bool make_row(pd_row_cache *cache, pd_object *object, uint64_t position,
                     pd_unwind_end *why) {
    const pd_elf_layout *layout = &object->layout;
    uint64_t address;
    *why = PD_UNWIND_NO_RULE;
    if (!pd_elf_address_of(layout, position, &address)) return false;
    pd_fde fde;
    const pd_cfi *cfi = pd_object_fde_at(object, address, &fde);
    if (cfi) return run_fde(cache, cfi, &fde, address, why);
    if (is_stack_untouched(layout, address)) {
        cache->latest = stub_row(layout->machine);
        return true;
    }
    if (!object->has_code)
        *why = PD_UNWIND_NO_FILE;
    else if (object->eh_frame.index.count && address - layout->entry < ENTRY_CODE_SIZE)
        *why = PD_UNWIND_COMPLETE;
    return false;
}

static bool is_plain(const pd_cfi_row *row) {
    bool saves_return_address = false;
    for (size_t i = 0; i < row->rule_count; i++) {
        const pd_rule *rule = &row->rules[i];
        if (rule->kind != PD_RULE_AT_OFFSET || (int64_t)rule->number > -8) return false;
        saves_return_address |= rule->column == row->return_column;
    }
    return saves_return_address && row->cfa.kind == PD_RULE_REGISTER && !row->is_signal_frame;
}

/* `row` is NULL if there is none, for the reason `why`. Without memory to spare, nothing is kept.
 */
static void remember(pd_context *run, pd_row_cache *cache, uint32_t scope, uint64_t position,
                     const pd_cfi_row *row, pd_unwind_end why) {
    struct pd_known_rows *known = &cache->known;
    if (!pd_optional_enter(&cache->memory)) {
        *known = (struct pd_known_rows){0};
        if (!pd_optional_open(&cache->memory, run)) return;
    }
    pd_context *cx = cache->memory.cx;
    uint32_t value = row ? (uint32_t)(FIRST_ROW + known->rows.count) : why;
    if (row) {
        pd_cfi_row copy = *row;
        uint32_t number = pd_intern(cx, &known->rules,
                                    pd_bytes_at(row->rules, row->rule_count * sizeof *row->rules));
        if (number != PD_NONE) copy.rules = (const void *)PD_AT(&known->rules.strings, number).data;
        PD_IGNORE(PD_APPEND(cx, &known->rows, copy));
    }
    PD_IGNORE(pd_table_put(cx, &known->by_position, scope, position, value));
    PD_IGNORE(pd_optional_leave(&cache->memory));
}

const pd_cfi_row *pd_row_at(pd_symbols *symbols, pd_module_symbols *module, uint64_t position,
                            uint16_t machine, pd_unwind_end *why) {
    pd_module_data *data = (pd_module_data *)module;
    pd_object *object = NULL;
    *why = PD_UNWIND_NO_RULE;
    if (module->key.kind == PD_MODULE_FILE || module->key.kind == PD_MODULE_VDSO) {
        if (!data->was_searched) pd_search_files(symbols, data);
        object = pd_object_at(&symbols->objects, data->object, &position);
        *why = PD_UNWIND_NO_FILE;
        if (!object || object->layout.machine != machine) return NULL;
    } else if (!has_jit_rules(data->jitdump, machine)) {
        return NULL;
    }

    pd_row_cache *cache = &symbols->rows;
    uint32_t scope = object ? 2 * object->index : 2 * module->index + 1;
    uint32_t value =
        cache->memory.cx ? pd_table_get(&cache->known.by_position, scope, position) : PD_NONE;
    if (value < FIRST_ROW) {
        *why = (pd_unwind_end)value;
        return NULL;
    }
    if (value != PD_NONE) return &PD_AT(&cache->known.rows, value - FIRST_ROW);

    pd_context *cx = symbols->source.cx;
    bool has_row = object ? make_row(cache, object, position, why)
                          : make_jit_row(symbols, data, position, why);
    pd_cfi_row *row = has_row ? &cache->latest : NULL;
    if (row) row->is_plain = !cx->options.no_fast_paths && machine != PD_EM_386 && is_plain(row);
    remember(cx, cache, scope, position, row, *why);
    return row;
}
