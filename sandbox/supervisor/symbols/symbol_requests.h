/* Answers the worker's requests for symbol files, from whichever place each is for. */
#ifndef SANDBOX_SUPERVISOR_SYMBOLS_SYMBOL_REQUESTS_H
#define SANDBOX_SUPERVISOR_SYMBOLS_SYMBOL_REQUESTS_H

#include "sandbox/supervisor/input/unpacking.h"
#include "sandbox/supervisor/symbols/machine.h"

/* What --symbols named, which the worker asks for by number. A folder or a file is listed, and an
 * archive is unpacked, but only once the worker has asked. */
typedef struct symbol_bundle {
    int root;            /* the folder or the file */
    const char *name;    /* of a file; NULL for a folder */
    int listing;         /* -1 until it is made */
    unpacking unpacking; /* open only for an archive */
} symbol_bundle;

/* A zip counts twice, since a library may have been mapped from it. */
enum { MAX_SYMBOL_BUNDLES = 2 * JOB_MAX_SYMBOL_DIRECTORIES };

typedef struct symbol_requests {
    const sandbox_symbols *symbols;
    child *worker;
    int kcore_kallsyms; /* of an input from `perf record --kcore`, or -1 */
    kallsyms_copy kallsyms;
    symbol_bundle bundles[MAX_SYMBOL_BUNDLES];
    size_t bundle_count;
    child fetcher;
    struct {
        uint32_t given, listed, machine, server;
    } requests;
    bool has_refused; /* a request, for being over the limit */
    bool is_fetching; /* the worker waits for the fetcher's answer */
} symbol_requests;

/* A failure ends the run. */
void symbol_requests_open(symbol_requests *r, const sandbox_request *request, child *worker);

/* Each input may make as many requests as one alone. The descriptor stays the caller's. */
void symbol_requests_begin_input(symbol_requests *r, int kcore_kallsyms);

bool symbol_requests_has_sources(const symbol_requests *r);

/* Answers at once, or sets `is_fetching`, and returns NULL. If the answer is an unpacked archive,
 * it returns that unpacking for the caller to run. */
PD_MUST_USE unpacking *symbol_requests_take(symbol_requests *r, const pd_file_request *request);

/* Call it once the fetcher's channel can be read. */
void symbol_requests_end_fetch(symbol_requests *r);

#endif
