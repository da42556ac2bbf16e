/* The way back to an ELF file that a search has found. Few files may be open at a time, so each is
 * opened anew for every table that is read from it. */
#ifndef PD_SYMBOLS_ELF_FOUND_FILE_H
#define PD_SYMBOLS_ELF_FOUND_FILE_H

#include "symbols/elf/elf.h"
#include "symbols/lookup/search.h"

typedef struct pd_found_file {
    pd_file_query query;
    pd_range within;   /* empty for the whole file */
    pd_member *member; /* or NULL */
    pd_build_id build_id;
    bool is_damaged;
} pd_found_file;

/* False if the file has gone, or was rebuilt, since it was found. That is reported. */
PD_MUST_USE bool pd_found_file_open(pd_symbol_source *source, const pd_found_file *found,
                                    pd_elf *elf);

/* Opens the next ELF file that has the section, and the query's build id if that has one. To go on,
 * add 1 to the query's candidate. */
PD_MUST_USE bool pd_find_file_with(pd_symbol_source *source, const char *section,
                                   pd_found_file *found, pd_elf *elf);

#endif
