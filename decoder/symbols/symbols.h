/* Finds the names of functions, from whichever source a module has.
 *
 * A module is one piece of code, shared by every process that maps it. Nothing is opened for it
 * until a name or a call frame in it is asked for. All that is given out lasts as long as the
 * context. */
#ifndef PD_SYMBOLS_SYMBOLS_H
#define PD_SYMBOLS_SYMBOLS_H

#include <perfdecode/job.h>
#include <perfdecode/reader.h>

#include "base/allocate.h"

typedef struct pd_symbols pd_symbols;

/* A position in a module is a file offset for the first two kinds, and a run-time address for the
 * others. */
typedef enum pd_module_kind {
    PD_MODULE_FILE,
    PD_MODULE_VDSO,
    PD_MODULE_JIT, /* executable memory with no file, named by perf-PID.map */
    PD_MODULE_KERNEL,
    PD_MODULE_KERNEL_MODULE
} pd_module_kind;

/* Members that a kind does not use are zero. A guest's kernel and modules get no key: the files
 * that are lent describe the host. */
typedef struct pd_module_key {
    pd_module_kind kind;
    pd_bytes path; /* as recorded; for the kernel, without its reference symbol */
    pd_build_id build_id;
    int32_t pid;        /* JIT */
    pd_bytes reference; /* KERNEL: the symbol, such as "_text", that was at `address` */
    uint64_t address;   /* KERNEL: the map's pgoff. KERNEL_MODULE: the map's start */
} pd_module_key;

typedef enum pd_module_state {
    PD_MODULE_NOT_SEARCHED,
    PD_MODULE_MISSING,    /* no file was lent, or none that could be read */
    PD_MODULE_MISMATCH,   /* only files of another build were lent, and they were refused */
    PD_MODULE_UNVERIFIED, /* matched by name alone, with no build id to compare */
    PD_MODULE_VERIFIED,
    PD_MODULE_EMBEDDED /* the recording holds its symbols */
} pd_module_state;

typedef struct pd_module_symbols {
    uint32_t index; /* 0, 1, 2 ... in order of arrival */
    pd_module_key key;
    pd_module_state state;
} pd_module_symbols;

/* `files` is copied. NULL if there is no memory. */
PD_MUST_USE pd_symbols *pd_symbols_open(pd_context *cx, const pd_files *files);

/* Take the symbols that simpleperf embeds: the first from the FILE and FILE2 features, the second
 * from KERNEL_SYMBOL, DSO and SYMBOL records. It also needs the MMAP and MMAP2 records of a
 * simpleperf recording. Anything else is ignored. */
void pd_symbols_take_features(pd_symbols *symbols, const pd_reader *reader);
void pd_symbols_take_record(pd_symbols *symbols, const pd_record *record);

/* The same module for the same key, whose text is copied. NULL if there is no memory. Give the
 * kernel before any of its modules: its build id chooses the kallsyms for all of them. */
PD_MUST_USE pd_module_symbols *pd_module_symbols_for(pd_symbols *symbols, const pd_module_key *key);

/* Looks for the module's files, if that has not been done, and gives its state. Mismatches and
 * unverified matches are reported to the context, whichever call came upon them. */
pd_module_state pd_module_symbols_search(pd_symbols *symbols, pd_module_symbols *module);

/* "not-sought", "missing", "mismatch", "unverified", "verified" or "embedded". */
const char *pd_module_state_name(pd_module_state state);

typedef struct pd_symbol {
    pd_bytes name;         /* demangled, and as hostile as any text from a file */
    pd_bytes mangled_name; /* as the file has it; the same as `name` if it is not mangled */
    uint64_t offset;       /* of the position, from the start of the function */
} pd_symbol;

/* A binary search; each name is demangled once. False if the position has no name. */
PD_MUST_USE bool pd_symbol_at(pd_symbols *symbols, pd_module_symbols *module, uint64_t position,
                              pd_symbol *symbol);

#endif
