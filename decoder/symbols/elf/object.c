#include "symbols/elf/object.h"

#include "symbols/elf/headers.h"
#include "symbols/elf/module_layout.h"
#include "symbols/go/pclntab.h"
#include "symbols/used_files.h"

enum { FUNCTIONS = 1, EH_FRAME = 2, DEBUG_FRAME = 4, FIRST_PLT = 8 };

struct search {
    pd_object object;
    pd_file_query next;
    const pd_build_id *kernel; /* for the vdso */
    bool saw_other_build, is_kernels_own;
    pd_file_damage damage; /* of the last damaged file that may be the module's */
    bool has_link;
    uint32_t link_checksum;
    uint64_t code_size, debug_size;
    uint32_t checksum; /* of a file in the input that has no build id */
};

static bool is_found(const pd_object *object) {
    return object->has_code || object->has_debug;
}

static bool is_complete(const pd_object *object) {
    return object->has_code && object->has_debug && !object->code.is_damaged &&
           !object->debug.is_damaged;
}

/* A kernel has a vdso for each size of address. The host may know whose vdso it provides. */
static bool may_be_the_vdso(struct search *search, const pd_elf *elf) {
    if (search->next.word && search->next.word != elf->word) return false;
    const pd_build_id *given = &elf->file.info.build_id;
    if (search->next.build_id.size || !search->kernel || !search->kernel->size || !given->size)
        return true;
    search->is_kernels_own = pd_build_id_fits(search->kernel, given);
    search->saw_other_build |= !search->is_kernels_own;
    return search->is_kernels_own;
}

/* Whether the file belongs to the module. Without a build id, the first file is accepted, and a
 * second only if the first one's debug link has its checksum. */
static bool belongs(struct search *search, const pd_elf *elf) {
    if (!may_be_the_vdso(search, elf)) return false;
    if (search->next.build_id.size) {
        bool fits = pd_build_id_fits(&search->next.build_id, &elf->build_id);
        search->saw_other_build |= !fits;
        return fits;
    }
    if (!is_found(&search->object)) return true;
    return search->has_link && pd_elf_checksum(elf) == search->link_checksum;
}

/* A sound file takes the place of a damaged one. */
static void adopt(struct search *search, const pd_elf *elf, pd_range within) {
    pd_object *object = &search->object;
    bool is_sound = !elf->damage.fault;
    pd_found_file found = {search->next, within, object->source->last_opened, elf->build_id,
                           .is_damaged = !is_sound};
    bool is_better_code = object->code.is_damaged && is_sound && !elf->is_debug_file;
    if (!object->has_code || is_better_code) {
        object->build_id = elf->build_id;
        object->layout = elf->layout;
        object->has_code = !elf->is_debug_file;
        object->code = found;
        search->code_size = elf->file.info.size;
        if (object->source->region && !elf->build_id.size && pd_search_is_in_input(&found.query))
            search->checksum = pd_elf_checksum(elf);
        search->has_link = pd_elf_debug_link(elf, &search->link_checksum);
    }
    /* Only a kernel module itself has the relocations that say where its code is put. */
    bool is_better_debug =
        is_sound && (object->debug.is_damaged || (elf->is_relocatable && !elf->is_debug_file));
    if ((!object->has_debug || is_better_debug) &&
        (elf->is_debug_file || pd_elf_section_of_type(elf, PD_SHT_SYMTAB))) {
        object->has_debug = true;
        object->debug = found;
        search->debug_size = elf->file.info.size;
    }
}

/* Takes over the file. One that was cut before its build id is not of another build for that. */
static void consider(struct search *search, pd_symbol_file *file, pd_range within) {
    pd_elf elf;
    if (within.size) pd_symbol_file_narrow(file, within);
    bool is_open = pd_elf_open(file, &elf);
    bool has_lost_id = elf.damage.fault && !elf.build_id.size && search->next.build_id.size;
    bool is_ours = is_open && !has_lost_id && belongs(search, &elf);
    if (elf.damage.fault && (is_ours || !elf.build_id.size)) search->damage = elf.damage;
    if (is_ours) adopt(search, &elf, within);
    if (is_open) pd_elf_close(&elf);
    search->next.candidate++;
    /* Now that the file has given us a build id, search again, including the places that go by
     * build id. */
    if (search->object.build_id.size && !search->next.build_id.size) {
        search->next.build_id = search->object.build_id;
        search->next.step = search->next.candidate = 0;
    }
}

