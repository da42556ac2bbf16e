/* Copies the worker's output to the caller's descriptor. Depending on the command, it filters text
 * or wraps the data in the flame graph page. */
#ifndef SANDBOX_SUPERVISOR_OUTPUT_RELAY_H
#define SANDBOX_SUPERVISOR_OUTPUT_RELAY_H

#include "sandbox/supervisor/outcome.h"
#include "sandbox/supervisor/output/text_filter.h"

enum { RELAY_PIECE_SIZE = 128 << 10 };

typedef struct relay {
    const sandbox_request *request;
    outcome *outcome;
    job_format format;
    text_filter filter;
    uint64_t input_size;      /* so far; the caller keeps it up to date */
    uint64_t size;            /* of the treated output so far */
    unsigned bits, bit_count; /* the low bits wait for their digit in base64 */
    uint8_t *verdict;         /* held back, so that it can be replaced if the run is cut short */
} relay;

/* All three functions report their failures to the outcome. */
void relay_open(relay *r, const sandbox_request *request, outcome *o);

/* At most RELAY_PIECE_SIZE bytes. */
void relay_piece(relay *r, pd_bytes piece);

/* Once the status is known: ends the output, or writes the supervisor's own verdict. */
void relay_close(relay *r);

#endif
