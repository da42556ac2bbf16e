/* The course of a story, and how it gets into a file. */
#include "support/model/keys.h"
#include "support/model/teller.h"

enum { MOST_STEPS = 48, BURST = 140 };

static const int32_t cpu_numbers[CPUS] = {0, 1, 1023};

/* Records with equal times keep their order only within one ring. */
void story_advance(struct teller *t, const struct task *task) {
    size_t choice = tw_below(t->choices, 16);
    if (choice || !t->draft->now.time) {
        t->cpu = choice % CPUS;
        t->time += choice == 15 ? t->pace * 200 : choice < 4 ? 1 : t->pace * choice;
    }
    t->draft->part = (uint32_t)t->cpu + 1;
    t->draft->now = (tw_sample){.pid = task->thread->pid,
                                .tid = task->thread->tid,
                                .cpu = cpu_numbers[t->cpu],
                                .time = t->time};
}

struct task *story_any_task(struct teller *t) {
    size_t choice = tw_below(t->choices, IDLE + 3);
    struct task *task = &t->tasks[choice < IDLE ? choice : 0];
    story_wake(t, task);
    return task;
}

/* Huge periods overflow when they are added up. They are all multiples of a power of two, so
 * dividing them to fit loses nothing. */
uint64_t story_any_period(struct teller *t) {
    static const uint64_t usual[] = {1, 1, 2, 7, 999, 1000, 250000, 1000000, 0, 0x100000001};
    static const uint64_t huge[] = {1 << 16, 3 << 16, UINT64_C(1) << 62, UINT64_C(1) << 63,
                                    UINT64_MAX << 16};
    return t->has_huge_periods ? TW_ANY(t->choices, huge) : TW_ANY(t->choices, usual);
}

static void copy_record(struct teller *t, size_t index) {
    const tw_recording *draft = t->draft;
    const tw_record *record = &draft->records[index];
    size_t end = index + 1 < draft->record_count ? record[1].offset : draft->data.size;
    uint32_t type = record->type;
    t->story->map_records += type == PD_RECORD_MMAP || type == PD_RECORD_MMAP2;
    t->story->task_records +=
        type == PD_RECORD_COMM || type == PD_RECORD_FORK || type == PD_RECORD_EXIT;
    t->file->part = record->part;
    tw_append(tw_begin(t->file, record->type, record->misc), draft->data.data + record->offset + 8,
              end - record->offset - 8);
    tw_end_bare(t->file);
}

static void drain_ring(struct teller *t, size_t cpu) {
    for (size_t *next = &t->drained[cpu]; *next < t->draft->record_count; ++*next)
        if (t->draft->records[*next].part == cpu + 1) copy_record(t, *next);
}

/* The machine runs on while the rings are drained, so a round overlaps the next in time. */
static void end_round(struct teller *t) {
    if (t->story->layout.container == PD_CONTAINER_DIRECTORY) return;
    for (size_t cpu = 0; cpu < CPUS; cpu++) {
        drain_ring(t, cpu);
        if (tw_one_in(t->choices, 3)) story_any_sample(t);
    }
    t->file->part = 0;
    tw_round(t->file);
}

/* Enough samples to fill several batches, and for a share of 1% to be more than one. */
static void burst(struct teller *t) {
    if (!tw_one_in(t->choices, 32) || t->story->sample_count > BURST) return;
    tw_choices *choices = t->choices, seeded = {.state = tw_below(choices, 256)};
    t->choices = &seeded; /* a fuzzer's script would not last */
    for (size_t i = 0; i < BURST; i++) story_any_sample(t);
    t->choices = choices;
}

