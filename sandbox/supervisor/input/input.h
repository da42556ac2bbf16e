/* One of a run's inputs, with all that the supervisor holds for it. */
#ifndef SANDBOX_SUPERVISOR_INPUT_INPUT_H
#define SANDBOX_SUPERVISOR_INPUT_INPUT_H

#include "sandbox/supervisor/input/source.h"
#include "sandbox/supervisor/input/unpacking.h"

typedef struct held_input {
    source source;
    spool spool;
    bool spooled;
    unpacking unpacking; /* open if it may be an archive */
    int kcore_kallsyms;  /* from `perf record --kcore`, or -1 */
    worker_input described;
} held_input;

/* Opens the request's input of that number. A failure ends the run, unless a merge can leave the
 * input out: the worker is then told why. */
void input_open(held_input *in, const sandbox_request *request, size_t number, outcome *o);

/* Makes the spools and starts the unpacker that it may come to need. */
void input_prepare_for_archive(held_input *in, const sandbox_request *request, outcome *o);

/* The place of each of its descriptors, which may hold -1; NULL past the last. */
int *input_descriptor(held_input *in, size_t number);

/* Ends its unpacker, if that is this process's child, and closes its descriptors. */
void input_close(held_input *in);

/* What must be known of all inputs before the worker starts. Streams cannot be looked at. */
typedef struct input_survey {
    uint64_t size, repeated; /* as in `source` */
    bool has_directory;
    bool has_large_compressed; /* or a large archive, in which the recording cannot be seen */
} input_survey;

/* Opens and closes each input after `first`. A failure ends the run as in input_open. */
input_survey inputs_survey(const held_input *first, const sandbox_request *request, outcome *o);

#endif
