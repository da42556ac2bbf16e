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
    if (section != PD_PLT) return section < PD_PLT_SECTIONS;
    uint64_t offset = address - layout->plts[PD_PLT].start;
    return layout->machine == PD_EM_AARCH64 ? offset >= 32 : offset >= 16 && offset % 16 < 11;
}

static bool make_row(pd_row_cache *cache, pd_object *object, uint64_t position, pd_cfi_row *row,
                     pd_rule *rule_buffer, pd_unwind_end *why) {
    const pd_elf_layout *layout = &object->layout;
    uint64_t address;
    *why = PD_UNWIND_NO_RULE;
    if (!pd_elf_address_of(layout, position, &address)) return false;
    pd_fde fde;
    const pd_cfi *cfi = pd_object_fde_at(object, address, &fde);
    if (cfi) {
        *why = PD_UNWIND_BAD_RULE;
        cache->steps_left += STEPS_PER_ROW;
        return pd_cfi_run(cfi, &fde, address, &cache->steps_left, row, rule_buffer);
    }
    if (is_stack_untouched(layout, address)) {
        *row = stub_row(layout->machine);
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

static uint32_t add_to_cache(pd_context *cx, pd_row_cache *cache, pd_object *object,
                             uint64_t position) {
    pd_cfi_row row;
    pd_rule rule_buffer[PD_COLUMNS];
    pd_unwind_end why;
    if (!make_row(cache, object, position, &row, rule_buffer, &why)) return why;
    uint32_t number =
        pd_intern(cx, &cache->rules, pd_bytes_at(row.rules, row.rule_count * sizeof *row.rules));
    if (number == PD_NONE) return PD_UNWIND_NO_RULE;
    row.rules = (const void *)PD_AT(&cache->rules.strings, number).data;
    row.is_plain =
        !cx->options.no_fast_paths && object->layout.machine != PD_EM_386 && is_plain(&row);
    if (!PD_APPEND(cx, &cache->rows, row)) return PD_UNWIND_NO_RULE;
    return (uint32_t)(FIRST_ROW + cache->rows.count - 1);
}

const pd_cfi_row *pd_row_at(pd_symbols *symbols, pd_module_symbols *module, uint64_t position,
                            uint16_t machine, pd_unwind_end *why) {
    *why = PD_UNWIND_NO_RULE;
    if (module->key.kind > PD_MODULE_VDSO) return NULL;
    pd_module_data *data = (pd_module_data *)module;
    if (!data->was_searched) pd_search_files(symbols, data);
    pd_object *object = pd_object_at(&symbols->objects, data->object, &position);
    *why = PD_UNWIND_NO_FILE;
    if (!object || object->layout.machine != machine) return NULL;

    pd_row_cache *cache = &symbols->rows;
    uint32_t value = pd_table_get(&cache->by_position, object->index, position);
    if (value == PD_NONE) {
        value = add_to_cache(symbols->source.cx, cache, object, position);
        PD_IGNORE(
            pd_table_put(symbols->source.cx, &cache->by_position, object->index, position, value));
    }
    if (value >= FIRST_ROW) return &PD_AT(&cache->rows, value - FIRST_ROW);
    *why = (pd_unwind_end)value;
    return NULL;
}
