#include "symbols/jit/jit.h"

#include <inttypes.h>

#include "common/paths.h"
#include "symbols/jit/perf_map.h"
#include "symbols/state.h"
#include "symbols/used_files.h"

/* Each address that has no name is looked up in all of them. */
enum { MOST_UNOWNED_MAPS = PD_OR_TINY(256, 2) };

/* Closes the file. NULL if there is no memory. */
static const pd_perf_map *read_perf_map(pd_symbols *symbols, const pd_symbol_file *file) {
    const pd_parsed_text *parsed =
        pd_parse_text(&symbols->source, &symbols->texts, PD_FILE_PERF_MAP, file);
    return parsed ? &parsed->perf_map : NULL;
}

static void use_perf_map(pd_context *cx, pd_module_data *data, const pd_perf_map *map) {
    data->perf_map = map;
    if (map->is_cut)
        pd_report(cx, PD_CODE_INCOMPLETE_SYMBOLS, pd_at(0),
                  "the JIT map of process %d ends in the middle of a line, so that line names "
                  "nothing; copy the map after the process has ended",
                  (int)data->module.key.pid);
}

static pd_module_state find_perf_map(pd_symbols *symbols, pd_module_data *data) {
    pd_symbol_source *source = &symbols->source;
    pd_file_query query = {.kind = PD_FILE_PERF_MAP, .pid = data->module.key.pid};
    pd_symbol_file file;
    if (!pd_search_next(source, &query, &file)) return PD_MODULE_MISSING;
    pd_note_last_used(source, &query, (pd_build_id){0});
    const pd_perf_map *map = read_perf_map(symbols, &file);
    if (!map) return PD_MODULE_MISSING;
    use_perf_map(source->cx, data, map);
    return PD_MODULE_UNVERIFIED;
}

static void report_cut_jitdump(pd_context *cx, pd_bytes path, const pd_jitdump *dump) {
    pd_report(cx, PD_CODE_INCOMPLETE_SYMBOLS, pd_at(0),
              "%.*s is cut or damaged at byte %" PRIu64 ", so %s; let the process exit before you "
              "copy the file",
              PD_TEXT(path), dump->cut_offset,
              dump->stale_from == UINT64_MAX
                  ? "code that was made later has no name"
                  : "it names no later sample, whose code may have been replaced");
}

static pd_module_state find_jitdump(pd_symbol_source *source, pd_module_data *data) {
    pd_file_query query = {.kind = PD_FILE_ELF, .path = data->module.key.path};
    pd_jitdump *dump = pd_arena_allocate(source->cx, sizeof *dump);
    for (pd_symbol_file file; dump && pd_search_next(source, &query, &file); query.candidate++) {
        bool is_dump = pd_jitdump_read(&file, dump);
        pd_symbol_file_close(&file);
        if (!is_dump) continue;
        pd_note_last_used(source, &query, (pd_build_id){0});
        if (dump->is_cut) report_cut_jitdump(source->cx, data->module.key.path, dump);
        data->jitdump = dump;
        data->jitdump_query = query;
        data->functions = &dump->functions;
        return PD_MODULE_UNVERIFIED;
    }
    return PD_MODULE_MISSING;
}

pd_module_state pd_search_jit_files(pd_symbols *symbols, pd_module_data *data) {
    return data->module.key.kind == PD_MODULE_JIT ? find_perf_map(symbols, data)
                                                  : find_jitdump(&symbols->source, data);
}

pd_jitdump *pd_jitdump_of(const pd_module_symbols *module) {
    return ((const pd_module_data *)module)->jitdump;
}

/* A map is adopted only if no other one fits, so a part of the maps would be of no use. */
static void read_unowned_maps(pd_symbols *symbols) {
    pd_symbol_source *source = &symbols->source;
    pd_unowned_maps *maps = &symbols->unowned_maps;
    pd_symbol_file file;
    if (pd_search_any_jit_map(source, MOST_UNOWNED_MAPS, &file)) {
        pd_symbol_file_close(&file);
        pd_report(source->cx, PD_CODE_AMBIGUOUS_SYMBOLS, pd_at(0),
                  "there are more than %d JIT maps, so none was matched to a process by its "
                  "addresses; name each after the pid that the recording has",
                  MOST_UNOWNED_MAPS);
        return;
    }
    while (pd_search_any_jit_map(source, maps->count, &file)) {
        pd_unowned_map map = {source->last_opened->name, -1, .member = source->last_opened};
        uint32_t pid;
        if (pd_is_numbered(pd_base_name(map.name), "perf-", ".map", &pid)) map.pid = (int32_t)pid;
        const pd_perf_map *content = read_perf_map(symbols, &file);
        if (!content) return;
        map.content = *content;
        if (!PD_APPEND(source->cx, maps, map)) return;
    }
}

pd_unowned_maps *pd_all_jit_maps(pd_symbols *symbols) {
    if (!symbols->has_unowned_maps) read_unowned_maps(symbols);
    symbols->has_unowned_maps = true;
    return &symbols->unowned_maps;
}

void pd_adopt_jit_map(pd_symbols *symbols, pd_module_symbols *module, pd_unowned_map *map) {
    use_perf_map(symbols->source.cx, (pd_module_data *)module, &map->content);
    module->state = ((pd_module_data *)module)->file_state = PD_MODULE_UNVERIFIED;
    pd_note_adopted_map(&symbols->source, map->member, (size_t)(map - symbols->unowned_maps.items),
                        module->key.pid);
}
