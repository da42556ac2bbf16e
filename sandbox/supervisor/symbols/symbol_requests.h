/* Answers the worker's requests for symbol files, from whichever place each is for. */
#ifndef SANDBOX_SUPERVISOR_SYMBOLS_SYMBOL_REQUESTS_H
#define SANDBOX_SUPERVISOR_SYMBOLS_SYMBOL_REQUESTS_H

#include "sandbox/supervisor/symbols/machine.h"
#include "sandbox/supervisor/symbols/symbol_bundles.h"

typedef struct symbol_requests {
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
} symbol_requests;

/* `input_directory` may be -1. A failure ends the run. */
void symbol_requests_open(symbol_requests *r, const sandbox_request *request, int input_directory,
                          child *worker);
void symbol_requests_close(symbol_requests *r);

/* For the second input. */
void symbol_requests_take_directory(symbol_requests *r, int input_directory);

bool symbol_requests_has_sources(const symbol_requests *r);

/* Answers at once, or sets `is_fetching`, and returns NULL. If the answer is an unpacked archive,
 * it returns that unpacking for the caller to run. */
PD_MUST_USE unpacking *symbol_requests_take(symbol_requests *r, const pd_file_request *request);

/* Call it once the fetcher's channel can be read. */
void symbol_requests_end_fetch(symbol_requests *r);

#endif
