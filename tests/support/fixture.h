/* Small recordings for tests of profiles, and the commands' output on them. */
#ifndef TESTS_SUPPORT_FIXTURE_H
#define TESTS_SUPPORT_FIXTURE_H

#include "support/memory_host.h"

enum { FIXTURE_PID = 10 };
#define FIXTURE_KERNEL UINT64_C(0xffffffff81000000)

/* Names the thread "app", and maps /bin/app at 0x1000, /lib/libc.so at 0x2000, memory with no file
 * at 0x9000, each a page long, and the kernel. Add the events first. */
void fixture_add_process(tw_recording *r);

/* The same, in a new recording of the event "cycles". */
tw_recording *fixture_new(void);

/* A sample of `period` 1 unless it says otherwise, a microsecond after the last record. Its pid and
 * tid default to FIXTURE_PID and its pid, and its ip to the first frame. */
void fixture_sample(tw_recording *r, tw_sample sample);
#define FIXTURE_STACK(r, ...) fixture_sample(r, (tw_sample){.callchain = TW_WORDS(__VA_ARGS__)})

/* Gives `text` as perf-10.map, and nothing else. */
pd_files fixture_jit_map(const char *text);

/* Runs a job on the recording as a file. `jit_map`, if not NULL, is given. */
test_result fixture_run(const tw_recording *r, pd_job job, const char *jit_map);

#endif
