/* Finds names for the kernel and its modules: in kallsyms, or else in vmlinux and .ko files. */
#include "symbols/kernel/kernel.h"

#include "symbols/state.h"
#include "symbols/used_files.h"

/* A function may have this much in front of it at the start of its section, for ftrace and CFI. */
enum { FUNCTION_PADDING = 32 };
enum { LARGEST_PLT = 256 << 10 };
/* The bits of an Arm processor's MIDR that give its maker and its model. */
#define MIDR_MODEL 0xff00fff0u
#define MIDR_CORTEX_A53 0x4100d030u

void pd_symbols_take_processor(pd_symbols *symbols, const pd_reader *reader) {
    pd_bytes arch = pd_reader_recording(reader)->arch, cpuid = {0};
    (void)pd_feature_bytes(reader, PD_FEATURE_CPUID, &cpuid);
    pd_cursor midr = pd_after(pd_cursor_over(cpuid, false), sizeof(uint32_t));
    symbols->source.processor = (pd_processor){
        .is_x86 = pd_starts_with(arch, "x86") || pd_ends_with(arch, "86"),
        .may_be_cortex_a53 =
            pd_accept(&midr, "0x") && (pd_take_number(&midr, 16) & MIDR_MODEL) == MIDR_CORTEX_A53};
}

static pd_module_state compare_build_ids(const pd_build_id *recorded, const pd_build_id *found) {
    if (!recorded->size || !found->size) return PD_MODULE_UNVERIFIED;
    return pd_build_id_fits(recorded, found) ? PD_MODULE_VERIFIED : PD_MODULE_MISMATCH;
}

static pd_module_state find_kallsyms(pd_symbols *symbols) {
    pd_context *cx = symbols->source.cx;
    pd_kernel_symbols *kernel = &symbols->kernel;
    kernel->region = cx->budget.region;
    pd_parse_kallsyms(cx, symbols->embedded.kallsyms, &kernel->kallsyms);
    if (kernel->kallsyms.kernel.count) return PD_MODULE_EMBEDDED;

    pd_module_state outcome = PD_MODULE_MISSING;
    pd_file_query query = {.kind = PD_FILE_KALLSYMS};
    if (kernel->kernel) query.build_id = kernel->kernel->build_id;
    for (pd_symbol_file file; pd_search_next(&symbols->source, &query, &file); query.candidate++) {
        const pd_build_id *given_id = &file.info.build_id;
        kernel->build_id = pd_build_id_from(pd_bytes_at(given_id->bytes, given_id->size));
        pd_module_state state = compare_build_ids(&query.build_id, &kernel->build_id);
        if (state == PD_MODULE_MISMATCH) {
            pd_symbol_file_close(&file);
            outcome = state;
            continue;
        }
        pd_parsed_text *parsed =
            pd_parse_text(&symbols->source, &symbols->texts, PD_FILE_KALLSYMS, &file);
        if (!parsed) continue;
        kernel->kallsyms = parsed->kallsyms;
        kernel->region = &parsed->region;
        pd_note_last_used(&symbols->source, &query, kernel->build_id);
        if (kernel->kallsyms.is_cut)
            pd_search_note_damage(&symbols->source, pd_string("[kernel.kallsyms]"),
                                  (pd_file_damage){PD_FILE_CUT, parsed->text.size});
        return state;
    }
    return outcome;
}

/* Uses `table` for the kernel, shifted to where the kernel was in the recorded boot. Returns false
 * if the shift cannot be found. */
static bool place_kernel(pd_reference_symbols *references, pd_symbol_table *table,
                         pd_module_data *data) {
    const pd_module_key *key = &data->module.key;
    if (key->address && key->reference.size) {
        if (references->table != table)
            *references = (pd_reference_symbols){table, pd_symbol_table_start_of(table, "_text"),
                                                 pd_symbol_table_start_of(table, "_stext")};
        uint64_t reference = pd_bytes_are(key->reference, "_text")    ? references->text
                             : pd_bytes_are(key->reference, "_stext") ? references->stext
                                                                      : 0;
        if (!reference) return false;
        data->shift = reference - key->address;
    }
    data->functions = table;
    return true;
}

static pd_module_state kernel_from_kallsyms(pd_kernel_symbols *kernel, pd_module_data *data) {
    if (kernel->state == PD_MODULE_EMBEDDED) {
        data->functions = &kernel->kallsyms.kernel;
        return PD_MODULE_EMBEDDED;
    }
    pd_module_state state = compare_build_ids(&data->module.key.build_id, &kernel->build_id);
    if (state == PD_MODULE_MISMATCH) return state;
    return place_kernel(&kernel->references, &kernel->kallsyms.kernel, data) ? state
                                                                             : PD_MODULE_MISSING;
}

static bool is_kernel_in_place(pd_kernel_symbols *kernel) {
    if (!kernel->kernel) return true;
    pd_module_data placed = {.module.key = *kernel->kernel};
    return !place_kernel(&kernel->references, &kernel->kallsyms.kernel, &placed) || !placed.shift;
}

/* Whether kallsyms has the module at `base`, with only stubs between that and its first function.
 */
