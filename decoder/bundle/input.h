/* Looks at the start of the host's input. If that is an archive, it has the host unpack it, and
 * gives the recording in it as the input. */
#ifndef PD_BUNDLE_INPUT_H
#define PD_BUNDLE_INPUT_H

#include "bundle/index.h"

/* It must not move once it is open. */
typedef struct pd_job_input {
    pd_input recording; /* what the reader reads */
    bool is_bundle;

    pd_bundle bundle;
    pd_symbol_file unpacked;
    const pd_member *chosen;
    pd_member *second;         /* the recording to compare with, or NULL */
    PD_VECTOR(pd_range) parts; /* of the recording, in `unpacked` */
    pd_index_list part_numbers;
    uint64_t unverified; /* of the recording's bytes, those still presumed to be stack dumps */

    pd_input host;
    pd_file_provider provider; /* reads `unpacked` through `host` */
    pd_buffer start;           /* what was taken from a stream to look at it */
    bool is_looking;
} pd_job_input;

/* Whether a bundle with two recordings stands for both. */
typedef enum pd_pairing { PD_ONE_RECORDING, PD_PAIR_IF_TIED, PD_PAIR_NEEDED } pd_pairing;

/* `entry` is as in pd_job. A failure is reported, and stops the run. */
void pd_job_input_open(pd_job_input *input, pd_context *cx, const pd_input *host, pd_bytes entry,
                       pd_pairing pairing);

/* Makes `recording` read that member of the bundle. NULL is allowed. */
void pd_job_input_choose(pd_job_input *input, pd_member *chosen);

#endif
