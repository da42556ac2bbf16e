/* The ELF files that name a module's code, for handing on to another program. */
#ifndef PD_SYMBOLS_MODULE_FILES_H
#define PD_SYMBOLS_MODULE_FILES_H

#include "symbols/elf/found_file.h"
#include "symbols/module.h"

typedef struct pd_module_files {
    pd_symbol_source *source; /* for pd_found_file_open */
    size_t count;
    /* The program, and then its separate debug file. Either may be the only one. */
    pd_found_file found[2];
} pd_module_files;

/* The kernel and its modules get their ELF files even where kallsyms has named them. */
pd_module_files pd_files_of_module(pd_symbols *symbols, pd_module_symbols *module);

#endif
