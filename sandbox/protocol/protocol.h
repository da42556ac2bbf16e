/* How a worker starts, and what the supervisor tells it. messages.h has the other direction.
 *
 *   supervisor: job
 *   worker:     READY, once it is confined; or SETUP_FAILED
 *   worker:     any of PROGRESS, SPOOL_BYTES and PROBLEM, which get no answer,
 *               and of WAIT, SPOOL, UNPACK, PART and FILE, each of which gets one supervisor_reply
 *               and of NEXT_INPUT, which gets a worker_input, once for each further input
 *   worker:     DONE, and exits with 0
 *
 * An unpacker starts in the same way. After READY it sends WAIT, and gets the reply only if the
 * worker asks for what it would unpack. It may then send PROGRESS. Its exit code is 0, or the errno
 * of a write that failed. */
#ifndef SANDBOX_PROTOCOL_PROTOCOL_H
#define SANDBOX_PROTOCOL_PROTOCOL_H

#include <perfdecode/job.h>

/* The argv[0] that makes the perfdecode executable a worker, or an unpacker. */
#define SANDBOX_WORKER_NAME "perfdecode-worker"
#define SANDBOX_UNPACKER_NAME "perfdecode-unpacker"

/* The worker's descriptors. The kernel gives the lowest free numbers to descriptors that the
 * supervisor passes. So those that the worker may read and close come first, and the seccomp filter
 * needs only one comparison for them all. */
enum { WORKER_INPUT = 0, WORKER_READABLE_COUNT = 16, WORKER_OUTPUT = 16, WORKER_CONTROL = 17 };

enum { SANDBOX_MAX_CODE = 40 }; /* the size of a problem's code, with its NUL */

/* Describes the descriptor WORKER_INPUT. */
typedef struct worker_input {
    uint64_t start; /* the offset at which the recording begins */
    bool seekable, is_directory, has_next;
    char name[PD_MAX_PATH];       /* may be empty */
    char failure[PD_MAX_MESSAGE]; /* if it could not be opened; the descriptor is then empty */
    uint32_t part_count;
    uint32_t part_numbers[PD_MAX_PARTS];
} worker_input;

typedef struct worker_job {
    pd_job library_job;
    char settings[4096]; /* for library_job, whose pointer cannot be sent */
    uint64_t max_time_ms;
    uint64_t max_spool; /* for an unpacker */
    bool wants_progress, has_symbol_sources, wants_second_thread;
    worker_input input;
} worker_job;

/* Both are sent without their unused part numbers. */
static inline size_t worker_input_size(const worker_input *input) {
    return offsetof(worker_input, part_numbers) + input->part_count * sizeof *input->part_numbers;
}

static inline size_t worker_job_size(const worker_job *job) {
    return offsetof(worker_job, input) + worker_input_size(&job->input);
}

/* A request was granted if a descriptor comes with this. */
typedef struct supervisor_reply {
    uint64_t size;
    pd_build_id build_id;
    /* For an unpacker: how far earlier archives expanded beyond what their own bytes earned. */
    uint64_t overdrawn;
    bool has_failed; /* for a worker's WAIT: the stream ended in an error */
} supervisor_reply;

#endif
