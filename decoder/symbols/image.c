#include "symbols/image.h"

enum { FUNCTIONS = 1, PLT = 2, EH_FRAME = 4, DEBUG_FRAME = 8 };

struct search {
    pd_image image;
    pd_source next;
    bool saw_other_build;
    bool has_link;
    uint32_t link_checksum;
};

static bool is_found(const pd_image *image) {
    return image->has_code || image->has_debug;
}

/* Without a build id, the first file is taken on trust, and a second needs the first one's word. */
static bool belongs(struct search *search, const pd_elf *elf) {
    if (search->next.build_id.size) {
        bool fits = pd_build_id_fits(&search->next.build_id, &elf->build_id);
        search->saw_other_build |= !fits;
        return fits;
    }
    if (!is_found(&search->image)) return true;
    return search->has_link && pd_elf_has_checksum(elf, search->link_checksum);
}

static void adopt(struct search *search, const pd_elf *elf) {
    pd_image *image = &search->image;
    if (!image->has_code) {
        image->build_id = elf->build_id;
        image->layout = elf->layout;
        image->has_code = !elf->is_debug_file;
        image->code = search->next;
        search->has_link = pd_elf_debug_link(elf, &search->link_checksum);
    }
    if (!image->has_debug && (elf->is_debug_file || pd_elf_section_of_type(elf, PD_SHT_SYMTAB))) {
        image->has_debug = true;
        image->debug = search->next;
    }
}

static void search_candidates(struct search *search) {
    pd_image *image = &search->image;
    pd_lent lent;
    while (!(image->has_code && image->has_debug) &&
           pd_lent_open(image->lender, &search->next, &lent)) {
        pd_elf elf;
        if (pd_elf_open(&lent, &elf)) {
            if (belongs(search, &elf)) adopt(search, &elf);
            pd_elf_close(&elf);
        }
        search->next.candidate++;
        /* The id in the file opens up the places that are known by id alone. */
        if (image->build_id.size && !search->next.build_id.size) {
            search->next.build_id = image->build_id;
            search->next.candidate = 0;
        }
    }
}

static pd_image *keep_image(pd_context *cx, pd_images *images, const pd_image *found) {
    pd_image *image = pd_arena_allocate(cx, sizeof *image);
    if (!image) return NULL;
    *image = *found;
    image->index = images->count++;
    return image;
}

static pd_image *share_image(pd_context *cx, pd_images *images, const pd_image *found) {
    if (!found->build_id.size) return keep_image(cx, images, found);
    uint8_t identity[PD_MAX_BUILD_ID + 2] = {found->has_code, found->has_debug};
    memcpy(identity + 2, found->build_id.bytes, PD_MAX_BUILD_ID);
    if (!PD_RESERVE(cx, &images->by_identity, 1u)) return NULL;
    uint32_t number = pd_intern(cx, &images->identities, pd_bytes_at(identity, sizeof identity));
    if (number == PD_NONE) return NULL;
    if (number == images->by_identity.count)
        images->by_identity.items[images->by_identity.count++] = keep_image(cx, images, found);
    return images->by_identity.items[number];
}

pd_module_state pd_image_seek(const pd_lender *lender, pd_images *images, const pd_module_key *key,
                              pd_image **image) {
    struct search search = {
        .image.lender = lender,
        .next = {.kind = PD_FILE_ELF, .path = key->path, .build_id = key->build_id}};
    search_candidates(&search);
    *image = is_found(&search.image) ? share_image(lender->cx, images, &search.image) : NULL;
    if (!*image) return search.saw_other_build ? PD_MODULE_MISMATCH : PD_MODULE_MISSING;
    return key->build_id.size ? PD_MODULE_VERIFIED : PD_MODULE_UNVERIFIED;
}

/* False if the file has gone, or was rebuilt, since it was found. */
static bool reopen(const pd_image *image, const pd_source *source, pd_elf *elf) {
    pd_lent lent;
    if (!pd_lent_open(image->lender, source, &lent) || !pd_elf_open(&lent, elf)) return false;
    if (pd_build_id_fits(&image->build_id, &elf->build_id)) return true;
    pd_elf_close(elf);
    return false;
}

static bool is_first_use(pd_image *image, unsigned table) {
    bool is_first = !(image->loaded & table);
    image->loaded |= table;
    return is_first;
}

pd_functions *pd_image_functions(pd_image *image) {
    pd_elf elf;
    if (is_first_use(image, FUNCTIONS) &&
        reopen(image, image->has_debug ? &image->debug : &image->code, &elf)) {
        pd_elf_load_functions(&elf, &image->functions);
        pd_elf_close(&elf);
    }
    return &image->functions;
}

bool pd_image_symbol_at(pd_image *image, uint64_t address, pd_symbol *symbol) {
    pd_context *cx = image->lender->cx;
    pd_functions *functions = pd_image_functions(image);
    if (!pd_elf_is_in_plt(&image->layout, address))
        return pd_functions_find(cx, functions, address, symbol);
    pd_elf elf;
    if (is_first_use(image, PLT) && reopen(image, &image->code, &elf)) {
        pd_elf_load_plt(&elf, functions, &image->plt);
        pd_elf_close(&elf);
    }
    return pd_functions_find(cx, &image->plt, address, symbol);
}

static void load_cfi(const pd_image *image, const pd_source *source, pd_cfi *cfi) {
    pd_elf elf;
    if (!reopen(image, source, &elf)) return;
    cfi->is_debug_frame = cfi == &image->debug_frame;
    const pd_section *section =
        pd_elf_section_named(&elf, cfi->is_debug_frame ? ".debug_frame" : ".eh_frame");
    if (section) {
        cfi->section = pd_cursor_over(pd_elf_read(&elf, section), elf.big_endian);
        cfi->address = section->address;
        pd_cfi_index(elf.cx, cfi);
    }
    pd_elf_close(&elf);
}

const pd_cfi *pd_image_fde_at(pd_image *image, uint64_t address, pd_fde *fde) {
    if (is_first_use(image, EH_FRAME)) load_cfi(image, &image->code, &image->eh_frame);
    if (pd_cfi_find(&image->eh_frame, address, fde)) return &image->eh_frame;
    if (is_first_use(image, DEBUG_FRAME))
        load_cfi(image, image->has_debug ? &image->debug : &image->code, &image->debug_frame);
    return pd_cfi_find(&image->debug_frame, address, fde) ? &image->debug_frame : NULL;
}