/* False if the file is no APK. */
static bool adopt_apk(struct search *search, const pd_symbol_file *file) {
    pd_object *object = &search->object;
    if (is_found(object) || search->next.build_id.size) return false;
    bool is_cut = false;
    object->library_ranges = pd_apk_libraries(file, &is_cut);
    if (is_cut)
        pd_search_note_damage(object->source, search->next.path,
                              (pd_file_damage){PD_FILE_CUT, file->info.size});
    if (!object->library_ranges.count) return false;
    object->code = (pd_found_file){.query = search->next, .member = object->source->last_opened};
    object->has_code = object->has_debug = true;
    search->code_size = file->info.size;
    search->checksum =
        (uint32_t)pd_hash_bytes(0, pd_bytes_at(object->library_ranges.items,
                                               object->library_ranges.count * sizeof(pd_range)));
    return true;
}

static void search_candidates(struct search *search) {
    pd_object *object = &search->object;
    pd_symbol_file file;
    while (!is_complete(object) && pd_search_next(object->source, &search->next, &file)) {
        if (adopt_apk(search, &file))
            pd_symbol_file_close(&file);
        else
            consider(search, &file, (pd_range){0});
    }
    if (search->damage.fault && !is_complete(object))
        pd_search_note_damage(object->source, search->next.path, search->damage);
}

/* An object's tables are read when they are first needed, which may be for a later recording whose
 * input has the files in other places. So the first search of each recording says where they are.
 */
static void point_at_files(pd_object *object, const pd_found_file *code,
                           const pd_found_file *debug) {
    if (object->recording == object->source->recording) return;
    object->recording = object->source->recording;
    object->code = *code;
    object->debug = *debug;
    PD_CLEAR(&object->libraries);
}

/* Files are the same if their build ids are, or else their places. The input's files have no place
 * in common with another input's, so a checksum stands for it. From one recording to the next,
 * sizes must agree too, because one's copy may have been stripped of more than the other's. */
static uint32_t identify(pd_objects *objects, const struct search *search) {
    const pd_object *found = &search->object;
    const pd_symbol_source *source = found->source;
    const pd_file_query *query = &found->code.query;
    uint64_t facts[13] = {found->has_code, found->has_debug, source->processor.may_be_cortex_a53};
    if (source->region) facts[3] = search->code_size, facts[4] = search->debug_size;
    if (found->build_id.size) {
        memcpy(&facts[5], found->build_id.bytes, PD_MAX_BUILD_ID);
        facts[11] = 1;
    } else if (source->region && pd_search_is_in_input(query)) {
        facts[5] = search->checksum;
    } else {
        facts[6] = (uintptr_t)query->path.data;
        facts[7] = query->step, facts[8] = query->candidate, facts[9] = query->word;
        facts[10] = found->code.within.start;
    }
    /* A sound copy may stand for a damaged one, but not the reverse. */
    pd_bytes key = pd_bytes_at(facts, sizeof facts);
    if (pd_interned(source->cx, &objects->identities, key) == PD_NONE)
        facts[12] = found->code.is_damaged || found->debug.is_damaged;
    return pd_intern(source->cx, &objects->identities, key);
}

