/* A JIT that replaces its code and forks, with a jitdump that may be cut or have another clock, and
 * a JIT map for what that does not name. */
#include "support/scenes/scene.h"

enum { SLOTS = 3, SLOT = 16, JIT = 0x9000, MOST_STEPS = 24, UNKNOWN_RECORD = 9 };
enum { STRANGER = 9, LATER_MEMORY = 0xa000 };
enum { ATTR_USE_CLOCKID = 1 << 25, REAL_TIME = 0, MONOTONIC = 1, USES_CPU_COUNTER = 1 };
enum {
    ANCESTORS = 16,
    TINY_ANCESTORS = 5
}; /* in which a name is sought, with the process itself */

#define DUMP "/tmp/jit-10.dump"

struct jit {
    tw_buffer dump;
    struct {
        uint64_t time;
        size_t slot;
    } loads[MOST_STEPS];
    size_t load_count;
    uint64_t last_time; /* of the dump's records */
    bool is_timed, is_cut, reuses_memory;

    /* Each process but the first is the child of the one before it. */
    size_t descendants;
    uint64_t fork_time; /* of the first */
    struct sample {
        uint64_t time;
        size_t slot, generation;
    } samples[MOST_STEPS];
    size_t sample_count;
};

static void load_code(struct jit *jit, uint64_t time, size_t slot) {
    const char *name = MODEL_TEXT("f", model_decimal(jit->load_count));
    uint64_t address = JIT + slot * SLOT;
    TW_PUT(&jit->dump, "448448888", 0, 57 + strlen(name), time, FIXTURE_PID, FIXTURE_PID, address,
           address, SLOT, jit->load_count);
    tw_cstring(&jit->dump, name);
    for (size_t i = 0; i < jit->load_count; i++) jit->reuses_memory |= jit->loads[i].slot == slot;
    jit->loads[jit->load_count].time = jit->last_time = time;
    jit->loads[jit->load_count++].slot = slot;
}

static void fork_youngest(struct jit *jit, tw_recording *r) {
    int32_t parent = FIXTURE_PID + (int32_t)jit->descendants;
    if (!jit->descendants++) jit->fork_time = r->now.time;
    tw_fork(r, parent + 1, parent + 1, parent, parent);
}

/* Many steps come at the same time as the last. */
static void take_step(scene *s, struct jit *jit, tw_recording *r) {
    size_t way = tw_below(s->choices, 8), slot = tw_below(s->choices, SLOTS);
    r->now.time += tw_below(s->choices, 3);
    if (way < 2) {
        load_code(jit, r->now.time, slot);
    } else if (way == 2) {
        TW_PUT(&jit->dump, "448", UNKNOWN_RECORD, 16, jit->last_time = r->now.time);
    } else if (way == 7) {
        for (size_t left = 1 + 4 * slot; left; left--) fork_youngest(jit, r);
    } else {
        size_t generation = way < 6 ? 0 : jit->descendants - tw_least(slot, jit->descendants);
        uint64_t time = r->now.time;
        fixture_sample(r, (tw_sample){.pid = FIXTURE_PID + (int32_t)generation,
                                      .time = time,
                                      .ip = JIT + slot * SLOT,
                                      .period = UINT64_C(1) << jit->sample_count});
        r->now.time = time;
        jit->samples[jit->sample_count++] = (struct sample){time, slot, generation};
    }
}

/* A child that forked before its parent had the memory made its own, which the parent's files do
 * not name. */
static void add_stranger(tw_recording *r) {
    tw_fork(r, STRANGER, STRANGER, FIXTURE_PID, FIXTURE_PID);
    tw_mmap(r, FIXTURE_PID, LATER_MEMORY, SLOT, 0, "//anon");
    tw_mmap(r, STRANGER, LATER_MEMORY, SLOT, 0, "//anon");
    fixture_sample(r, (tw_sample){.pid = STRANGER, .ip = LATER_MEMORY});
}

/* A child has the code that its parent had at the fork. After the last record of a cut jitdump,
 * any function may have been replaced, if some were before. */
static const char *name_of(const scene *s, const struct jit *jit, struct sample sample) {
    const char *name = sample.slot == 0 ? "in_map" : "[perf-10.map]";
    if (sample.generation >= (s->is_tiny ? TINY_ANCESTORS : ANCESTORS)) return name;
    uint64_t time = !jit->is_timed ? UINT64_MAX : sample.generation ? jit->fork_time : sample.time;
    if (jit->is_timed && jit->is_cut && jit->reuses_memory && time >= jit->last_time) return name;
    for (size_t i = 0; i < jit->load_count; i++)
        if (jit->loads[i].slot == sample.slot && jit->loads[i].time <= time)
            name = MODEL_TEXT("f", model_decimal(i));
    return name;
}

void scene_of_jit_code(scene *s) {
    tw_recording *r = fixture_new();
    size_t clocks = tw_below(s->choices, 12);
    struct jit jit = {.is_timed = clocks < 9, .is_cut = tw_one_in(s->choices, 2)};
    if (clocks != 9) r->events->attr.flags |= ATTR_USE_CLOCKID;
    r->events->attr.clockid = clocks == 10 ? REAL_TIME : MONOTONIC;
    TW_PUT(&jit.dump, "44444488", 0x4a695444, 1, 40, 62, 0, FIXTURE_PID, 0,
           clocks == 11 ? USES_CPU_COUNTER : 0);
    tw_mmap(r, FIXTURE_PID, 0x8000, 0x1000, 0, DUMP);
    r->now.time = 100;
    for (size_t left = 1 + tw_below(s->choices, MOST_STEPS); left; left--) take_step(s, &jit, r);
    add_stranger(r);
    if (jit.is_cut) tw_fill(&jit.dump, 0, 4);
    scene_add_input(s, r);
    scene_add_file(s, (scene_file){PD_FILE_ELF, tw_view(&jit.dump), .path = DUMP});
    scene_add_file(s, (scene_file){PD_FILE_PERF_MAP, TW_BYTES("9000 10 in_map\na000 10 later\n"),
                                   .pid = FIXTURE_PID});
    tw_release(&jit.dump);

    tw_start_job(&s->job, PD_COMMAND_FOLDED);
    model_tally found = scene_folded_lines(scene_run(s)), expected = {0};
    model_tally_add(&expected, "app;[perf-9.map]", (model_weight){.period = 1});
    bool reads_dump = false;
    for (size_t i = 0; i < jit.sample_count; i++) {
        model_tally_add(&expected, MODEL_TEXT("app;", name_of(s, &jit, jit.samples[i])),
                        (model_weight){.period = UINT64_C(1) << i});
        reads_dump |= jit.samples[i].generation < (s->is_tiny ? TINY_ANCESTORS : ANCESTORS);
    }
    model_require_same_tally(&found, &expected, "JIT code has the name that it had at the time");
    scene_require_warning(s, "jitdump-clock", reads_dump && !jit.is_timed ? DUMP : NULL);
}
