/* The messages that a worker sends on the control channel, one to a packet. This is all that the
 * supervisor parses of what a compromised worker could send. It makes no system call. */
#ifndef SANDBOX_PROTOCOL_MESSAGES_H
#define SANDBOX_PROTOCOL_MESSAGES_H

#include "common/compiler.h"
#include "sandbox/protocol/protocol.h"

enum { MESSAGE_MAX_SIZE = 8192, MESSAGE_MAX_SPOOL_BYTES = MESSAGE_MAX_SIZE - 1 };

typedef enum message_kind {
    MESSAGE_READY = 1,
    MESSAGE_SETUP_FAILED,
    MESSAGE_PROGRESS,
    MESSAGE_WAIT,        /* asks if a stream that has ended failed; an unpacker's, to begin */
    MESSAGE_SPOOL_BYTES, /* some of what the worker has read from an input that cannot seek */
    MESSAGE_SPOOL,       /* asks for those bytes and the rest of the input, as a file */
    MESSAGE_PART,
    MESSAGE_FILE,
    MESSAGE_PROBLEM,
    MESSAGE_DONE,
    MESSAGE_UNPACK,    /* asks for the input, which can seek by now, as an unpacked bundle */
    MESSAGE_NEXT_INPUT /* asks for the next input, which later messages are then about */
} message_kind;

typedef enum setup_step {
    SETUP_EXECUTE,
    SETUP_LIMITS,
    SETUP_PRIVILEGES,
    SETUP_LANDLOCK,
    SETUP_SECCOMP,
    SETUP_STEP_COUNT
} setup_step;

/* A problem with its own copy of its code. `problem.code` stays NULL, because a pointer would not
 * survive copying the struct. */
typedef struct owned_problem {
    pd_problem problem;
    char code[SANDBOX_MAX_CODE];
} owned_problem;

typedef struct worker_message {
    message_kind kind;
    union {
        struct {
            setup_step step;
            int error;
        } setup;
        uint64_t progress; /* input bytes read */
        pd_bytes bytes;    /* within the packet */
        uint32_t part;     /* from 1, as pd_input counts them */
        pd_file_request file;
        owned_problem problem;
        pd_status status;
    };
} worker_message;

/* Returns the size of the packet. */
size_t message_encode(uint8_t packet[MESSAGE_MAX_SIZE], const worker_message *message);

/* False unless the packet is exactly one message with every field in range. Strings then end in a
 * NUL, a code is of [a-z0-9-], and a problem's text is escaped. A file's path stays hostile. */
PD_MUST_USE bool message_parse(worker_message *message, pd_bytes packet);

#endif
