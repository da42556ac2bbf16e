#include "symbols/elf/found_file.h"

#include "symbols/elf/headers.h"

static bool open_same_build(pd_symbol_source *source, const pd_found_file *found, pd_elf *elf) {
    pd_symbol_file file;
    if (!pd_search_reopen(source, &found->query, &file)) return false;
    if (found->within.size) pd_symbol_file_narrow(&file, found->within);
    if (!pd_elf_open(&file, elf)) return false;
    if (pd_build_id_fits(&found->build_id, &elf->build_id)) return true;
    pd_elf_close(elf);
    return false;
}

bool pd_found_file_open(pd_symbol_source *source, const pd_found_file *found, pd_elf *elf) {
    if (open_same_build(source, found, elf)) return true;
    pd_report(source->cx, PD_CODE_INCOMPLETE_SYMBOLS, pd_at(0),
              "the file found for %.*s could not be opened again, so names may be missing; was it "
              "removed or rebuilt just now?",
              PD_TEXT(found->query.path));
    return false;
}

bool pd_find_file_with(pd_symbol_source *source, const char *section, pd_found_file *found,
                       pd_elf *elf) {
    pd_file_query *query = &found->query;
    pd_file_damage unidentified = {0}; /* of a file that was cut before its build id */
    for (pd_symbol_file file; pd_search_next(source, query, &file); query->candidate++) {
        bool is_open = pd_elf_open(&file, elf);
        bool fits = !query->build_id.size || pd_build_id_fits(&query->build_id, &elf->build_id);
        if (fits && elf->damage.fault) pd_search_note_damage(source, query->path, elf->damage);
        if (elf->damage.fault && !elf->build_id.size) unidentified = elf->damage;
        if (!is_open) continue;
        found->member = source->last_opened;
        found->build_id = elf->build_id;
        if (fits && pd_elf_section_named(elf, section)) return true;
        pd_elf_close(elf);
    }
    if (unidentified.fault) pd_search_note_damage(source, query->path, unidentified);
    return false;
}
