#include "sandbox/unpacker/unpacker.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "sandbox/child/channel.h"
#include "sandbox/child/confine.h"
#include "sandbox/unpacker/unpack.h"

static void send_progress(uint64_t bytes_read) {
    channel_send(&(worker_message){.kind = MESSAGE_PROGRESS, .progress = bytes_read});
}

void unpacker_main(void) {
    static worker_job job;
    if (!channel_receive_job(&job)) _exit(1);
    /* Without these, reading the time of a zip member would open the time zone's file. */
    (void)setenv("TZ", "UTC0", 1);
    tzset();

    const pd_limits *limits = &job.library_job.options.limits;
    confine(
        (confinement){.is_unpacker = true,
                      .max_heap = limits->max_memory,
                      .max_file_size = pd_add_capped(job.max_spool, PD_MAX_INDEX + PD_TRAILER_SIZE),
                      .max_time_ms = job.max_time_ms});
    supervisor_reply go;
    PD_IGNORE(channel_request(&(worker_message){.kind = MESSAGE_WAIT}, &go));
    unpack_request request = {.input = WORKER_INPUT,
                              .start = job.input.start,
                              .size = go.size,
                              .name = job.input.name,
                              .spool = WORKER_OUTPUT,
                              .limits = *limits,
                              .max_spool = job.max_spool,
                              .progress = job.wants_progress ? send_progress : NULL};
    request.limits.max_expansion -= pd_min(go.overdrawn, limits->max_expansion);
    _exit(unpack(&request));
}
