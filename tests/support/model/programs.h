/* The code that runs in every story, and the symbol files that describe it. */
#ifndef TESTS_SUPPORT_MODEL_PROGRAMS_H
#define TESTS_SUPPORT_MODEL_PROGRAMS_H

#include <perfdecode/job.h>

#include "support/model/text.h"

enum { MODEL_FUNCTION_SIZE = 0x20, MODEL_JIT_PID = 10, MODEL_CHILD_JIT_PID = 11 };

typedef struct model_function {
    const char *name;
    const char *mangled_name; /* NULL if it is the name */
    const char *file;         /* NULL without debug information */
    uint32_t line;
    const struct model_function *inlined; /* into the middle of this one; or NULL */
} model_function;

typedef enum model_program_kind {
    MODEL_FILE, /* a position in it is an offset in the file */
    MODEL_VDSO,
    MODEL_JIT,
    MODEL_DATA,
    MODEL_KERNEL,
    MODEL_KERNEL_MODULE,
    MODEL_GUEST,
    MODEL_BPF /* one function, which the recording itself names */
} model_program_kind;

typedef struct model_program {
    model_program_kind kind;
    const char *path, *short_name;
    /* The functions lie one after the other from this position on. With none, there is no file. */
    uint64_t start;
    const model_function *functions;
    size_t function_count;
    const char *build_id; /* 20 characters, which are its bytes; or NULL */
} model_program;

/* model_app has lines, and it and model_plugin have call-frame information. The plugin is replaced
 * now and then. */
extern const model_program model_app, model_libc, model_plugin, model_missing, model_vdso,
    model_jit, model_child_jit, model_jitdump, model_heap, model_unknown, model_kernel,
    model_driver, model_guest, model_bpf[2];

static inline bool model_takes_symbol_file(const model_program *program) {
    return program->kind != MODEL_DATA && program->kind != MODEL_GUEST &&
           program->kind != MODEL_BPF;
}

/* NULL if no function is there. */
const model_function *model_function_at(const model_program *program, uint64_t position);

typedef struct model_line {
    const model_function *function;
    const char *file;
    uint32_t number;
} model_line;

enum { MODEL_MOST_INLINED = 3 };

/* The source lines of a byte in a function with debug information, innermost first. Returns how
 * many there are. */
size_t model_lines_at(const model_function *function, uint64_t offset,
                      model_line lines[MODEL_MOST_INLINED]);

/* What differs between the symbol files of two stories. */
typedef struct model_files {
    bool is_aarch64;
    tw_buffer jitdump; /* empty if there is none */
} model_files;

/* Gives the ELF files, kallsyms, the two JIT maps and the jitdump. */
pd_files model_symbol_files(const model_files *own);

#endif