/* NULL if the search has found nothing, or if there is no memory. */
static pd_object *share_object(pd_objects *objects, struct search *search) {
    pd_object *found = &search->object;
    pd_context *cx = found->source->cx;
    if (!is_found(found) || !PD_RESERVE(cx, &objects->by_identity, 1u)) return NULL;
    found->index = identify(objects, search);
    found->recording = found->source->recording;
    if (found->index == PD_NONE) return NULL;
    if (found->index < objects->by_identity.count) {
        pd_release(cx, found->library_ranges.items);
    } else {
        pd_object *kept = pd_arena_allocate(cx, sizeof *kept);
        if (kept) *kept = *found;
        PD_APPEND_RESERVED(&objects->by_identity, kept);
    }
    pd_object *object = PD_AT(&objects->by_identity, found->index);
    if (!object) return NULL;
    point_at_files(object, &found->code, &found->debug);
    pd_note_used(found->source, &found->code);
    if (found->has_debug && !found->library_ranges.count)
        pd_note_used(found->source, &found->debug);
    return object;
}

static struct pd_search_result search_anew(pd_symbol_source *source, pd_objects *objects,
                                           pd_file_query query, const pd_build_id *kernel) {
    struct search search = {.object.source = source, .next = query, .kernel = kernel};
    search_candidates(&search);
    struct pd_search_result result = {PD_MODULE_UNVERIFIED, share_object(objects, &search),
                                      search.object.code, search.object.debug};
    if (!result.object)
        result.state = search.saw_other_build ? PD_MODULE_MISMATCH : PD_MODULE_MISSING;
    else if (query.build_id.size || search.is_kernels_own)
        result.state = PD_MODULE_VERIFIED;
    return result;
}

/* A thousand recordings of one program ask the same questions, and each answer takes many requests
 * to the host. Without a build id, the answer also depends on where the recording lies. */
static struct pd_search_result search_once(pd_symbol_source *source, pd_objects *objects,
                                           pd_file_query query, const pd_build_id *kernel) {
    pd_context *cx = source->cx;
    const pd_catalog *bundled = &source->bundled;
    bool is_bundle = bundled->input && bundled->input->is_bundle;
    pd_object_searches *known = is_bundle ? &objects->in_bundle : &objects->without_bundle;
    pd_build_id ids[] = {query.build_id, kernel ? *kernel : (pd_build_id){0}};
    uint64_t facts[4 + (sizeof ids + 7) / 8] = {
        (uintptr_t)query.path.data, query.word, source->processor.may_be_cortex_a53,
        is_bundle && !query.build_id.size ? PD_LAST(&bundled->branches.chosen) : 0};
    memcpy(&facts[4], ids, sizeof ids);
    pd_bytes key = pd_bytes_at(facts, sizeof facts);
    uint32_t number = pd_interned(cx, &known->keys, key);
    if (number != PD_NONE) return PD_AT(&known->results, number);

    struct pd_search_result result = search_anew(source, objects, query, kernel);
    pd_region *outer = pd_enter_region(cx, is_bundle ? bundled->region : source->region);
    if (source->region && !cx->stopped && PD_RESERVE(cx, &known->results, 1u) &&
        pd_intern(cx, &known->keys, key) != PD_NONE)
        PD_APPEND_RESERVED(&known->results, result);
    pd_enter_region(cx, outer);
    return result;
}

pd_module_state pd_object_search(pd_symbol_source *source, pd_objects *objects,
                                 const pd_module_key *key, const pd_build_id *kernel,
                                 pd_object **object) {
    pd_region *outer = pd_enter_region(source->cx, source->region);
    struct pd_search_result result = {.state = PD_MODULE_MISSING};
    /* This copy of the path outlasts the recording, and its address stands for it in keys. */
    uint32_t path = pd_intern(source->cx, &objects->paths, key->path);
    if (path != PD_NONE)
        result = search_once(source, objects,
                             (pd_file_query){.kind = PD_FILE_ELF,
                                             .path = PD_AT(&objects->paths.strings, path),
                                             .build_id = key->build_id,
                                             .word = key->word},
                             kernel);
    if (result.object) point_at_files(result.object, &result.code, &result.debug);
    pd_enter_region(source->cx, outer);
    *object = result.object;
    return result.state;
}

