#include "symbols/used_files.h"

static void note(pd_symbol_source *source, pd_member *member, pd_used_file file) {
    if (member) member->is_used = true;
    if (!source->used) return;
    /* The path may lie in debug information, which can be given up at any time. */
    file.query.path = pd_keep(source->cx, file.query.path);
    PD_IGNORE(PD_APPEND(source->cx, &source->used->all, file));
}

void pd_note_used(pd_symbol_source *source, const pd_found_file *found) {
    /* An APK is listed whole, and the libraries in it are not listed again. */
    if (!found->within.size)
        note(source, found->member, (pd_used_file){found->query, .build_id = found->build_id});
}

void pd_note_last_used(pd_symbol_source *source, const pd_file_query *query, pd_build_id build_id) {
    note(source, source->last_opened, (pd_used_file){*query, .build_id = build_id});
}

void pd_note_adopted_map(pd_symbol_source *source, pd_member *member, size_t number, int32_t pid) {
    note(source, member, (pd_used_file){{PD_FILE_PERF_MAP, .pid = pid}, .unowned_map = number + 1});
}

bool pd_used_file_open(const pd_used_files *used, const pd_used_file *which, pd_symbol_file *file) {
    return which->unowned_map ? pd_search_any_jit_map(used->source, which->unowned_map - 1, file)
                              : pd_search_reopen(used->source, &which->query, file);
}
