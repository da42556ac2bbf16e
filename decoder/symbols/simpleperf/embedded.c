#include "symbols/simpleperf/embedded.h"

#include "base/protobuf.h"

/* simpleperf's mark, in a map's `prot`, for JIT code whose positions are run-time addresses. */
enum { PROT_EXECUTE = 4, PROT_JIT_SYMBOL_FILE = 0x4000 };
enum { MOST_CODE_MAPS = PD_OR_TINY(64, 2) };

static pd_embedded_file *file_for(pd_context *cx, pd_embedded *embedded, pd_bytes path,
                                  uint32_t *number) {
    if (!PD_RESERVE(cx, &embedded->files, 1u)) return NULL;
    *number = pd_intern(cx, &embedded->paths, path);
    if (*number == PD_NONE) return NULL;
    if (*number == embedded->files.count)
        PD_APPEND_RESERVED(&embedded->files, pd_arena_allocate(cx, sizeof(pd_embedded_file)));
    return PD_AT(&embedded->files, *number);
}

static void add_symbol(pd_context *cx, pd_symbol_table *functions, pd_symbol_entry function) {
    PD_IGNORE(PD_APPEND(cx, functions, function));
}

static void parse_file(pd_context *cx, pd_cursor c, struct pd_embedded_description *description,
                       pd_symbol_table *functions) {
    description->path = pd_take_string(&c);
    description->kind = pd_u32(&c);
    description->lowest_address = pd_u64(&c);
    for (uint32_t count = pd_u32(&c); count && c.left; count--) {
        uint64_t start = pd_u64(&c), size = pd_u32(&c);
        add_symbol(cx, functions, pd_symbol_entry_at(start, size, pd_take_string(&c)));
    }
    if (c.left) description->lowest_offset = pd_u64(&c);
}

/* An absent field is all zeros. */
static pd_protobuf_field field_of(pd_cursor message, uint64_t number) {
    while (message.left) {
        pd_protobuf_field field = pd_take_protobuf_field(&message);
        if (field.number == number) return field;
    }
    return (pd_protobuf_field){0};
}

static pd_symbol_entry parse_symbol2(pd_cursor message) {
    enum { ADDRESS = 1, LENGTH, NAME };
    pd_protobuf_field name = field_of(message, NAME);
    return pd_symbol_entry_at(field_of(message, ADDRESS).value, field_of(message, LENGTH).value,
                              pd_rest(&name.bytes));
}

static void parse_file2(pd_context *cx, pd_cursor message,
                        struct pd_embedded_description *description, pd_symbol_table *functions) {
    enum { PATH = 1, KIND, LOWEST_ADDRESS, SYMBOL, DEX, ELF, MODULE, OFFSET = 1 };
    while (message.left) {
        pd_protobuf_field field = pd_take_protobuf_field(&message);
        switch (field.number) {
        case PATH: description->path = pd_rest(&field.bytes); break;
        case KIND: description->kind = field.value; break;
        case LOWEST_ADDRESS: description->lowest_address = field.value; break;
        case SYMBOL: add_symbol(cx, functions, parse_symbol2(field.bytes)); break;
        case ELF:
        case MODULE: description->lowest_offset = field_of(field.bytes, OFFSET).value; break;
        default: break;
        }
    }
}

void pd_embedded_take_feature(pd_context *cx, pd_embedded *embedded, uint32_t feature,
                              pd_cursor bytes) {
    while (bytes.left) {
        pd_cursor entry = pd_take(&bytes, pd_u32(&bytes));
        struct pd_embedded_description description = {.lowest_offset = PD_NO_OFFSET};
        pd_symbol_table functions = {0};
        (feature == PD_FEATURE_FILE ? parse_file : parse_file2)(cx, entry, &description,
                                                                &functions);
        uint32_t number;
        pd_embedded_file *file = file_for(cx, embedded, description.path, &number);
        if (!file) return;
        embedded->has_files = true;
        pd_release(cx, file->functions.items);
        file->description = description;
        file->functions = functions;
        PD_CLEAR(&file->runs);
    }
}

static void take_dso(pd_context *cx, pd_embedded *embedded, const pd_simpleperf_dso *dso) {
    uint32_t number;
    pd_embedded_file *file = file_for(cx, embedded, dso->name, &number);
    if (!file) return;
    file->description = (struct pd_embedded_description){
        .kind = dso->kind, .lowest_address = dso->lowest_address, .lowest_offset = PD_NO_OFFSET};
    embedded->has_files = true;
    PD_IGNORE(pd_table_put(cx, &embedded->by_dso_id, 0, dso->id, number));
}

static void take_symbol(pd_context *cx, pd_embedded *embedded, const pd_simpleperf_symbol *symbol) {
    uint32_t number = pd_table_get(&embedded->by_dso_id, 0, symbol->dso_id);
    if (number == PD_NONE) return;
    add_symbol(cx, &PD_AT(&embedded->files, number)->functions,
               pd_symbol_entry_at(symbol->address, symbol->length, pd_keep(cx, symbol->name)));
}

