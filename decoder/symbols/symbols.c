/* Keeps the modules, and chooses the source of names for each kind. */
#include "symbols/symbols.h"
#include "common/digits.h"
#include "symbols/state.h"

pd_symbols *pd_symbols_open(pd_context *cx, const pd_files *files, pd_job_input *input) {
    if (!cx->options.stack_size)
        cx->options.stack_size = pd_has_symbol_files(files, input) ? PD_FULL_STACK : PD_MIN_STACK;
    pd_symbols *symbols = pd_allocate(cx, 1, sizeof *symbols);
    if (!symbols) return NULL;
    symbols->rows.steps_left = PD_SPARE_CFI_STEPS;
    pd_symbol_source_open(&symbols->source, cx, files, input);
    return symbols;
}

void pd_symbols_unshare(pd_symbols **shared) {
    if (!*shared) return;
    const pd_symbol_source *source = &(*shared)->source;
    pd_age_texts(source, &(*shared)->texts, true);
    pd_release_region(source->cx, source->region);
    *shared = NULL;
}

/* With many different builds, the files of the earlier ones would crowd out those of the later. */
static bool holds_too_much(const pd_symbols *symbols) {
    uint64_t limit = symbols->source.cx->options.limits.max_memory;
    return symbols->source.region->held > limit / 2 || symbols->sources.copied_bytes > limit / 16;
}

bool pd_symbols_share(pd_context *cx, pd_symbols **shared, pd_region *region, const pd_files *files,
                      pd_job_input *input) {
    if (*shared && holds_too_much(*shared)) pd_symbols_unshare(shared);
    if (!*shared) {
        pd_region *outer = pd_enter_region(cx, region);
        *shared = pd_symbols_open(cx, files, NULL);
        pd_enter_region(cx, outer);
    }
    pd_symbols *symbols = *shared;
    if (!symbols) return false;
    *symbols = (pd_symbols){symbols->source, symbols->objects, symbols->texts, symbols->sources,
                            .rows.steps_left = PD_SPARE_CFI_STEPS};
    symbols->source.region = region;
    symbols->source.processor = (pd_processor){0};
    pd_age_texts(&symbols->source, &symbols->texts, false);
    if (pd_symbol_source_begin(&symbols->source, input))
        symbols->objects.in_bundle = (pd_object_searches){0};
    return !cx->stopped;
}

void pd_list_used_files(pd_symbols *symbols, pd_used_files *used) {
    *used = (pd_used_files){.source = &symbols->source};
    symbols->source.used = used;
}

void pd_symbols_finish(pd_symbols *symbols) {
    if (!symbols->source.region) pd_optional_close_all(symbols->source.cx);
}

void pd_symbols_take_features(pd_symbols *symbols, const pd_reader *reader) {
    static const uint32_t features[] = {PD_FEATURE_FILE, PD_FEATURE_FILE2};
    bool big_endian = pd_reader_recording(reader)->big_endian;
    for (size_t i = 0; i < PD_COUNT_OF(features); i++) {
        pd_bytes bytes;
        if (pd_feature_bytes(reader, features[i], &bytes))
            pd_embedded_take_feature(symbols->source.cx, &symbols->embedded, features[i],
                                     pd_cursor_over(bytes, big_endian));
    }
}

void pd_symbols_take_record(pd_symbols *symbols, const pd_record *record) {
    pd_embedded_take_record(symbols->source.cx, &symbols->embedded, record);
}

/* A key's text is at the end of its copy in the interner. */
static uint32_t intern_key(pd_symbols *symbols, const pd_module_key *key) {
    pd_context *cx = symbols->source.cx;
    const uint64_t numbers[] = {key->kind,    (uint32_t)key->pid, key->address,
                                key->version, key->word,          key->path.size};
    const pd_bytes parts[] = {pd_bytes_at(numbers, sizeof numbers),
                              pd_bytes_at(&key->build_id, sizeof key->build_id), key->path,
                              key->reference};
    PD_CLEAR(&symbols->scratch);
    for (size_t i = 0; i < PD_COUNT_OF(parts); i++)
        if (!pd_buffer_add(cx, &symbols->scratch, parts[i])) return PD_NONE;
    return pd_intern(cx, &symbols->keys, pd_buffer_bytes(&symbols->scratch));
}

static pd_module_data *new_module(pd_symbols *symbols, pd_module_key key, uint32_t index) {
    pd_module_data *data = pd_arena_allocate(symbols->source.cx, sizeof *data);
    if (!data) return NULL;
    pd_bytes kept = PD_AT(&symbols->keys.strings, index);
    key.reference.data = kept.data + kept.size - key.reference.size;
    key.path.data = key.reference.data - key.path.size;
    data->module = (pd_module_symbols){.index = index, .key = key};
    data->region = symbols->source.cx->budget.region;
    if (key.kind == PD_MODULE_KERNEL && !symbols->kernel.kernel)
        symbols->kernel.kernel = &data->module.key;
    return data;
}

