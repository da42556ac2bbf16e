#include "symbols/module_files.h"

#include "symbols/elf/headers.h"
#include "symbols/state.h"

static const pd_object *object_of(pd_symbols *symbols, pd_module_data *data) {
    const pd_module_key *key = &data->module.key;
    pd_search_files(symbols, data);
    if (key->kind == PD_MODULE_KERNEL) return pd_vmlinux_at(symbols, data, &(uint64_t){0});
    pd_object *object = data->object;
    if (key->kind == PD_MODULE_KERNEL_MODULE)
        (void)pd_object_search(&symbols->source, &symbols->objects, key, NULL, &object);
    return object;
}

pd_module_files pd_files_of_module(pd_symbols *symbols, pd_module_symbols *module) {
    pd_module_files files = {.source = &symbols->source};
    const pd_object *object = object_of(symbols, (pd_module_data *)module);
    if (!object || (!object->has_code && !object->has_debug)) return files;

    pd_found_file richest;
    pd_elf elf;
    if (!pd_object_open_dwarf(object, &richest, &elf)) {
        richest = object->has_debug ? object->debug : object->code;
        if (!pd_found_file_open(files.source, &richest, &elf)) return files;
    }
    if (elf.is_debug_file && object->has_code) files.found[files.count++] = object->code;
    files.found[files.count++] = richest;
    pd_elf_close(&elf);
    return files;
}
