/* One build of one ELF module: the file that was mapped, its separate debug file, or both. Finding
 * them reads only their headers. Each table is read when it is first needed, by opening the file
 * again. */
#ifndef PD_SYMBOLS_ELF_OBJECT_H
#define PD_SYMBOLS_ELF_OBJECT_H

#include "base/interner.h"
#include "base/table.h"
#include "symbols/dwarf/cfi.h"
#include "symbols/elf/apk.h"
#include "symbols/elf/found_file.h"

typedef struct pd_object {
    uint32_t index;
    pd_symbol_source *source;
    pd_build_id build_id;
    pd_elf_layout layout;
    bool has_code, has_debug;
    pd_found_file code, debug; /* the second has a .symtab; they may be one file */
    uint64_t recording;        /* the one for which those two were found */

    unsigned loaded; /* a bit for each of the tables below that has been read */
    pd_symbol_table functions, stubs[PD_PLT_SECTIONS];
    pd_cfi eh_frame, debug_frame;
    bool is_stripped; /* known once `functions` has been read */

    /* An APK has no tables of its own, but holds libraries. */
    pd_ranges library_ranges;
    PD_VECTOR(struct pd_library {
        bool was_opened;
        struct pd_object *object;
    })
    libraries;
} pd_object;

struct pd_search_result {
    pd_module_state state;
    pd_object *object;
    pd_found_file code, debug;
};

/* What earlier searches came to. */
typedef struct pd_object_searches {
    pd_interner keys;
    PD_VECTOR(struct pd_search_result) results;
} pd_object_searches;

/* Copies of one file under many paths, or in many inputs, share an object. */
typedef struct pd_objects {
    pd_interner identities, paths;
    PD_VECTOR(pd_object *) by_identity;
    /* For all inputs that bring no files; and for the bundle in hand, in its region. */
    pd_object_searches without_bundle, in_bundle;
} pd_objects;

/* Gives MISSING, MISMATCH, UNVERIFIED or VERIFIED, and with the last two an object. `kernel` is the
 * recorded kernel's build id if the module is a vdso, and may be NULL. */
pd_module_state pd_object_search(pd_symbol_source *source, pd_objects *objects,
                                 const pd_module_key *key, const pd_build_id *kernel,
                                 pd_object **object);

/* The object that has the code at `position`: `object` itself, or a library in it. The position is
 * then one in that library. NULL if there is none, or if `object` is NULL. */
pd_object *pd_object_at(pd_objects *objects, pd_object *object, uint64_t *position);

/* Whether it names no more than what it exports. */
bool pd_object_is_stripped(const pd_object *object);

pd_symbol_table *pd_object_functions(pd_object *object);
PD_MUST_USE bool pd_object_symbol_at(pd_object *object, uint64_t address, pd_symbol *symbol);

/* After pd_object_symbol_at, as pd_symbol_table_narrow. It takes the offset in the file. */
void pd_object_narrow(pd_object *object, uint64_t offset, pd_margins *margins);

/* Opens the file that has its .debug_info, which may be neither of the two that gave it names. */
PD_MUST_USE bool pd_object_open_dwarf(const pd_object *object, pd_found_file *found, pd_elf *elf);

/* The section that has an FDE for the address, or NULL. */
const pd_cfi *pd_object_fde_at(pd_object *object, uint64_t address, pd_fde *fde);

#endif