/* Its debug file, if there is one, is found by its build id. */
static pd_object *open_library(pd_objects *objects, const pd_object *apk, pd_range within) {
    struct search search = {.object.source = apk->source, .next = apk->code.query};
    pd_symbol_file file;
    if (!pd_search_reopen(apk->source, &search.next, &file)) return NULL;
    consider(&search, &file, within);
    if (search.next.build_id.size) search_candidates(&search);
    return share_object(objects, &search);
}

static pd_object *library_at(pd_objects *objects, pd_object *apk, uint64_t *position) {
    size_t count = PD_COUNT_UP_TO(&apk->library_ranges, *position);
    if (!count || !PD_EXTEND(apk->source->cx, &apk->libraries, count)) return NULL;
    pd_range within = PD_AT(&apk->library_ranges, count - 1);
    if (!pd_range_holds(within, *position)) return NULL;
    struct pd_library *library = &PD_AT(&apk->libraries, count - 1);
    if (!library->was_opened)
        *library = (struct pd_library){true, open_library(objects, apk, within)};
    *position -= within.start;
    return library->object;
}

/* All that is read for an object must last as long as the object does. */
static pd_region *enter_region_of(const pd_object *object) {
    return pd_enter_region(object->source->cx, object->source->region);
}

pd_object *pd_object_at(pd_objects *objects, pd_object *object, uint64_t *position) {
    if (!object || !object->library_ranges.count) return object;
    pd_region *outer = enter_region_of(object);
    pd_object *library = library_at(objects, object, position);
    pd_enter_region(object->source->cx, outer);
    return library;
}

/* No file can be opened once the run has stopped, but a merge may go on with the next recording. */
static bool is_first_use(pd_object *object, unsigned table) {
    if (object->source->cx->stopped) return false;
    bool is_first = !(object->loaded & table);
    object->loaded |= table;
    return is_first;
}

/* A stripped file may still have all its names: in MiniDebugInfo, or in the tables of Go. */
static void add_functions(pd_object *object, pd_elf *elf) {
    pd_symbol_table *table = &object->functions;
    if (elf->is_relocatable) pd_place_module_code(elf, object->source->processor.may_be_cortex_a53);
    pd_elf_add_functions(elf, table);
    if (!pd_elf_section_of_type(elf, PD_SHT_SYMTAB) || elf->damage.fault) {
        size_t exported = table->count;
        pd_elf inner;
        if (pd_elf_open_inner(elf, &inner)) {
            pd_elf_add_functions(&inner, table);
            pd_elf_close(&inner);
        }
        pd_go_add_functions(elf, table);
        object->is_stripped = table->count == exported && !elf->damage.fault;
    }
}

static void load_functions(pd_object *object, const pd_found_file *found) {
    pd_elf elf;
    if (!pd_found_file_open(object->source, found, &elf)) return;
    add_functions(object, &elf);
    pd_elf_close(&elf);
}

pd_symbol_table *pd_object_functions(pd_object *object) {
    if (!is_first_use(object, FUNCTIONS)) return &object->functions;
    pd_region *outer = enter_region_of(object);
    if (object->has_debug) load_functions(object, &object->debug);
    if (!object->has_debug || (object->debug.is_damaged && !object->code.is_damaged))
        load_functions(object, &object->code);
    pd_elf_finish_functions(object->source->cx, &object->functions);
    pd_enter_region(object->source->cx, outer);
    return &object->functions;
}

bool pd_object_is_stripped(const pd_object *object) {
    for (size_t i = 0; i < object->libraries.count; i++) {
        const pd_object *library = PD_AT(&object->libraries, i).object;
        if (library && library->is_stripped) return true;
    }
    return object->is_stripped;
}

