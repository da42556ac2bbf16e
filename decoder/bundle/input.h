/* Looks at the start of the host's input. If that is an archive, it has the host unpack it, and
 * gives each recording in it as the input. */
#ifndef PD_BUNDLE_INPUT_H
#define PD_BUNDLE_INPUT_H

#include "bundle/choose.h"

/* It must not move once it is open. */
typedef struct pd_job_input {
    pd_input recording; /* what the reader reads */
    bool is_bundle;
    uint64_t number; /* among the job's inputs. The caller sets this and the name */
    pd_bytes name;
    pd_region *region; /* in which it was opened */

    pd_bundle bundle;
    pd_symbol_file unpacked;
    const pd_member *chosen;
    pd_member_list recordings; /* those that the job is to read, of which `chosen` is in hand */
    bool is_merged;
    PD_VECTOR(pd_range) parts; /* of the recording, in `unpacked` */
    pd_index_list part_numbers;
    uint64_t unverified; /* of the recording's bytes, those still presumed to be stack dumps */

    pd_input host;
    pd_file_provider provider; /* reads `unpacked` through `host` */
    pd_buffer start;           /* what was taken from a stream to look at it */
    bool is_looking;
} pd_job_input;

/* Which of a bundle's recordings it stands for, where the user has named none. */
typedef enum pd_wanted {
    PD_ONE_RECORDING,
    PD_PAIR_IF_TIED,
    PD_PAIR_NEEDED,
    PD_ALL_RECORDINGS
} pd_wanted;

/* `entry` is as in pd_job. A failure is reported, and stops the run. */
void pd_job_input_open(pd_job_input *input, pd_context *cx, const pd_input *host, pd_bytes entry,
                       pd_wanted wanted);

/* Adds one more of the bundle's recordings to those that are to be read. */
void pd_job_input_add(pd_job_input *input, pd_bytes entry);

/* Makes `recording` read that member of the bundle. */
void pd_job_input_choose(pd_job_input *input, pd_member *chosen);

#endif
