#include "symbols/lookup/search.h"

#include "common/paths.h"
#include "symbols/lookup/names.h"

enum { USUAL_PLACES, GIVEN, GIVEN_RENAMED, BUNDLED, BUNDLED_RENAMED, MACHINE, SERVER, STEP_COUNT };

void pd_symbol_source_open(pd_symbol_source *source, pd_context *cx, const pd_files *files,
                           pd_job_input *input) {
    *source = (pd_symbol_source){.cx = cx,
                                 .provider = {cx, *files},
                                 .given.provider = &source->provider,
                                 .bundled.provider = &source->provider};
    if (input) (void)pd_symbol_source_begin(source, input);
}

bool pd_symbol_source_begin(pd_symbol_source *source, pd_job_input *input) {
    bool is_new = !source->recording++ || source->input_number != input->number;
    if (is_new) {
        source->input_number = input->number;
        source->damaged = (pd_interner){0};
        source->bundled = (pd_catalog){&source->provider, input, .region = input->region};
        if (input->chosen) pd_catalog_add(&source->bundled, &input->bundle, 0);
    }
    if (input->chosen) pd_catalog_begin_recording(&source->bundled);
    return is_new;
}

bool pd_search_is_in_input(const pd_file_query *query) {
    return query->step == BUNDLED || query->step == BUNDLED_RENAMED;
}

static pd_catalog *given_catalog(pd_symbol_source *source) {
    if (source->has_read_given || source->cx->stopped) return &source->given;
    source->has_read_given = true;
    source->given.region = source->region;
    pd_region *outer = pd_enter_region(source->cx, source->region);
    for (uint32_t number = 0; number < PD_MAX_SYMBOL_BUNDLES; number++) {
        pd_file_request request = {.kind = PD_FILE_SYMBOL_BUNDLE, .candidate = number};
        pd_symbol_file file;
        if (!pd_symbol_file_open(&source->provider, &request, pd_string(""), &file)) break;
        pd_bundle *bundle = pd_arena_allocate(source->cx, sizeof *bundle);
        if (bundle && pd_bundle_read_index(&file, bundle)) {
            pd_bundle_report_ending(source->cx, bundle, false);
            pd_catalog_add(&source->given, bundle, number);
            if (bundle->trailer.is_lone && bundle->members.count &&
                !pd_is_symbol_file(&PD_AT(&bundle->members, 0)))
                pd_report(source->cx, PD_CODE_INCOMPLETE_SYMBOLS, pd_at(0),
                          "%.*s is no ELF file, JIT map, jitdump, kallsyms or archive, so it was "
                          "not used",
                          PD_TEXT(PD_AT(&bundle->members, 0).name));
        }
        pd_symbol_file_close(&file);
    }
    pd_enter_region(source->cx, outer);
    return &source->given;
}

static bool ask_host(pd_symbol_source *source, const pd_file_query *query, pd_file_place place,
                     pd_symbol_file *file) {
    if (place == PD_PLACE_SERVER && (query->kind != PD_FILE_ELF || !query->build_id.size))
        return false;
    /* On this machine, another file has taken the place of a deleted one. Only a build id could
     * show that the two are the same. */
    pd_bytes path = query->path;
    if (place == PD_PLACE_GIVEN || query->build_id.size) (void)pd_drop_suffix(&path, PD_DELETED);
    pd_file_request request = {.kind = query->kind,
                               .candidate = query->candidate,
                               .pid = query->pid,
                               .build_id = query->build_id,
                               .place = place};
    source->last_opened = NULL;
    return pd_symbol_file_open(&source->provider, &request, path, file);
}

/* A listed file that the host will not open stands as an empty one, so that the search goes on. */
static bool open_item(pd_symbol_source *source, const pd_catalog *catalog, pd_catalog_item *item,
                      pd_symbol_file *file) {
    if (!item) return false;
    item->was_offered = true;
    source->last_opened = item->member;
    if (!pd_catalog_open(catalog, item, file))
        *file = (pd_symbol_file){.provider = &source->provider};
    return true;
}

bool pd_search_reopen(pd_symbol_source *source, const pd_file_query *query, pd_symbol_file *file) {
    if (source->cx->stopped || query->candidate >= PD_MAX_CANDIDATES) return false;
    if (query->step == USUAL_PLACES) return ask_host(source, query, PD_PLACE_GIVEN, file);
    if (query->step == MACHINE) return ask_host(source, query, PD_PLACE_MACHINE, file);
    if (query->step == SERVER) return ask_host(source, query, PD_PLACE_SERVER, file);
    bool is_given = query->step == GIVEN || query->step == GIVEN_RENAMED;
    pd_catalog *catalog = is_given ? given_catalog(source) : &source->bundled;
    bool is_renamed = query->step == GIVEN_RENAMED || query->step == BUNDLED_RENAMED;
    pd_region *outer = pd_enter_region(source->cx, catalog->region);
    pd_catalog_item *item =
        is_renamed ? pd_catalog_find_renamed(catalog, query) : pd_catalog_find(catalog, query);
    pd_enter_region(source->cx, outer);
    return open_item(source, catalog, item, file);
}

bool pd_search_next(pd_symbol_source *source, pd_file_query *query, pd_symbol_file *file) {
    for (; query->step < STEP_COUNT; query->step++, query->candidate = 0)
        if (pd_search_reopen(source, query, file)) return true;
    return false;
}

bool pd_search_any_jit_map(pd_symbol_source *source, size_t number, pd_symbol_file *file) {
    const pd_catalog *catalog = given_catalog(source);
    if (number >= catalog->jit_maps.count) {
        number -= catalog->jit_maps.count;
        catalog = &source->bundled;
    }
    return open_item(source, catalog, pd_catalog_jit_map(catalog, number), file);
}

bool pd_search_met_damage(const pd_symbol_source *source, pd_bytes path) {
    return pd_interned(source->cx, &source->damaged, path) != PD_NONE;
}

void pd_search_note_damage(pd_symbol_source *source, pd_bytes path, pd_file_damage damage) {
    pd_region *outer = pd_enter_region(source->cx, source->bundled.region);
    if (!pd_search_met_damage(source, path) &&
        pd_intern(source->cx, &source->damaged, path) != PD_NONE)
        pd_report_damaged_file(source->cx, "the file found for ", path, damage);
    pd_enter_region(source->cx, outer);
}