static bool follows_stubs(pd_symbols *symbols, const pd_kallsyms_module *module, uint64_t base) {
    pd_kernel_symbols *kernel = &symbols->kernel;
    uint64_t gap = module->first - base;
    if (gap > LARGEST_PLT || !is_kernel_in_place(kernel)) return false;
    /* A small module that was loaded a few whole pages further on looks much the same. */
    if (gap % PD_PAGE < FUNCTION_PADDING && gap > module->last - module->first &&
        !symbols->source.processor.may_be_cortex_a53)
        return false;
    for (uint64_t page = pd_page_of(base); page != pd_page_of(module->first); page += PD_PAGE)
        if (pd_kallsyms_uses_page(&kernel->kallsyms, page)) return false;
    return true;
}

/* Whether the module starts in the page of its first function. It does if that function starts the
 * page, except on a Cortex-A53, whose kernel may align code to a page after the stubs. It also does
 * if stubs would have no room above the module before it and the guard page of that. */
static bool starts_in_first_page(const pd_symbols *symbols, const pd_kallsyms_module *module,
                                 uint64_t base) {
    const pd_kallsyms *kallsyms = &symbols->kernel.kallsyms;
    uint64_t page = pd_page_of(module->first);
    return ((module->first - base) % PD_PAGE < FUNCTION_PADDING &&
            !symbols->source.processor.may_be_cortex_a53) ||
           pd_kallsyms_uses_page(kallsyms, page - PD_PAGE) ||
           pd_kallsyms_uses_page(kallsyms, page - 2 * (uint64_t)PD_PAGE);
}

/* kallsyms has no build ids for modules, and does not say where they start. On x86 a module starts
 * with its functions, but elsewhere pages of stubs may come first. We trust a module's names if the
 * kernel is the right one and the module is at its recorded address. One that is at another address
 * is shifted, if its start can be told. */
static pd_module_state module_from_kallsyms(pd_symbols *symbols, pd_module_data *data) {
    pd_kernel_symbols *kernel = &symbols->kernel;
    const pd_module_key *key = &data->module.key;
    pd_kallsyms_module *module =
        pd_kallsyms_module_at(symbols->source.cx, &kernel->kallsyms, key->path);
    if (!module || !module->functions.count) return PD_MODULE_MISSING;
    uint64_t shift = pd_page_of(module->first) - pd_page_of(key->address);
    bool is_x86 = symbols->source.processor.is_x86;
    if (kernel->state == PD_MODULE_EMBEDDED ||
        (!is_x86 && follows_stubs(symbols, module, key->address)))
        shift = 0;
    if (shift && !is_x86 && !starts_in_first_page(symbols, module, key->address))
        return PD_MODULE_MISSING;
    data->functions = &module->functions;
    data->shift = shift;
    return shift ? PD_MODULE_UNVERIFIED : kernel->state;
}

static pd_module_state from_kallsyms(pd_symbols *symbols, pd_module_data *data) {
    pd_kernel_symbols *kernel = &symbols->kernel;
    if (!kernel->was_searched) kernel->state = find_kallsyms(symbols);
    kernel->was_searched = true;
    data->region = kernel->region;
    bool is_kernel = data->module.key.kind == PD_MODULE_KERNEL;
    if (!kernel->kallsyms.kernel.count) return is_kernel ? kernel->state : PD_MODULE_MISSING;
    return is_kernel ? kernel_from_kallsyms(kernel, data) : module_from_kallsyms(symbols, data);
}

static pd_module_state from_elf(pd_symbols *symbols, pd_module_data *data) {
    const pd_module_key *key = &data->module.key;
    pd_object *object;
    pd_module_state state =
        pd_object_search(&symbols->source, &symbols->objects, key, NULL, &object);
    if (!object) return state;
    pd_symbol_table *table = pd_object_functions(object);
    data->region = symbols->source.region;
    if (key->kind == PD_MODULE_KERNEL)
        return place_kernel(&symbols->kernel.references, table, data) ? state : PD_MODULE_MISSING;
    data->functions = table;
    data->shift = 0 - key->address;
    return state;
}

pd_module_state pd_search_kernel_files(pd_symbols *symbols, pd_module_data *data) {
    pd_module_state first = from_kallsyms(symbols, data);
    if (!data->functions) {
        pd_module_state second = from_elf(symbols, data);
        return second == PD_MODULE_MISSING ? first : second;
    }
    /* A module's own file is surer than a shift that was inferred. */
    if (data->module.key.kind != PD_MODULE_KERNEL_MODULE || !data->shift ||
        symbols->source.processor.is_x86)
        return first;
    pd_module_data own = {.module = data->module};
    if (from_elf(symbols, &own) != PD_MODULE_VERIFIED) return first;
    data->functions = own.functions;
    data->shift = own.shift;
    data->region = own.region;
    return PD_MODULE_VERIFIED;
}

pd_object *pd_vmlinux_at(pd_symbols *symbols, pd_module_data *data, uint64_t *position) {
    if (!data->has_sought_vmlinux) {
        data->has_sought_vmlinux = true;
        pd_module_data placed = {.module = data->module};
        pd_object *object;
        pd_module_state state =
            pd_object_search(&symbols->source, &symbols->objects, &data->module.key, NULL, &object);
        /* Without a build id, a file may give lines only if it gave the names too. */
        if (object && (state == PD_MODULE_VERIFIED || !symbols->kernel.kallsyms.kernel.count) &&
            place_kernel(&symbols->kernel.references, pd_object_functions(object), &placed))
            data->vmlinux = object;
        data->vmlinux_shift = placed.shift;
    }
    *position += data->vmlinux_shift;
    return data->vmlinux;
}
