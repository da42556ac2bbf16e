/* Finds names for the kernel and its modules: in kallsyms, or else in vmlinux and .ko files. */
#include "symbols/state.h"

static bool take_kallsyms(pd_context *cx, pd_kernel_symbols *kernel, pd_bytes text) {
    pd_release(cx, kernel->kallsyms.kernel.items);
    kernel->kallsyms = (pd_kallsyms){0};
    pd_parse_kallsyms(cx, text, &kernel->kallsyms);
    return kernel->kallsyms.kernel.count > 0;
}

static pd_module_state compare_build_ids(const pd_build_id *recorded, const pd_build_id *found) {
    if (!recorded->size || !found->size) return PD_MODULE_UNVERIFIED;
    return pd_build_id_fits(recorded, found) ? PD_MODULE_VERIFIED : PD_MODULE_MISMATCH;
}

static pd_module_state find_kallsyms(pd_symbols *symbols) {
    pd_context *cx = symbols->source.cx;
    pd_kernel_symbols *kernel = &symbols->kernel;
    if (take_kallsyms(cx, kernel, symbols->embedded.kallsyms)) return PD_MODULE_EMBEDDED;

    pd_module_state outcome = PD_MODULE_MISSING;
    pd_file_query query = {.kind = PD_FILE_KALLSYMS};
    if (kernel->kernel) query.build_id = kernel->kernel->build_id;
    for (pd_lent_file file; pd_search_next(&symbols->source, &query, &file); query.candidate++) {
        const pd_build_id *given_id = &file.info.build_id;
        kernel->build_id = pd_build_id_from(pd_bytes_at(given_id->bytes, given_id->size));
        pd_module_state state = compare_build_ids(&query.build_id, &kernel->build_id);
        pd_bytes text = state == PD_MODULE_MISMATCH ? (pd_bytes){0} : pd_lent_file_read_all(&file);
        pd_lent_file_close(&file);
        if (take_kallsyms(cx, kernel, text)) {
            pd_search_note_used(&symbols->source);
            return state;
        }
        pd_release_bytes(cx, text);
        if (state == PD_MODULE_MISMATCH) outcome = state;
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

/* kallsyms has no build ids for modules. We trust a module's names if the kernel is the right one
 * and the module is at its recorded address. */
static pd_module_state module_from_kallsyms(pd_context *cx, pd_kernel_symbols *kernel,
                                            pd_module_data *data) {
    const pd_module_key *key = &data->module.key;
    pd_kallsyms_module *module = pd_kallsyms_module_at(cx, &kernel->kallsyms, key->path);
    if (!module) return PD_MODULE_MISSING;
    data->functions = &module->functions;
    if (kernel->state == PD_MODULE_EMBEDDED) return PD_MODULE_EMBEDDED;
    data->shift = module->first_page - pd_page_of(key->address);
    return data->shift ? PD_MODULE_UNVERIFIED : kernel->state;
}

static pd_module_state from_kallsyms(pd_symbols *symbols, pd_module_data *data) {
    pd_kernel_symbols *kernel = &symbols->kernel;
    if (!kernel->was_searched) kernel->state = find_kallsyms(symbols);
    kernel->was_searched = true;
    bool is_kernel = data->module.key.kind == PD_MODULE_KERNEL;
    if (!kernel->kallsyms.kernel.count) return is_kernel ? kernel->state : PD_MODULE_MISSING;
    return is_kernel ? kernel_from_kallsyms(kernel, data)
                     : module_from_kallsyms(symbols->source.cx, kernel, data);
}

static pd_module_state from_elf(pd_symbols *symbols, pd_module_data *data) {
    const pd_module_key *key = &data->module.key;
    pd_object *object;
    pd_module_state state =
        pd_object_search(&symbols->source, &symbols->objects, key, NULL, &object);
    if (!object) return state;
    pd_symbol_table *table = pd_object_functions(object);
    if (key->kind == PD_MODULE_KERNEL)
        return place_kernel(&symbols->kernel.references, table, data) ? state : PD_MODULE_MISSING;
    data->functions = table;
    data->shift = 0 - key->address;
    return state;
}

pd_module_state pd_search_kernel_files(pd_symbols *symbols, pd_module_data *data) {
    pd_module_state first = from_kallsyms(symbols, data);
    if (data->functions) return first;
    pd_module_state second = from_elf(symbols, data);
    return second == PD_MODULE_MISSING ? first : second;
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
