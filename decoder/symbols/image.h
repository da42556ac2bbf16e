/* One build of one ELF module: the file that was mapped, its separate debug file, or both. Finding
 * them reads only their headers. Each table is read when it is first needed, by opening the file
 * again. */
#ifndef PD_SYMBOLS_IMAGE_H
#define PD_SYMBOLS_IMAGE_H

#include "base/table.h"
#include "symbols/cfi.h"
#include "symbols/elf.h"

typedef struct pd_image {
    uint32_t index;
    const pd_lender *lender;
    pd_build_id build_id;
    pd_elf_layout layout;
    bool has_code, has_debug;
    pd_source code, debug; /* the second has a .symtab; they may be one file */

    unsigned loaded; /* a bit for each of these */
    pd_functions functions, plt;
    pd_cfi eh_frame, debug_frame;
} pd_image;

/* Copies of one file under many paths share an image. */
typedef struct pd_images {
    pd_interner identities;
    PD_VECTOR(pd_image *) by_identity;
    uint32_t count;
} pd_images;

/* Gives MISSING, MISMATCH, UNVERIFIED or VERIFIED, and with the last two an image. */
pd_module_state pd_image_seek(const pd_lender *lender, pd_images *images, const pd_module_key *key,
                              pd_image **image);

pd_functions *pd_image_functions(pd_image *image);
bool pd_image_symbol_at(pd_image *image, uint64_t address, pd_symbol *symbol);

/* The section that has an FDE for the address, or NULL. */
const pd_cfi *pd_image_fde_at(pd_image *image, uint64_t address, pd_fde *fde);

#endif
