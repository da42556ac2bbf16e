/* What every source of symbols is asked about, and what it answers. */
#ifndef PD_SYMBOLS_MODULE_H
#define PD_SYMBOLS_MODULE_H

#include <perfdecode/recording.h>

typedef struct pd_symbols pd_symbols;

/* A position is a file offset in a file or the vdso. In a JIT map, the kernel and its modules, it
 * is a run-time address. */
typedef enum pd_module_kind {
    PD_MODULE_FILE,
    PD_MODULE_VDSO,
    PD_MODULE_JIT, /* executable memory with no file, named by perf-PID.map */
    PD_MODULE_KERNEL,
    PD_MODULE_KERNEL_MODULE,
    PD_MODULE_JITDUMP /* the code that a jit-PID.dump lists; jit/jitdump.h explains its positions */
} pd_module_kind;

/* Identifies a module. Members that a kind does not use are zero. A guest's kernel and modules get
 * no key, because the symbol files describe the host. */
typedef struct pd_module_key {
    pd_module_kind kind;
    pd_bytes path; /* as recorded; for the kernel, without its reference symbol */
    pd_build_id build_id;
    uint32_t version;   /* FILE: how many other files had its path earlier in the recording */
    uint8_t word;       /* VDSO: the size of an address; 0 if unknown */
    int32_t pid;        /* JIT */
    pd_bytes reference; /* KERNEL: the symbol, such as "_text", that was at `address` */
    uint64_t address;   /* KERNEL: the map's pgoff. KERNEL_MODULE: the map's start */
} pd_module_key;

typedef enum pd_module_state {
    PD_MODULE_NOT_SEARCHED,
    PD_MODULE_MISSING,    /* no file was found, or none that could be read */
    PD_MODULE_MISMATCH,   /* only files of another build were found, and refused */
    PD_MODULE_UNVERIFIED, /* matched by name alone, with no build id to compare */
    PD_MODULE_VERIFIED,
    PD_MODULE_EMBEDDED /* the recording holds its symbols */
} pd_module_state;

typedef struct pd_module_symbols {
    uint32_t index; /* 0, 1, 2 ... in order of arrival */
    pd_module_key key;
    pd_module_state state;
} pd_module_symbols;

typedef struct pd_symbol {
    pd_bytes name;         /* demangled, and as hostile as any text from a file */
    pd_bytes mangled_name; /* as the file has it; the same as `name` if it is not mangled */
    uint64_t offset;       /* of the position, from the start of the function */
} pd_symbol;

#endif
