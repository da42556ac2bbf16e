/* Small recordings for tests of profiles, and the commands' output on them. */
#ifndef TESTS_SUPPORT_SCENE_H
#define TESTS_SUPPORT_SCENE_H

#include "support/memory_host.h"

enum { SCENE_PID = 10 };
#define SCENE_KERNEL UINT64_C(0xffffffff81000000)

/* Names the thread "app", and maps /bin/app at 0x1000, /lib/libc.so at 0x2000, memory with no file
 * at 0x9000, each a page long, and the kernel. Add the events first. */
void scene_set(tw_recording *r);

/* The same, in a new recording of the event "cycles". */
tw_recording *scene_new(void);

/* A sample of `period` 1 unless it says otherwise, a microsecond after the last record. Its pid and
 * tid default to SCENE_PID and its pid, and its ip to the first frame. */
void scene_sample(tw_recording *r, tw_sample sample);
#define SCENE_STACK(r, ...) scene_sample(r, (tw_sample){.callchain = TW_WORDS(__VA_ARGS__)})

/* Lends `text` as perf-10.map, and nothing else. */
pd_files scene_jit_map(const char *text);

/* Runs a job on the recording as a file. `jit_map`, if not NULL, is lent. */
test_result scene_run(const tw_recording *r, pd_job job, const char *jit_map);

#endif
