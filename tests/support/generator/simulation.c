#include "support/generator/simulation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CPUS = 3, TIDS = 8, PAGES = 24, PAGE = 0x1000, DEEPEST = 6, NAMES = 4, BURST = 1500 };
#define KERNEL_BASE UINT64_C(0xffffffff81000000)

static const char *const thread_names[NAMES] = {"sh", "make", "a worker", "cc1"};
static const char *const files[NAMES] = {"/bin/sh", "/lib/a.so", "/lib/b.so", "/opt/c"};
static const char *const modules[NAMES] = {"/m/a.ko", "/m/b-c.ko.xz", "[d]", "/m/e.ko"};

struct page {
    const char *file;
    uint64_t offset;
};

struct step {
    uint32_t type; /* of its record */
    int32_t cpu, pid, tid, ppid, ptid;
    uint64_t time, start, length, pgoff;
    const char *name;
    uint64_t chain[2 * DEEPEST + 2];
    size_t depth;
};

struct teller {
    tw_choices *choices;
    tw_recording *recording;
    test_simulation simulation;
    bool in_parts, has_rounds;
    uint64_t time;
    struct {
        int32_t pid;
        const char *name;
    } threads[TIDS + 1];
    struct page spaces[TIDS + 1][PAGES]; /* by pid; the first is the kernel's */
    tw_buffer rings[CPUS];               /* of steps */
};

static void write_step(tw_recording *r, const struct step *step) {
    r->now = (tw_sample){.pid = step->pid, .tid = step->tid, .cpu = step->cpu, .time = step->time};
    tw_words chain = {step->chain, step->depth};
    tw_sample sample = r->now;
    switch (step->type) {
    case PD_RECORD_COMM: tw_comm(r, step->pid, step->tid, step->name, false); break;
    case PD_RECORD_FORK: tw_fork(r, step->pid, step->tid, step->ppid, step->ptid); break;
    case PD_RECORD_MMAP2:
        tw_mmap(r, step->pid, step->start, step->length, step->pgoff, step->name);
        break;
    case PD_RECORD_CALLCHAIN_DEFERRED: {
        tw_buffer *body = tw_begin(r, step->type, PD_CPUMODE_USER);
        TW_PUT(body, "88", step->start, chain.count);
        tw_put_words(body, chain);
        tw_end(r);
        break;
    }
    default:
        sample.period = 1;
        sample.callchain = chain;
        tw_add_sample(r, &sample);
    }
}

static void drain_ring(struct teller *t, size_t cpu) {
    t->recording->part = t->in_parts ? (uint32_t)cpu + 1 : 0;
    for (size_t at = 0; at < t->rings[cpu].size; at += sizeof(struct step)) {
        struct step step;
        memcpy(&step, t->rings[cpu].data + at, sizeof step);
        write_step(t->recording, &step);
    }
    t->rings[cpu].size = 0;
}

static void happen(struct teller *t, struct step *step) {
    step->cpu = (int32_t)tw_below(t->choices, CPUS);
    step->time = t->time += 1000;
    tw_append(&t->rings[step->cpu], step, sizeof *step);
}

static struct step by_any_thread(struct teller *t, uint32_t type) {
    int32_t tid = 1 + (int32_t)tw_below(t->choices, TIDS);
    return (struct step){.type = type, .pid = t->threads[tid].pid, .tid = tid};
}

static void rename_thread(struct teller *t) {
    struct step step = by_any_thread(t, PD_RECORD_COMM);
    t->threads[step.tid].name = step.name = TW_ANY(t->choices, thread_names);
    happen(t, &step);
}

static void fork_thread(struct teller *t) {
    struct step parent = by_any_thread(t, 0), step = by_any_thread(t, PD_RECORD_FORK);
    if (step.tid == parent.tid || step.tid == parent.pid) return;
    step.ppid = parent.pid;
    step.ptid = parent.tid;
    step.pid = tw_one_in(t->choices, 2) ? step.tid : parent.pid;
    t->threads[step.tid] = t->threads[parent.tid];
    t->threads[step.tid].pid = step.pid;
    memmove(t->spaces[step.pid], t->spaces[parent.pid], sizeof t->spaces[0]);
    happen(t, &step);
}

static void map_pages(struct teller *t, bool kernel) {
    struct step step = by_any_thread(t, PD_RECORD_MMAP2);
    size_t first = tw_below(t->choices, PAGES), longest = tw_one_in(t->choices, 4) ? PAGES : 2;
    size_t count = 1 + tw_below(t->choices, tw_least(longest, PAGES - first));
    step.start = first * PAGE + (kernel ? KERNEL_BASE : 0);
    step.length = count * PAGE;
    step.pgoff = kernel ? step.start : tw_below(t->choices, 8) * PAGE;
    step.name = kernel ? TW_ANY(t->choices, modules) : TW_ANY(t->choices, files);
    for (size_t i = 0; i < count; i++)
        t->spaces[kernel ? 0 : step.pid][first + i] =
            (struct page){step.name, step.pgoff + i * PAGE};
    if (kernel) step.pid = -1;
    happen(t, &step);
}

static void add_frames(struct teller *t, struct step *step, tw_buffer *lines, bool kernel) {
    for (size_t left = 1 + tw_below(t->choices, DEEPEST); left; left--) {
        size_t number = tw_below(t->choices, PAGES), within = 8 * (t->simulation.samples % 61);
        uint64_t address = number * PAGE + within + (kernel ? KERNEL_BASE : 0);
        struct page page = t->spaces[kernel ? 0 : step->pid][number];
        const char *nowhere = kernel ? "[kernel.kallsyms]" : "[unknown]";
        char line[96];
        int size =
            snprintf(line, sizeof line, "\t%16" PRIx64 " [unknown] (%s)\n",
                     page.file ? page.offset + within : address, page.file ? page.file : nowhere);
        tw_append(lines, line, (size_t)size);
        step->chain[step->depth++] = address;
    }
}

