/* Numbers distinct byte strings 0, 1, 2 ... in order of arrival, and keeps a copy of each. */
#ifndef PD_BASE_INTERNER_H
#define PD_BASE_INTERNER_H

#include "base/hash_index.h"
#include "base/vector.h"

/* All zeros is an empty interner. */
typedef struct pd_interner {
    PD_VECTOR(pd_bytes) strings; /* by number; the copies never move, and are aligned to 8 */
    pd_hash_index index;
} pd_interner;

/* The string's number, or PD_NONE if there is no memory. The string is new if its number is what
 * `strings.count` was before the call. */
PD_MUST_USE uint32_t pd_intern(pd_context *cx, pd_interner *interner, pd_bytes bytes);

/* Interns the string. False if the interner had it already, or has no memory. */
PD_MUST_USE bool pd_intern_new(pd_context *cx, pd_interner *interner, pd_bytes bytes);

/* The string's number, or PD_NONE if it has not been interned. */
uint32_t pd_interned(const pd_context *cx, const pd_interner *interner, pd_bytes bytes);

#endif
