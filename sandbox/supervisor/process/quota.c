#include "sandbox/supervisor/process/quota.h"

#include "common/checked.h"

enum { FREE_REQUESTS = 1 << 16, BYTES_PER_REQUEST = 256, MAX_STREAM_MESSAGES = 1 << 26 };

bool quota_admits(quota *q, const worker_message *message, uint64_t input_size) {
    switch (message->kind) {
    /* A recording can name any number of modules. So symbol_requests.c counts these, and past its
     * limit refuses the file without ending the run. */
    case MESSAGE_FILE: return true;
    /* These grow with what an archive unpacks to, and with each reading of it. */
    case MESSAGE_PROGRESS: return ++q->stream_messages <= MAX_STREAM_MESSAGES;
    case MESSAGE_SPOOL_BYTES: q->bytes_carried += message->bytes.size; break;
    default: break;
    }
    uint64_t bytes = pd_add_capped(input_size, q->bytes_carried);
    return ++q->requests <= FREE_REQUESTS + bytes / BYTES_PER_REQUEST;
}