pd_module_symbols *pd_module_symbols_for(pd_symbols *symbols, const pd_module_key *key) {
    pd_module_key plain = *key;
    plain.build_id = pd_build_id_from(pd_bytes_at(key->build_id.bytes, key->build_id.size));
    plain.build_id.padded = key->build_id.padded;
    if (!PD_RESERVE(symbols->source.cx, &symbols->modules, 1u)) return NULL;
    uint32_t index = intern_key(symbols, &plain);
    if (index == PD_NONE) return NULL;
    if (index == symbols->modules.count)
        PD_APPEND_RESERVED(&symbols->modules, new_module(symbols, plain, index));
    return (pd_module_symbols *)PD_AT(&symbols->modules, index);
}

static pd_module_state search_by_kind(pd_symbols *symbols, pd_module_data *data) {
    const pd_module_key *key = &data->module.key, *kernel = symbols->kernel.kernel;
    switch (key->kind) {
    case PD_MODULE_JIT:
    case PD_MODULE_JITDUMP: return pd_search_jit_files(symbols, data);
    case PD_MODULE_KERNEL:
    case PD_MODULE_KERNEL_MODULE: return pd_search_kernel_files(symbols, data);
    default:
        return pd_object_search(&symbols->source, &symbols->objects, key,
                                key->kind == PD_MODULE_VDSO && kernel ? &kernel->build_id : NULL,
                                &data->object);
    }
}

void pd_search_files(pd_symbols *symbols, pd_module_data *data) {
    if (data->was_searched) return;
    data->was_searched = true;
    data->file_state = search_by_kind(symbols, data);
    if (!data->embedded) data->module.state = data->file_state;
    if (data->file_state == PD_MODULE_MISMATCH)
        pd_report_each(symbols->source.cx, PD_CODE_BUILD_ID_MISMATCH, pd_at(0), 0,
                       "the file found for %.*s is of another build than the recorded one, so it "
                       "was not used",
                       PD_TEXT(data->module.key.path));
}

void pd_report_unverified(const pd_symbols *symbols) {
    pd_bytes first = {0};
    size_t count = 0;
    for (size_t i = 0; i < symbols->modules.count; i++) {
        const pd_module_data *data = PD_AT(&symbols->modules, i);
        /* A JIT's files never have a build id, so a warning would tell the user nothing. */
        if (data && data->file_state == PD_MODULE_UNVERIFIED &&
            data->module.key.kind != PD_MODULE_JIT && data->module.key.kind != PD_MODULE_JITDUMP &&
            !count++)
            first = data->module.key.path;
    }
    if (!count) return;
    pd_report(symbols->source.cx, PD_CODE_UNVERIFIED_SYMBOLS, pd_at(0),
              "%.*s%s%s%s matched by name alone, with no build id to compare", PD_TEXT(first),
              count > 1 ? " and " : "", count > 1 ? pd_group_digits(count - 1).text : "",
              count > 1 ? " more were" : " was");
}

bool pd_module_is_stripped(const pd_module_symbols *module) {
    const pd_object *object = ((const pd_module_data *)module)->object;
    return object && pd_object_is_stripped(object);
}

pd_module_state pd_module_symbols_search(pd_symbols *symbols, pd_module_symbols *module) {
    pd_module_data *data = (pd_module_data *)module;
    /* This is checked each time, because old simpleperf recordings have their symbols after their
     * samples. */
    if (!data->embedded && symbols->embedded.has_files)
        data->embedded =
            pd_embedded_file_at(symbols->source.cx, &symbols->embedded, module->key.path);
    if (data->embedded)
        module->state = PD_MODULE_EMBEDDED;
    else
        pd_search_files(symbols, data);
    return module->state;
}

const char *pd_module_state_name(pd_module_state state) {
    static const char names[][12] = {"not-sought", "missing",  "mismatch",
                                     "unverified", "verified", "embedded"};
    return names[state];
}

bool pd_symbol_at(pd_symbols *symbols, pd_module_symbols *module, uint64_t position,
                  pd_symbol *symbol) {
    pd_context *cx = symbols->source.cx;
    pd_module_data *data = (pd_module_data *)module;
    (void)pd_module_symbols_search(symbols, module);
    if (data->embedded)
        return pd_embedded_symbol_at(cx, data->embedded, &module->key, position, symbol);
    if (data->object) {
        pd_object *object = pd_object_at(&symbols->objects, data->object, &position);
        uint64_t address;
        return object && pd_elf_address_of(&object->layout, position, &address) &&
               pd_object_symbol_at(object, address, symbol);
    }
    if (data->perf_map) return pd_perf_map_find(data->perf_map, position, symbol);
    pd_region *outer = pd_enter_region(cx, data->region);
    bool found = data->functions &&
                 pd_symbol_table_find(cx, data->functions, position + data->shift, symbol);
    pd_enter_region(cx, outer);
    return found;
}

pd_margins pd_symbol_margins(pd_module_symbols *module, uint64_t position) {
    const pd_module_data *data = (pd_module_data *)module;
    if (module->key.kind == PD_MODULE_JIT || module->key.kind == PD_MODULE_JITDUMP)
        return (pd_margins){0};
    pd_margins margins = {UINT64_MAX, UINT64_MAX};
    if (data->object)
        pd_object_narrow(data->object, position, &margins);
    else if (data->functions)
        pd_symbol_table_narrow(data->functions, position + data->shift, &margins);
    return margins;
}
