#include "symbols/elf/object.h"

enum { FUNCTIONS = 1, EH_FRAME = 2, DEBUG_FRAME = 4, FIRST_PLT = 8 };

struct search {
    pd_object object;
    pd_file_query next;
    bool saw_other_build;
    bool has_link;
    uint32_t link_checksum;
};

static bool is_found(const pd_object *object) {
    return object->has_code || object->has_debug;
}

/* Whether the file belongs to the module. Without a build id, the first file is accepted, and a
 * second only if the first one's debug link has its checksum. */
static bool belongs(struct search *search, const pd_elf *elf) {
    if (search->next.build_id.size) {
        bool fits = pd_build_id_fits(&search->next.build_id, &elf->build_id);
        search->saw_other_build |= !fits;
        return fits;
    }
    if (!is_found(&search->object)) return true;
    return search->has_link && pd_elf_has_checksum(elf, search->link_checksum);
}

static void adopt(struct search *search, const pd_elf *elf) {
    pd_object *object = &search->object;
    if (!object->has_code) {
        object->build_id = elf->build_id;
        object->layout = elf->layout;
        object->has_code = !elf->is_debug_file;
        object->code = search->next;
        search->has_link = pd_elf_debug_link(elf, &search->link_checksum);
    }
    if (!object->has_debug && (elf->is_debug_file || pd_elf_section_of_type(elf, PD_SHT_SYMTAB))) {
        object->has_debug = true;
        object->debug = search->next;
    }
}

static void search_candidates(struct search *search) {
    pd_object *object = &search->object;
    pd_symbol_file file;
    while (!(object->has_code && object->has_debug) &&
           pd_symbol_file_open(object->source, &search->next, &file)) {
        pd_elf elf;
        if (pd_elf_open(&file, &elf)) {
            if (belongs(search, &elf)) adopt(search, &elf);
            pd_elf_close(&elf);
        }
        search->next.candidate++;
        /* Now that the file has given us a build id, search again, including the places that go by
         * build id. */
        if (object->build_id.size && !search->next.build_id.size) {
            search->next.build_id = object->build_id;
            search->next.candidate = 0;
        }
    }
}

static pd_object *keep_object(pd_context *cx, pd_objects *objects, const pd_object *found) {
    pd_object *object = pd_arena_allocate(cx, sizeof *object);
    if (!object) return NULL;
    *object = *found;
    object->index = objects->count++;
    return object;
}

static pd_object *share_object(pd_context *cx, pd_objects *objects, const pd_object *found) {
    if (!found->build_id.size) return keep_object(cx, objects, found);
    uint8_t identity[PD_MAX_BUILD_ID + 2] = {found->has_code, found->has_debug};
    memcpy(identity + 2, found->build_id.bytes, PD_MAX_BUILD_ID);
    if (!PD_RESERVE(cx, &objects->by_identity, 1u)) return NULL;
    uint32_t number = pd_intern(cx, &objects->identities, pd_bytes_at(identity, sizeof identity));
    if (number == PD_NONE) return NULL;
    if (number == objects->by_identity.count)
        PD_APPEND_RESERVED(&objects->by_identity, keep_object(cx, objects, found));
    return PD_AT(&objects->by_identity, number);
}

pd_module_state pd_object_search(const pd_symbol_source *source, pd_objects *objects,
                                 const pd_module_key *key, pd_object **object) {
    struct search search = {
        .object.source = source,
        .next = {.kind = PD_FILE_ELF, .path = key->path, .build_id = key->build_id}};
    search_candidates(&search);
    *object = is_found(&search.object) ? share_object(source->cx, objects, &search.object) : NULL;
    if (!*object) return search.saw_other_build ? PD_MODULE_MISMATCH : PD_MODULE_MISSING;
    return key->build_id.size ? PD_MODULE_VERIFIED : PD_MODULE_UNVERIFIED;
}

/* False if the file has gone, or was rebuilt, since it was found. */
static bool reopen(const pd_object *object, const pd_file_query *query, pd_elf *elf) {
    pd_symbol_file file;
    if (!pd_symbol_file_open(object->source, query, &file) || !pd_elf_open(&file, elf))
        return false;
    if (pd_build_id_fits(&object->build_id, &elf->build_id)) return true;
    pd_elf_close(elf);
    return false;
}

static bool is_first_use(pd_object *object, unsigned table) {
    bool is_first = !(object->loaded & table);
    object->loaded |= table;
    return is_first;
}

pd_symbol_table *pd_object_functions(pd_object *object) {
    pd_elf elf;
    if (is_first_use(object, FUNCTIONS) &&
        reopen(object, object->has_debug ? &object->debug : &object->code, &elf)) {
        pd_elf_load_functions(&elf, &object->functions);
        pd_elf_close(&elf);
    }
    return &object->functions;
}

bool pd_object_symbol_at(pd_object *object, uint64_t address, pd_symbol *symbol) {
    pd_context *cx = object->source->cx;
    pd_symbol_table *functions = pd_object_functions(object);
    size_t plt = pd_elf_plt_at(&object->layout, address);
    if (plt == PD_PLT_SECTIONS) return pd_symbol_table_find(cx, functions, address, symbol);
    pd_elf elf;
    if (is_first_use(object, (unsigned)FIRST_PLT << plt) && reopen(object, &object->code, &elf)) {
        pd_elf_load_plt(&elf, plt, functions, &object->stubs[plt]);
        pd_elf_close(&elf);
    }
    return pd_symbol_table_find(cx, &object->stubs[plt], address, symbol);
}

static void load_cfi(const pd_object *object, const pd_file_query *query, pd_cfi *cfi) {
    pd_elf elf;
    if (!reopen(object, query, &elf)) return;
    cfi->is_debug_frame = cfi == &object->debug_frame;
    const pd_elf_section *section =
        pd_elf_section_named(&elf, cfi->is_debug_frame ? ".debug_frame" : ".eh_frame");
    if (section) {
        cfi->section = pd_cursor_over(pd_elf_read(&elf, section), elf.big_endian);
        cfi->address = section->address;
        pd_cfi_index(elf.cx, cfi);
    }
    pd_elf_close(&elf);
}

const pd_cfi *pd_object_fde_at(pd_object *object, uint64_t address, pd_fde *fde) {
    if (is_first_use(object, EH_FRAME)) load_cfi(object, &object->code, &object->eh_frame);
    if (pd_cfi_find(&object->eh_frame, address, fde)) return &object->eh_frame;
    if (is_first_use(object, DEBUG_FRAME))
        load_cfi(object, object->has_debug ? &object->debug : &object->code, &object->debug_frame);
    return pd_cfi_find(&object->debug_frame, address, fde) ? &object->debug_frame : NULL;
}