static void take_step(struct teller *t) {
    static void (*const others[])(struct teller *) = {
        story_rename,       story_rename,     story_fork,          story_fork, story_map,
        story_map,          story_map,        story_change_kernel, end_round,  end_round,
        story_lose_samples, story_throttle,   story_read_counter,  burst,      story_compile,
        story_compile,      story_cover_text, story_exit};
    static void (*const focused[FOCUSES][2])(struct teller *) = {
        [ON_JIT] = {story_compile, story_fork},
        [ON_KERNEL] = {story_change_kernel, story_change_kernel},
        [ON_MAPS] = {story_map, story_fork}};
    if (focused[t->focus][0] && tw_one_in(t->choices, 4))
        focused[t->focus][tw_one_in(t->choices, 3)](t);
    size_t choice = tw_below(t->choices, 2 * TW_COUNT(others));
    (choice % 2                   ? others[choice / 2]
     : choice % 4 && t->switching ? story_wait
                                  : story_any_sample)(t);
}

/* A sample can reach the file rounds after those that are newer, and be older than the first. */
static void add_late_sample(struct teller *t) {
    model_story *story = t->story;
    if (story->layout.container == PD_CONTAINER_DIRECTORY || story->first_time < 2) return;
    /* A time is trusted only if other records bear it out. Then two rounds empty the queue. */
    for (size_t i = 0; i < 2; i++) story_sample_again(t, t->tasks);
    for (size_t cpu = 0; cpu < CPUS; cpu++) drain_ring(t, cpu);
    t->file->part = 0;
    tw_round(t->file);
    tw_round(t->file);
    t->time = story->first_time - 1;
    story_sample_again(t, t->tasks);
    story->has_late_sample = true;
}

static void choose_layout(tw_choices *choices, tw_layout *layout) {
    static const pd_container containers[] = {PD_CONTAINER_FILE, PD_CONTAINER_FILE,
                                              PD_CONTAINER_PIPE, PD_CONTAINER_DIRECTORY};
    layout->container = TW_ANY(choices, containers);
    if (tw_one_in(choices, 16)) layout->chain = TW_CHAIN_83;
}

static void write_file(struct teller *t) {
    for (size_t cpu = 0; cpu < CPUS; cpu++) drain_ring(t, cpu);
    t->story->records = t->file->record_count;
    memcpy(t->file->events, t->draft->events, sizeof t->file->events);
    t->file->event_count = t->draft->event_count;
    t->story->image = tw_write(t->file, &t->story->layout);
    tw_free(t->draft);
    tw_free(t->file);
}

model_story *model_tell_story(tw_choices *choices, const model_story *like) {
    static const uint64_t starts[] = {1000000000, 1, 999999990, UINT64_C(1) << 53,
                                      (UINT64_C(1) << 63) - 1000};
    static const uint64_t paces[] = {1000, 1, 100000, 30000000, UINT64_C(1) << 36};
    model_story *story = MODEL_NEW(model_story, 1);
    story->big_endian = tw_one_in(choices, 4);
    story->files.is_aarch64 = like ? like->files.is_aarch64 : tw_one_in(choices, 6);
    choose_layout(choices, &story->layout);
    if (like) story->layout.container = PD_CONTAINER_FILE;
    struct teller t = {choices, story, tw_new(story->big_endian), tw_new(story->big_endian),
                       .last_link = &story->samples};
    t.time = TW_ANY(choices, starts);
    t.pace = TW_ANY(choices, paces);
    t.focus = (enum focus)tw_below(choices, FOCUSES);
    t.has_huge_periods = tw_one_in(choices, 12);

    t.switching =
        tw_one_in(choices, 2) ? (enum switching)(1 + tw_below(choices, IN_CALLS)) : NO_WAITS;

    /* A record that is minutes away from all others is taken to have a corrupt time, and ends no
     * wait. */
    if (t.switching && t.pace > 1000000000) t.pace = 1000;
    story_add_events(&t, like);
    story_describe(&t);
    story_boot(&t, !like);
    /* What the recorder found running has no times, and comes before any ring. */
    for (size_t i = 0; i < t.draft->record_count; i++) copy_record(&t, i);
    if (t.switching) story_start_waits(&t);
    for (size_t left = 1 + tw_below(choices, MOST_STEPS); left; left--) take_step(&t);
    if (t.switching) story_finish_waits(&t);
    if (!story->sample_records) story_any_sample(&t);
    if (!t.switching && !like && tw_one_in(choices, 16)) add_late_sample(&t);
    write_file(&t);
    return story;
}

