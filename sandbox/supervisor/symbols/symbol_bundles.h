/* What --symbols named, as the numbered bundles that the worker asks for. A folder or a file is
 * listed, and an archive is unpacked, but only once the worker has asked. */
#ifndef SANDBOX_SUPERVISOR_SYMBOLS_SYMBOL_BUNDLES_H
#define SANDBOX_SUPERVISOR_SYMBOLS_SYMBOL_BUNDLES_H

#include "sandbox/supervisor/input/unpacking.h"

typedef struct symbol_bundle {
    int root;             /* the folder or the file; the caller's to close */
    const char *name;     /* of a file; NULL for a folder */
    int listing;          /* -1 until it is made */
    unpacking *unpacking; /* NULL unless it is to be unpacked */
} symbol_bundle;

/* A zip counts twice, since a library may have been mapped from it. */
enum { MAX_SYMBOL_BUNDLES = 2 * JOB_MAX_SYMBOL_DIRECTORIES };

typedef struct symbol_bundles {
    symbol_bundle all[MAX_SYMBOL_BUNDLES];
    size_t count;
} symbol_bundles;

/* Starts the unpackers. A failure ends the run. */
void symbol_bundles_open(symbol_bundles *bundles, const sandbox_request *request, outcome *o);
void symbol_bundles_close(symbol_bundles *bundles);

/* The unpacking that answers this request, or NULL. */
unpacking *symbol_bundles_unpacking(const symbol_bundles *bundles, const pd_file_request *request);

/* For any other request for a bundle or a member: a new descriptor, or -1. */
PD_MUST_USE int symbol_bundles_provide(symbol_bundles *bundles, const pd_file_request *request);

#endif
