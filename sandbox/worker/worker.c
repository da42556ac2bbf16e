#include "sandbox/worker/worker.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/sanitizer.h"
#include "sandbox/child/channel.h"
#include "sandbox/child/confine.h"
#include "sandbox/os/files.h"
#include "sandbox/os/filter.h"
#include "sandbox/worker/executor.h"
#include "sandbox/worker/heap.h"
#include "sandbox/worker/inflater.h"
#include "sandbox/worker/reading.h"

static const pd_executor *executor; /* NULL without a second thread */

static bool start_second_thread(void) {
    cpu_set_t cpus;
    bool has_one_cpu = sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 1;
    if (!has_one_cpu && filter_can_kill_all_threads()) executor = executor_start();
    return executor != NULL;
}

static bool write_output(void *context, pd_bytes bytes) {
    (void)context;
    return file_write_all(WORKER_OUTPUT, bytes);
}

static void send_problem(void *context, const pd_problem *problem) {
    (void)context;
    worker_message message = {.kind = MESSAGE_PROBLEM, .problem.problem = *problem};
    (void)snprintf(message.problem.code, sizeof message.problem.code, "%s", problem->code);
    channel_send(&message);
}

#if PD_SANITIZED
/* A sanitizer can check a block's bounds only if its own malloc made the block. */
static void *resize_watched(void *context, void *block, size_t old_size, size_t new_size) {
    (void)context, (void)old_size;
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

static pd_memory host_memory(uint64_t max_memory) {
    (void)max_memory;
    return (pd_memory){.resize = resize_watched};
}
#else
static pd_memory host_memory(uint64_t max_memory) {
    static heap blocks;
    return heap_open(&blocks, max_memory);
}
#endif

void worker_main(void) {
    static worker_job job;
    static reading input;
    if (!channel_receive_job(&job)) _exit(1);

    struct rlimit stack = {PD_MIN_STACK, PD_MIN_STACK};
    (void)getrlimit(RLIMIT_STACK, &stack);
    job.library_job.options.stack_size = stack.rlim_cur;

    confine((confinement){.max_heap = heap_address_space(job.library_job.options.limits.max_memory),
                          .max_time_ms = job.max_time_ms,
                          .start_thread = job.wants_second_thread ? start_second_thread : NULL});
    job.library_job.settings = job.settings;
    job.library_job.options.executor = executor;
    job.library_job.options.inflater = inflater_run;

    pd_host host = {.memory = host_memory(job.library_job.options.limits.max_memory),
                    .input = reading_input(&input, &job),
                    .output = {.write = write_output, .problem = send_problem}};
    if (job.input.has_next) host.next_input = reading_next_input;
    if (job.has_symbol_sources) host.files = reading_files();
    pd_status status = pd_run(&job.library_job, &host);
    channel_send(&(worker_message){.kind = MESSAGE_DONE, .status = status});
    _exit(0);
}
