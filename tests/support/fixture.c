#include "support/fixture.h"

#include <string.h>

void fixture_add_process(tw_recording *r) {
    tw_mmap(r, -1, FIXTURE_KERNEL, 0x100000, FIXTURE_KERNEL, "[kernel.kallsyms]_text");
    tw_comm(r, FIXTURE_PID, FIXTURE_PID, "app", true);
    tw_mmap(r, FIXTURE_PID, 0x1000, 0x1000, 0, "/bin/app");
    tw_mmap(r, FIXTURE_PID, 0x2000, 0x1000, 0x5000, "/lib/libc.so");
    tw_mmap(r, FIXTURE_PID, 0x9000, 0x1000, 0, "//anon");
}

tw_recording *fixture_new(void) {
    tw_recording *r = tw_new(false);
    tw_add_event(r, "cycles", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    fixture_add_process(r);
    return r;
}

void fixture_sample(tw_recording *r, tw_sample sample) {
    if (!sample.time) sample.time = r->now.time += 1000;
    if (!sample.period) sample.period = 1;
    if (!sample.pid) sample.pid = FIXTURE_PID;
    if (!sample.tid) sample.tid = sample.pid;
    for (size_t i = 0; i < sample.callchain.count && !sample.ip; i++)
        if (sample.callchain.items[i] < PD_CONTEXT_FIRST) sample.ip = sample.callchain.items[i];
    if (!sample.misc && sample.ip >= FIXTURE_KERNEL) sample.misc = PD_CPUMODE_KERNEL;
    tw_add_sample(r, &sample);
    r->now.time += 1;
}

static bool open_map(void *text, const pd_file_request *request, pd_file *file) {
    *file = (pd_file){.size = strlen(text)};
    return request->kind == PD_FILE_PERF_MAP && request->pid == FIXTURE_PID && !request->candidate;
}

static int64_t read_map(void *text, int32_t handle, uint64_t offset, void *buffer, size_t size) {
    (void)handle;
    size_t length = strlen(text), start = tw_least(offset, length);
    size = tw_least(size, length - start);
    memcpy(buffer, (const char *)text + start, size);
    return (int64_t)size;
}

static void close_map(void *text, int32_t handle) {
    (void)text;
    (void)handle;
}

pd_files fixture_jit_map(const char *text) {
    return (pd_files){
        .context = (void *)text, .open = open_map, .read = read_map, .close = close_map};
}

test_result fixture_run(const tw_recording *r, pd_job job, const char *jit_map) {
    tw_image image = tw_write(r, &(tw_layout){0});
    test_source source = test_source_of(&image);
    pd_files files = fixture_jit_map(jit_map);
    test_result result = test_run(&job, &source, NULL, jit_map ? &files : NULL);
    tw_image_free(&image);
    return result;
}
