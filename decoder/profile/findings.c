#include "profile/findings.h"

#include "symbols/lookup/findings.h"

/* -N may be one of several letters. A word of the recorded program's may look the same, and costs
 * only the shorter advice. */
static bool has_no_cache_option(pd_bytes command_line) {
    for (pd_cursor words = pd_cursor_over(command_line, false); words.left;) {
        pd_cursor word = pd_cursor_over(pd_take_until(&words, ' '), false);
        if (pd_accept(&word, "--no-buildid") || pd_accept(&word, "--buildid-mmap")) return true;
        if (!pd_accept(&word, "-") || pd_peek(&word) == '-') continue;
        while (word.left)
            if (pd_u8(&word) == 'N') return true;
    }
    return false;
}

static uint64_t id_key(const pd_build_id *id) {
    pd_cursor c = pd_cursor_over(pd_bytes_at(id->bytes, sizeof id->bytes), false);
    return pd_u64(&c);
}

/* `perf archive` packs files from perf's cache. As `perf record` ends, it puts there those that it
 * lists in the recording, unless it was told not to. simpleperf has no such cache. */
static pd_table list_cached_ids(pd_context *cx, const pd_recording *recording) {
    pd_table cached = {0};
    if (recording->writer != PD_WRITER_PERF || has_no_cache_option(recording->command_line))
        return cached;
    for (size_t i = 0; i < recording->file_id_count; i++) {
        uint64_t key = id_key(&recording->file_ids[i].build_id);
        if (key) PD_IGNORE(pd_table_put(cx, &cached, 0, key, 0));
    }
    return cached;
}

void pd_note_findings(const pd_module_finder *finder) {
    pd_profile *profile = finder->profile;
    pd_table cached = list_cached_ids(profile->cx, pd_reader_recording(finder->reader));
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        pd_module *module = &PD_AT(&profile->modules, i);
        const pd_module_symbols *symbols = pd_symbols_of_module(finder, i);
        module->findings.state = PD_MODULE_MISSING;
        if (!symbols) continue;
        module->findings = (pd_module_findings){
            true,
            symbols->state == PD_MODULE_NOT_SEARCHED ? PD_MODULE_MISSING : symbols->state,
            pd_module_is_stripped(symbols),
            pd_module_is_damaged(finder->symbols, symbols),
            pd_module_has_only_debug_file(symbols),
            pd_table_get(&cached, 0, id_key(&module->image.build_id)) != PD_NONE};
    }
    pd_table_release(profile->cx, &cached);
}