bool pd_object_symbol_at(pd_object *object, uint64_t address, pd_symbol *symbol) {
    pd_context *cx = object->source->cx;
    pd_symbol_table *functions = pd_object_functions(object);
    size_t plt = pd_elf_plt_at(&object->layout, address);
    pd_region *outer = enter_region_of(object);
    pd_elf elf;
    if (plt != PD_PLT_SECTIONS && is_first_use(object, (unsigned)FIRST_PLT << plt) &&
        pd_found_file_open(object->source, &object->code, &elf)) {
        pd_elf_load_plt(&elf, plt, functions, &object->stubs[plt]);
        pd_elf_close(&elf);
    }
    bool found = pd_symbol_table_find(cx, plt == PD_PLT_SECTIONS ? functions : &object->stubs[plt],
                                      address, symbol);
    pd_enter_region(cx, outer);
    return found;
}

void pd_object_narrow(pd_object *object, uint64_t offset, pd_margins *margins) {
    const pd_elf_layout *layout = &object->layout;
    uint64_t address;
    if (object->library_ranges.count || !pd_elf_address_of(layout, offset, &address)) {
        *margins = (pd_margins){0};
        return;
    }
    for (size_t i = 0; i < layout->segment_count; i++)
        pd_margins_stop_at_ends(margins, offset, layout->segments[i].in_file);
    for (size_t i = 0; i < PD_PLT_SECTIONS; i++)
        pd_margins_stop_at_ends(margins, address, layout->plts[i]);
    size_t plt = pd_elf_plt_at(layout, address);
    pd_symbol_table_narrow(plt == PD_PLT_SECTIONS ? &object->functions : &object->stubs[plt],
                           address, margins);
}

bool pd_object_open_dwarf(const pd_object *object, pd_found_file *found, pd_elf *elf) {
    *found = object->has_debug ? object->debug : object->code;
    if (!pd_found_file_open(object->source, found, elf)) return false;
    if (pd_elf_section_named(elf, ".debug_info")) return true;
    uint32_t checksum;
    bool has_link = pd_elf_debug_link(elf, &checksum);
    pd_elf_close(elf);
    /* The search ended at the first file with a .symtab, or else has seen all that there are. */
    if (!object->has_debug || (!object->build_id.size && !has_link)) return false;
    *found = (pd_found_file){
        .query = {.kind = PD_FILE_ELF, .path = found->query.path, .build_id = object->build_id}};
    for (; pd_find_file_with(object->source, ".debug_info", found, elf); found->query.candidate++) {
        if (object->build_id.size || pd_elf_checksum(elf) == checksum) return true;
        pd_elf_close(elf);
    }
    return false;
}

static bool read_cfi(const pd_elf *elf, pd_cfi *cfi) {
    const pd_elf_section *section =
        pd_elf_section_named(elf, cfi->is_debug_frame ? ".debug_frame" : ".eh_frame");
    if (!section) return false;
    cfi->section = pd_cursor_over(pd_elf_read(elf, section), elf->big_endian);
    cfi->address = section->address;
    cfi->word = elf->word;
    pd_cfi_index(elf->cx, cfi);
    return true;
}

static void load_cfi(const pd_object *object, const pd_found_file *found, pd_cfi *cfi) {
    pd_elf elf, inner;
    if (!pd_found_file_open(object->source, found, &elf)) return;
    pd_region *outer = enter_region_of(object);
    cfi->is_debug_frame = cfi == &object->debug_frame;
    /* Android keeps .debug_frame in MiniDebugInfo. */
    if (!read_cfi(&elf, cfi) && cfi->is_debug_frame && pd_elf_open_inner(&elf, &inner)) {
        (void)read_cfi(&inner, cfi);
        pd_elf_close(&inner);
    }
    pd_enter_region(object->source->cx, outer);
    pd_elf_close(&elf);
}

const pd_cfi *pd_object_fde_at(pd_object *object, uint64_t address, pd_fde *fde) {
    if (is_first_use(object, EH_FRAME)) load_cfi(object, &object->code, &object->eh_frame);
    if (pd_cfi_find(&object->eh_frame, address, fde)) return &object->eh_frame;
    if (is_first_use(object, DEBUG_FRAME))
        load_cfi(object, object->has_debug ? &object->debug : &object->code, &object->debug_frame);
    return pd_cfi_find(&object->debug_frame, address, fde) ? &object->debug_frame : NULL;
}
