/* Gives the files of a case to the symbols stage, and compares its answers with the model's. */
#ifndef FUZZERS_HARNESS_SYMBOLS_QUESTIONS_H
#define FUZZERS_HARNESS_SYMBOLS_QUESTIONS_H

#include "harness/symbols/case.h"
#include "symbols/symbols.h"

enum { FUZZ_MOST_FUNCTIONS = 64 };

/* One opening of the symbols stage. */
typedef struct fuzz_lookup {
    pd_symbols *symbols;
    pd_context *cx;
    tw_choices choices;       /* the same for every lookup of a case */
    fuzz_condition condition; /* that of the case, or worse if a fault is planned */
    bool wants_lines;
    bool has_fault;                           /* one is planned */
    size_t recording;                         /* its number among those that share their symbols */
    bool has_loss;                            /* an answer was absent, or lacked a part */
    uint64_t digest;                          /* of the answers */
    uint32_t identities[FUZZ_MOST_FUNCTIONS]; /* plus 1, by the model's number for the function */
} fuzz_lookup;

typedef void fuzz_questions(fuzz_lookup *l, const void *model);

/* Puts the questions, and again with a fault: an allocation or a read fails, memory is short, or a
 * file is swapped for the next. Requires that a sound case gets no warning, that a loss gets one,
 * that fast paths change nothing, and that no file or memory is left. */
void fuzz_ask(fuzz_case *c, fuzz_questions *questions, const void *model);

/* How much can be required of the next answer. Nothing can once a limit has stopped the run. */
static inline fuzz_condition fuzz_condition_of(const fuzz_lookup *l) {
    return l->cx->stopped ? FUZZ_DAMAGED : l->condition;
}

bool fuzz_warns_of_loss(const fuzz_lookup *l);

/* Gives the module, once its files have been searched. NULL if there is no memory, which the
 * functions below accept. */
pd_module_symbols *fuzz_module(fuzz_lookup *l, pd_module_key key);

void fuzz_require_state(fuzz_lookup *l, const pd_module_symbols *module, pd_module_state state);

typedef struct fuzz_symbol {
    const char *name, *mangled_name; /* the second is NULL if the name is not mangled */
    uint64_t start, size;
} fuzz_symbol;

/* `expected` is NULL where nothing has a name. `address` is the position in its terms. */
void fuzz_require_symbol(fuzz_lookup *l, pd_module_symbols *module, uint64_t position,
                         const fuzz_symbol *expected, uint64_t address);

/* For a lossy case: what names the position has outlasted the loss, so it must have a name. */
void fuzz_require_named(fuzz_lookup *l, pd_module_symbols *module, uint64_t position);

typedef struct fuzz_function {
    size_t number; /* equal for the copies of one function, and below FUZZ_MOST_FUNCTIONS */
    const char *name, *mangled_name;
    const char *file; /* NULL if the format does not say */
    uint32_t line;
} fuzz_function;

typedef struct fuzz_frame {
    const fuzz_function *function; /* NULL if the format does not say */
    const char *file;
    uint32_t line;
} fuzz_frame;

/* The frames are innermost first. */
void fuzz_require_frames(fuzz_lookup *l, pd_module_symbols *module, uint64_t position,
                         const fuzz_frame *expected, size_t count);

#endif
