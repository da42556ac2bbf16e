/* Generates a sender's machine: a recording with samples in modules of every kind, and the symbol
 * files that the machine has for them. It remembers which files belong to which module. */
#ifndef FUZZERS_HARNESS_SENDER_H
#define FUZZERS_HARNESS_SENDER_H

#include "harness/symbols/elf_file.h"

typedef enum sender_kind {
    SENDER_PROGRAM,
    SENDER_VDSO,
    SENDER_KERNEL,
    SENDER_JIT_MAP,
    SENDER_JITDUMP,
    SENDER_KIND_COUNT
} sender_kind;

/* What the machine has for a module. */
typedef enum sender_state {
    SENDER_WHOLE,
    SENDER_MISSING,
    SENDER_ANOTHER_BUILD,
    SENDER_NO_NAMES, /* a stripped file, or a JIT's map that lacks the sampled code */
    SENDER_WITH_DEBUG_FILE,
    SENDER_CORE_DUMP,
    SENDER_CUT, /* within its ELF header */
    SENDER_STATE_COUNT
} sender_state;

typedef struct sender_module {
    sender_kind kind;
    sender_state state;
    const char *path;                /* as recorded */
    pd_build_id recorded_id, own_id; /* either may be empty */
    pd_bytes files[2];               /* those that fit it; a debug file comes second */
    size_t file_count, samples;
    uint64_t position; /* of a program's one function */
    bool is_copy;      /* an earlier module has its build id and its files */
} sender_module;

enum { SENDER_MOST_MODULES = 4 };

/* No sample lies in the symbols of this name, and no map holds them. */
#define SENDER_UNMAPPED "unmapped"
#define SENDER_CODE "\xf4\xf4\xf4\xf4" /* a jitdump's machine code */

/* It must not move. */
typedef struct sender {
    fuzz_case c;
    tw_recording *recording;
    sender_module modules[SENDER_MOST_MODULES];
    size_t count, samples;
    bool has_stacks;
    tw_buffer *kernel_modules; /* as /proc/modules would list them, without sizes */

    pd_files files;
    size_t fail_at; /* the open or read that fails, counting from 1; 0 for none */
    size_t calls, open_count;
} sender;

void generate_sender(sender *s, tw_choices choices);

/* It requires that no file is still open. */
void sender_free(sender *s);

#endif
