/* Answers the worker's requests for symbol files, from whichever place each is for. */
#ifndef SANDBOX_SUPERVISOR_LENDING_H
#define SANDBOX_SUPERVISOR_LENDING_H

#include "sandbox/supervisor/machine.h"
#include "sandbox/supervisor/symbol_bundles.h"

typedef struct lending {
    const sandbox_symbols *symbols;
    child *worker;
    int kcore_kallsyms; /* of an input from `perf record --kcore`, or -1 */
    kallsyms_copy kallsyms;
    symbol_bundles bundles;
    worker_process fetcher;
    struct {
        uint32_t given, listed, machine, server;
    } requests;
    bool has_refused; /* a request, for being over the limit */
    bool is_fetching; /* the worker waits for the fetcher's answer */
} lending;

/* `input_directory` may be -1. A failure ends the run. */
void lending_open(lending *l, const sandbox_request *request, int input_directory, child *worker);
void lending_close(lending *l);

/* For the second input. */
void lending_take_directory(lending *l, int input_directory);

bool lending_has_sources(const lending *l);

/* Answers at once, or sets `is_fetching`, and returns NULL. If the answer is an unpacked archive,
 * it returns that unpacking for the caller to run. */
PD_MUST_USE unpacking *lending_take_request(lending *l, const pd_file_request *request);

/* Call it once the fetcher's channel can be read. */
void lending_end_fetch(lending *l);

#endif
