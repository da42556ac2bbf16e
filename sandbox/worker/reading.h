/* Gives the library its input and its symbol files, from descriptors that the supervisor passes. */
#ifndef SANDBOX_WORKER_READING_H
#define SANDBOX_WORKER_READING_H

#include "common/compiler.h"
#include "sandbox/protocol/protocol.h"

/* The descriptors that remain beside the input, the symbol files and a sanitizer's standard
 * error. */
enum { READING_OPEN_PARTS = WORKER_READABLE_COUNT - PD_MAX_OPEN_FILES - 2 };

typedef struct reading {
    worker_job *job; /* describes the input in hand */
    int fd;          /* the input, or its spooled or unpacked copy */
    uint64_t start;
    bool seekable;
    uint64_t bytes_read, bytes_reported;
    uint64_t uses;
    struct open_part {
        uint32_t part; /* 0 for an empty place */
        int fd;
        uint64_t last_use;
    } parts[READING_OPEN_PARTS];
} reading;

pd_input reading_input(reading *r, worker_job *job);
PD_MUST_USE bool reading_next_input(void *context, pd_input *next);
pd_files reading_files(void);

#endif