/* simpleperf does not mark a map as data unless the kernel did, but MMAP2 has its protection. */
static void take_map(pd_context *cx, pd_embedded *embedded, const pd_mmap *map) {
    uint32_t number;
    if (map->prot && !(map->prot & (PROT_EXECUTE | PROT_JIT_SYMBOL_FILE))) return;
    pd_embedded_file *file = file_for(cx, embedded, map->filename, &number);
    if (!file) return;
    file->is_jit |= (map->prot & PROT_JIT_SYMBOL_FILE) != 0;
    if (file->is_jit || file->code_maps.count == MOST_CODE_MAPS) return;
    for (size_t i = 0; i < file->code_maps.count; i++) {
        pd_range *known = &PD_AT(&file->code_maps, i);
        if (known->start != map->pgoff) continue;
        known->size = pd_max(known->size, map->length);
        return;
    }
    PD_IGNORE(PD_APPEND(cx, &file->code_maps, ((pd_range){map->pgoff, map->length})));
}

void pd_embedded_take_record(pd_context *cx, pd_embedded *embedded, const pd_record *record) {
    if (!record->decoded) return;
    switch (record->type) {
    case PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL:
        if (!embedded->kallsyms.size) embedded->kallsyms = pd_keep(cx, record->as.kallsyms);
        break;
    case PD_RECORD_SIMPLEPERF_DSO: take_dso(cx, embedded, &record->as.dso); break;
    case PD_RECORD_SIMPLEPERF_SYMBOL: take_symbol(cx, embedded, &record->as.symbol); break;
    case PD_RECORD_MMAP:
    case PD_RECORD_MMAP2:
        if (!(record->misc & PD_MISC_MMAP_DATA)) take_map(cx, embedded, &record->as.mmap);
        break;
    default: break;
    }
}

pd_embedded_file *pd_embedded_file_at(pd_context *cx, pd_embedded *embedded, pd_bytes path) {
    uint32_t number = pd_interned(cx, &embedded->paths, path);
    pd_embedded_file *file = number == PD_NONE ? NULL : PD_AT(&embedded->files, number);
    return file && file->functions.count ? file : NULL;
}

/* Older files count from the start of the map that holds an address. This gives that map's offset
 * in the file, or PD_NO_OFFSET for a position that is not in code. */
static uint64_t offset_of_map(const pd_embedded_file *file, uint64_t position) {
    for (size_t i = file->code_maps.count; i--;)
        if (pd_range_holds(PD_AT(&file->code_maps, i), position))
            return PD_AT(&file->code_maps, i).start;
    return file->code_maps.count ? PD_NO_OFFSET : 0;
}

/* From a position to the address that the file's symbols use. False if there is none. */
static bool find_address(const pd_embedded_file *file, const pd_module_key *key,
                         uint64_t *address) {
    const struct pd_embedded_description *description = &file->description;
    uint64_t offset = description->lowest_offset;
    if (key->kind == PD_MODULE_KERNEL_MODULE) {
        /* Symbols that came from kallsyms have run-time addresses. */
        if (PD_AT(&file->functions, 0).start >= key->address) return true;
        offset = key->address + (offset == PD_NO_OFFSET ? 0 : offset);
    } else if (description->kind != PD_EMBEDDED_ELF || file->is_jit) {
        return true;
    } else if (offset == PD_NO_OFFSET) {
        /* A position in the vdso counts from its map already, whatever offset that has. */
        offset = key->kind == PD_MODULE_VDSO ? 0 : offset_of_map(file, *address);
    }
    *address += description->lowest_address - offset;
    return offset != PD_NO_OFFSET;
}

bool pd_has_run_time_addresses(const pd_embedded_file *file) {
    /* A module's symbols may be offsets instead. No module is loaded in the first 2 GiB. */
    if (file->description.kind == PD_EMBEDDED_MODULE)
        return file->functions.count && PD_AT(&file->functions, 0).start > INT32_MAX;
    return file->is_jit ||
           (file->description.kind != PD_EMBEDDED_ELF && file->description.kind != PD_EMBEDDED_DEX);
}

static pd_symbol_table run_at(const pd_embedded_file *file, size_t index) {
    size_t start = index ? PD_AT(&file->runs, index - 1) : 0;
    return (pd_symbol_table){.items = &PD_AT(&file->functions, start),
                             .count = PD_AT(&file->runs, index) - start};
}

static void sort_new_symbols(pd_context *cx, pd_embedded_file *file) {
    size_t count = file->functions.count, sorted = file->runs.count ? PD_LAST(&file->runs) : 0;
    if (sorted == count || !PD_APPEND(cx, &file->runs, count)) return;
    while (file->runs.count > 1 && run_at(file, file->runs.count - 2).count <=
                                       2 * run_at(file, file->runs.count - 1).count) {
        PD_TRUNCATE(&file->runs, file->runs.count - 1);
        PD_LAST(&file->runs) = count;
    }
    pd_symbol_table last = run_at(file, file->runs.count - 1);
    pd_symbol_table_sort_again(cx, &last);
    if (last.count) return;
    /* There was no memory for sorting, and symbols that are out of order cannot be searched. */
    PD_CLEAR(&file->functions);
    PD_CLEAR(&file->runs);
}

bool pd_embedded_symbol_at(pd_context *cx, pd_embedded_file *file, const pd_module_key *key,
                           uint64_t position, pd_symbol *symbol) {
    sort_new_symbols(cx, file);
    if (!file->functions.count || !find_address(file, key, &position)) return false;
    bool is_found = false;
    for (size_t i = 0; i < file->runs.count; i++) {
        pd_symbol_table run = run_at(file, i);
        pd_symbol found;
        if (!pd_symbol_table_find(cx, &run, position, &found)) continue;
        if (!is_found || found.offset < symbol->offset) *symbol = found;
        is_found = true;
    }
    return is_found;
}
