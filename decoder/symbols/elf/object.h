/* One build of one ELF module: the file that was mapped, its separate debug file, or both. Finding
 * them reads only their headers. Each table is read when it is first needed, by opening the file
 * again. */
#ifndef PD_SYMBOLS_ELF_OBJECT_H
#define PD_SYMBOLS_ELF_OBJECT_H

#include "base/interner.h"
#include "base/table.h"
#include "symbols/dwarf/cfi.h"
#include "symbols/elf/elf.h"

typedef struct pd_object {
    uint32_t index;
    const pd_symbol_source *source;
    pd_build_id build_id;
    pd_elf_layout layout;
    bool has_code, has_debug;
    pd_file_query code, debug; /* the second has a .symtab; they may be one file */

    unsigned loaded; /* a bit for each of the tables below that has been read */
    pd_symbol_table functions, stubs[PD_PLT_SECTIONS];
    pd_cfi eh_frame, debug_frame;
} pd_object;

/* Copies of one file under many paths share an object. */
typedef struct pd_objects {
    pd_interner identities;
    PD_VECTOR(pd_object *) by_identity;
    uint32_t count;
} pd_objects;

/* Gives MISSING, MISMATCH, UNVERIFIED or VERIFIED, and with the last two an object. */
pd_module_state pd_object_search(const pd_symbol_source *source, pd_objects *objects,
                                 const pd_module_key *key, pd_object **object);

pd_symbol_table *pd_object_functions(pd_object *object);
PD_MUST_USE bool pd_object_symbol_at(pd_object *object, uint64_t address, pd_symbol *symbol);

/* The section that has an FDE for the address, or NULL. */
const pd_cfi *pd_object_fde_at(pd_object *object, uint64_t address, pd_fde *fde);

#endif
