/* What a search for a symbol file is after, and how far it has come. */
#ifndef PD_SYMBOLS_LOOKUP_QUERY_H
#define PD_SYMBOLS_LOOKUP_QUERY_H

#include "bundle/symbol_file.h"

enum { PD_MAX_CANDIDATES = PD_OR_TINY(32, 4) }; /* in each step */

typedef struct pd_file_query {
    pd_file_kind kind;
    int32_t pid;
    pd_build_id build_id;
    pd_bytes path;
    uint8_t word; /* the size of an address in the file; 0 for any */
    uint32_t step, candidate;
} pd_file_query;

#endif