static void expect_sample(struct teller *t, const struct step *step, tw_buffer *lines) {
    char unnamed[16], head[96];
    (void)snprintf(unnamed, sizeof unnamed, ":%" PRId32, step->tid);
    const char *name = t->threads[step->tid].name;
    int size =
        snprintf(head, sizeof head, "%s %5d [%03d] %5u.%06u: %10d cycles: \n",
                 name ? name : unnamed, (int)step->tid, (int)step->cpu,
                 (unsigned)(step->time / 1000000000), (unsigned)(step->time / 1000 % 1000000), 1);
    tw_append(&t->simulation.script, head, (size_t)size);
    tw_append(&t->simulation.script, lines->data, lines->size);
    tw_append(&t->simulation.script, "\n", 1);
    tw_release(lines);
    t->simulation.samples++;
}

static void take_sample(struct teller *t) {
    struct step step = by_any_thread(t, PD_RECORD_SAMPLE), later = step;
    tw_buffer lines = {0};
    if (tw_one_in(t->choices, 3)) {
        step.chain[step.depth++] = PD_CONTEXT_KERNEL;
        add_frames(t, &step, &lines, true);
    }
    bool deferred = tw_one_in(t->choices, 4);
    step.chain[step.depth++] = deferred ? PD_CONTEXT_USER_DEFERRED : PD_CONTEXT_USER;
    if (deferred) step.chain[step.depth++] = later.start = t->time; /* the cookie */
    add_frames(t, deferred ? &later : &step, &lines, false);
    happen(t, &step);
    later.type = PD_RECORD_CALLCHAIN_DEFERRED;
    if (deferred) happen(t, &later);
    expect_sample(t, &step, &lines);
}

/* The machine runs on while the rings are drained, so a round overlaps the next in time. */
static void end_round(struct teller *t) {
    for (size_t cpu = 0; cpu < CPUS; cpu++) {
        drain_ring(t, cpu);
        if (tw_one_in(t->choices, 2)) rename_thread(t);
        if (tw_one_in(t->choices, 2)) take_sample(t);
    }
    if (t->has_rounds) tw_round(t->recording);
}

static void burst(struct teller *t) {
    tw_choices *choices = t->choices, seeded = {.state = t->time};
    t->choices = &seeded; /* a fuzzer's script would not last */
    for (size_t i = 0; i < BURST; i++) take_sample(t);
    t->choices = choices;
}

static void take_step(struct teller *t, bool bursts) {
    switch (tw_below(t->choices, 12)) {
    case 1: rename_thread(t); break;
    case 2: fork_thread(t); break;
    case 3:
    case 4:
    case 5: map_pages(t, tw_one_in(t->choices, 5)); break;
    case 6: end_round(t); break;
    case 7:
        if (bursts && t->simulation.samples < 2 * BURST && tw_one_in(t->choices, 8)) burst(t);
        break;
    default: take_sample(t);
    }
}

test_simulation test_simulate(tw_choices *choices, size_t steps, bool bursts) {
    struct teller t = {
        .choices = choices, .recording = tw_new(tw_one_in(choices, 3)), .time = 999990000};
    t.in_parts = tw_one_in(choices, 3);
    t.has_rounds = !t.in_parts && !tw_one_in(choices, 3);
    for (int32_t tid = 1; tid <= TIDS; tid++) t.threads[tid].pid = tid;
    tw_add_event(t.recording, "cycles", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
    tw_mmap(t.recording, -1, KERNEL_BASE, PAGES * PAGE, KERNEL_BASE, "[kernel.kallsyms]_text");

    take_sample(&t);
    for (size_t i = 0; i < steps; i++) take_step(&t, bursts);
    for (size_t cpu = 0; cpu < CPUS; cpu++) {
        drain_ring(&t, cpu);
        tw_release(&t.rings[cpu]);
    }
    t.simulation.image =
        tw_write(t.recording, &(tw_layout){.container = t.in_parts ? PD_CONTAINER_DIRECTORY
                                                                   : PD_CONTAINER_FILE});
    tw_free(t.recording);
    return t.simulation;
}

void test_simulation_free(test_simulation *simulation) {
    tw_image_free(&simulation->image);
    tw_release(&simulation->script);
}

static const char *judge(const test_simulation *simulation, test_result *result) {
    if (result->status == PD_LIMIT) return NULL;
    if (result->status != PD_COMPLETE) return "a valid recording is complete";
    uint64_t samples = 0;
    const char *text = test_output(result);
    for (const char *at = text; *at; at++) samples += at[0] == '\n' && at[1] == '\n';
    if (samples != simulation->samples) return "every sample is printed once";
    if (test_problem(result, "out-of-order")) return "a file can be sorted at any size";
    bool same = strlen(text) == simulation->script.size &&
                memcmp(text, simulation->script.data, simulation->script.size) == 0;
    return same ? NULL : "samples have the order, threads and modules of the simulation";
}

const char *test_check_simulation(const test_simulation *simulation, uint64_t max_memory) {
    pd_job job = {.command = PD_COMMAND_SCRIPT, .options = {.limits = PD_DEFAULT_LIMITS}};
    if (max_memory) job.options.limits.max_memory = max_memory;
    job.options.seed = simulation->samples;
    test_source source = test_source_of(&simulation->image);
    test_result result = test_run(&job, &source, NULL, NULL);
    const char *fault = result.status == PD_LIMIT && !max_memory ? "a simulation fits in memory"
                                                                 : judge(simulation, &result);
    test_result_free(&result);
    return fault;
}