model_story *model_tell_steady_story(tw_choices *choices, const model_story *before) {
    enum { FUNCTIONS = 5, USUAL_SAMPLES = 90 };
    static const size_t functions[FUNCTIONS] = {0, 1, 4, 5, 8}; /* each has a name of its own */
    static const model_event cycles = {"cycles", "", .type = PD_TYPE_HARDWARE};
    model_story *story = MODEL_NEW(model_story, 1);
    size_t changed = before ? tw_below(choices, FUNCTIONS + 1) : FUNCTIONS;
    bool grows = !tw_one_in(choices, 3);
    story->steady.scale = before && tw_one_in(choices, 3) ? 2 : 1;
    story->steady.has_change = changed < FUNCTIONS;
    struct teller t = {&(tw_choices){0},
                       story,
                       tw_new(false),
                       tw_new(false),
                       .time = 1,
                       .pace = 1000,
                       .last_link = &story->samples};
    story_add_event(&t, &cycles, PD_SAMPLE_IP | PD_SAMPLE_TID | PD_SAMPLE_TIME | PD_SAMPLE_PERIOD,
                    NULL);
    story_describe(&t);
    story_boot(&t, false);
    for (size_t i = 0; i < t.draft->record_count; i++) copy_record(&t, i);
    for (size_t i = 0; i < FUNCTIONS; i++) {
        size_t count = USUAL_SAMPLES * story->steady.scale;
        for (count = i != changed ? count : grows ? count * 3 : count / 9; count; count--)
            story_bare_sample(&t, t.user_base + functions[i] * MODEL_FUNCTION_SIZE + 1);
    }
    write_file(&t);
    return story;
}

void model_story_free(model_story *story) {
    tw_image_free(&story->image);
    tw_release(&story->files.jitdump);
}

bool model_has_replaced_file(const model_story *story) {
    const model_module *module = story->modules;
    while (module && !module->is_replaced) module = module->next;
    return module;
}

bool model_has_field(const model_story *story, uint64_t fields) {
    for (size_t i = 0; i < story->recorded_event_count; i++)
        if (story->events[i].fields & fields) return true;
    return false;
}

static const model_sample *any_sample(const model_story *story, tw_choices *choices) {
    const model_sample *sample = story->samples;
    for (size_t left = tw_below(choices, story->sample_count); left; left--) sample = sample->next;
    return sample;
}

static const char *value_for(void *context, const char *subject, tw_choices *choices) {
    model_story *story = context;
    if (!story->samples) return NULL;
    if (!story->favourite) story->favourite = any_sample(story, choices);
    bool is_time = model_equal(subject, "time");
    const model_sample *sample =
        is_time || tw_one_in(choices, 4) ? any_sample(story, choices) : story->favourite;
    if (is_time) return model_decimal(sample->time);
    if (model_equal(subject, "event")) {
        const char *others = sample->event->other_names;
        const char *name = sample->event->name;
        for (size_t left = tw_below(choices, 3); left && *others; left--)
            name = model_take(&others, ' ');
        return name;
    }
    const model_key *key = model_key_named(subject);
    if (!key) return NULL;
    model_view view = {MODEL_CHAIN, .inlines = tw_one_in(choices, 4)};
    model_entry entry = model_entry_of(sample, view);
    size_t depth = tw_one_in(choices, 3) ? tw_below(choices, entry.depth) : 0;
    model_value value = key->value_of(&entry, &entry.frames[depth]);
    return value.text && tw_one_in(choices, 2) ? value.text : value.plain;
}

tw_vocabulary model_vocabulary_of(model_story *story) {
    return (tw_vocabulary){story, value_for};
}
