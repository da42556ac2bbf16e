/* The steps of a history, their times, and the order in which they reach the file. */
#include "support/history/drawing.h"

enum { SWITCH_TIME = 100000, USUAL_STEPS = 40, LONG_BURST = 270 };
#define SECOND UINT64_C(1000000000)
#define DAY (86400 * SECOND)

static const int32_t cpu_numbers[HISTORY_RINGS] = {0, 1, 1023};

int32_t history_tid(const drawing *d, size_t thread) {
    if (thread >= d->thread_count) return thread == d->thread_count ? 0 : -1;
    return FIRST_TID + (int32_t)thread * d->tid_stride;
}

static size_t any_thread(drawing *d) {
    size_t thread = tw_below(d->choices, 4 * d->thread_count + 2);
    return thread < 4 * d->thread_count ? thread % d->thread_count : thread - 3 * d->thread_count;
}

/* The first two threads make one process. Among maps and stacks, a tid may move to another. */
static int32_t pid_for(drawing *d, size_t thread) {
    bool may_move = d->h->theme == OF_MAPS || d->h->theme == OF_STACKS;
    if (may_move && thread <= d->thread_count && tw_one_in(d->choices, 8))
        thread = tw_below(d->choices, d->thread_count);
    return history_tid(d, thread == 1 ? 0 : thread);
}

uint64_t history_any_address(drawing *d) {
    size_t choice = tw_below(d->choices, 2 * HISTORY_PAGES + 1);
    return choice < 2 * HISTORY_PAGES ? history_page_start(d->h, choice / 2) + choice % 2 * 8 : 0;
}

/* Records with equal times keep their order only within one ring of a directory. */
static void advance(drawing *d) {
    static const uint64_t steps[] = {1000, 1, 0, SWITCH_TIME, 7, SWITCH_TIME - 1, 1, 0};
    size_t choice = tw_below(d->choices, HISTORY_RINGS * TW_COUNT(steps));
    uint64_t step = steps[choice / HISTORY_RINGS];
    if (step || d->h->layout.container != PD_CONTAINER_DIRECTORY || d->h->has_no_sure_order)
        d->ring = choice % HISTORY_RINGS;
    d->time += step;
}

/* No time at all, or one that is at the edge of what passes for corrupt, or far beyond that. */
static uint64_t any_odd_time(drawing *d) {
    const uint64_t far = 60 * SECOND, near = tw_below(d->choices, 3);
    const uint64_t times[] = {0,
                              UINT64_MAX,
                              1,
                              d->first_time - far - near,
                              d->time + far + near,
                              d->time + 11 * far,
                              UINT64_MAX / 10 + 1 + d->first_time + near,
                              HISTORY_END_OF_TIME - near};
    return TW_ANY(d->choices, times);
}

static uint64_t time_for(drawing *d, history_kind kind) {
    history *h = d->h;
    if (h->has_only_file_order && kind != STEP_SAMPLE) return 0;
    if (h->has_odd_times && tw_one_in(d->choices, 6)) return any_odd_time(d);
    if (!h->has_late_step || !tw_one_in(d->choices, 8)) return d->time;
    return d->time - ((d->time - d->first_time) >> tw_below(d->choices, 3));
}

static void fill_in(drawing *d, history_step *step, size_t thread) {
    static const char *const names[] = {"app", "sh", "", "a worker"};
    tw_choices *choices = d->choices;
    switch (step->kind) {
    case STEP_SAMPLE: history_draw_sample(d, step, thread); break;
    case STEP_MAP: history_draw_map(d, step); break;
    case STEP_KSYMBOL:
    case STEP_KSYMBOL_GONE: history_draw_ksymbol(d, step); break;
    case STEP_USER_FRAMES:
        step->cookie = tw_below(choices, 2);
        step->at.callchain = history_any_callchain(d);
        break;
    case STEP_COMM:
        step->name = TW_ANY(choices, names);
        step->at.misc = tw_one_in(choices, 3) ? PD_MISC_COMM_EXEC : 0;
        break;
    case STEP_FORK:
        thread = any_thread(d);
        step->ptid = history_tid(d, thread);
        step->ppid = pid_for(d, thread);
        step->at.misc = tw_one_in(choices, 6) ? PD_MISC_FORK_SYNTHESIZED : 0;
        break;
    case STEP_SWITCH_OUT:
        step->at.misc = PD_MISC_SWITCH_OUT | (tw_one_in(choices, 3) ? PD_MISC_SWITCH_PREEMPTED : 0);
        break;
    default: break;
    }
}

static history_step *new_step(drawing *d, history_kind kind, history_role role, size_t thread,
                              uint64_t time) {
    history_step *step = MODEL_NEW(history_step, 1);
    step->kind = kind;
    step->role = role;
    step->ring = d->ring;
    step->at.tid = history_tid(d, thread);
    step->at.pid = pid_for(d, thread);
    step->at.cpu = d->h->fields & PD_SAMPLE_CPU ? cpu_numbers[d->ring] : -1;
    step->at.time = time;
    fill_in(d, step, thread);
    d->drawn++;
    return step;
}

static void happen(drawing *d, history_kind kind, history_role role) {
    if (d->drawn == HISTORY_MOST_STEPS) return;
    advance(d);
    size_t thread = any_thread(d);
    if (!d->first_time) d->first_time = d->time;
    history_step *step = new_step(d, kind, role, thread, time_for(d, kind));
    d->waiting[d->ring][d->waiting_count[d->ring]++] = step;
}

static history_kind any_kind(drawing *d) {
    static const history_kind kinds[][16] = {
        [OF_MAPS] = {STEP_MAP, STEP_MAP, STEP_MAP, STEP_MAP, STEP_MAP, STEP_MAP, STEP_FORK,
                     STEP_FORK, STEP_KSYMBOL, STEP_KSYMBOL_GONE, STEP_COMM},
        [OF_STACKS] = {STEP_USER_FRAMES, STEP_USER_FRAMES, STEP_MAP, STEP_FORK, STEP_COMM,
                       STEP_COMM, STEP_EXIT},
        [OF_SCHEDULER] = {STEP_SWITCH_OUT, STEP_SWITCH_IN, STEP_SWITCH_OUT, STEP_SWITCH_IN},
        [OF_CALLS] = {STEP_SAMPLE}};
    static const history_kind rarer[] = {STEP_COMM, STEP_COMM, STEP_FORK,
                                         STEP_EXIT, STEP_LOST, STEP_USER_FRAMES};
    history_kind kind = TW_ANY(d->choices, kinds[d->h->theme]);
    bool is_switch = kind == STEP_SWITCH_OUT || kind == STEP_SWITCH_IN;
    if (is_switch && !d->h->has_switch_records && !tw_one_in(d->choices, 64)) kind = STEP_SAMPLE;
    if (kind == STEP_SAMPLE && tw_one_in(d->choices, 6)) kind = TW_ANY(d->choices, rarer);
    return kind == STEP_USER_FRAMES && d->h->has_only_file_order ? STEP_SAMPLE : kind;
}

static void take_step(drawing *d) {
    history_kind kind = any_kind(d);
    happen(d, kind, kind == STEP_SAMPLE ? history_any_role(d) : ROLES);
}

static void drain_ring(drawing *d, size_t ring) {
    d->recording->part = (uint32_t)ring + 1;
    for (size_t i = 0; i < d->waiting_count[ring]; i++) history_write(d, d->waiting[ring][i]);
    d->waiting_count[ring] = 0;
}

/* The machine runs on while the rings are drained, so a round overlaps the next in time. */
static void end_round(drawing *d) {
    for (size_t ring = 0; ring < HISTORY_RINGS; ring++) {
        drain_ring(d, ring);
        if (tw_one_in(d->choices, 3)) take_step(d);
    }
    if (!d->h->has_rounds) return;
    tw_round(d->recording);
    d->h->other_records++;
}

/* Enough samples of one event to fill batches, and a small queue more than once. */
static void burst(drawing *d) {
    static const size_t counts[] = {5, 9, 17, 34, 34, 70, 135};
    if (d->has_had_burst) return;
    d->has_had_burst = true;
    size_t count = tw_one_in(d->choices, 32) ? LONG_BURST : TW_ANY(d->choices, counts);
    history_role role = history_any_role(d);
    tw_choices *choices = d->choices, seeded = {.state = tw_below(choices, 256)};
    d->choices = &seeded; /* a fuzzer's script would not last */
    while (count--) happen(d, STEP_SAMPLE, role);
    d->choices = choices;
}

/* What the recorder found running has no times, and comes before any ring. */
static void boot(drawing *d) {
    static const history_kind kinds[] = {STEP_COMM, STEP_COMM, STEP_MAP, STEP_FORK};
    for (size_t left = tw_below(d->choices, 5); left; left--) {
        history_kind kind = TW_ANY(d->choices, kinds);
        history_write(d, new_step(d, kind, ROLES, any_thread(d), 0));
    }
    if (d->h->theme != OF_SCHEDULER || tw_one_in(d->choices, 2)) return;
    for (size_t left = 1 + tw_below(d->choices, 3); left; left--)
        history_write(d, new_step(d, STEP_ATTACH, ROLES, any_thread(d), 0));
}

/* perf is taken to need two seconds at most to set up, and a recording to be silent under a day. */
static void note_start(drawing *d) {
    static const uint64_t leads[] = {5 * SECOND, 2 * SECOND, 2 * SECOND + 1, DAY - 1,
                                     DAY,        0,          UINT64_MAX};
    d->h->noted_start = d->first_time - TW_ANY(d->choices, leads);
    TW_PUT(tw_feature(d->recording, PD_FEATURE_CLOCK_DATA), "4488", 1, 1, DAY, d->h->noted_start);
}

/* Where a record with an odd time goes depends on how far reading has come, unless that is to the
 * end, as in a file with no rounds. */
static void choose_layout(drawing *d) {
    static const pd_container containers[] = {PD_CONTAINER_FILE, PD_CONTAINER_PIPE,
                                              PD_CONTAINER_FILE, PD_CONTAINER_DIRECTORY};
    history *h = d->h;
    h->layout.container = TW_ANY(d->choices, containers);
    if (tw_one_in(d->choices, 32)) h->layout.chain = TW_CHAIN_83;
    bool is_directory = h->layout.container == PD_CONTAINER_DIRECTORY;
    h->has_rounds = !is_directory && !tw_one_in(d->choices, 3);
    h->has_no_sure_order = tw_one_in(d->choices, is_directory ? 6 : 24);
    size_t oddity = tw_below(d->choices, 8);
    if (h->has_no_sure_order) {
        h->has_late_step = oddity & 1;
        h->has_odd_times = oddity & 2;
    }
    if (is_directory || h->has_no_sure_order) return;
    h->has_late_step = oddity == 6;
    h->has_only_file_order = oddity == 7 && (d->h->theme == OF_MAPS || d->h->theme == OF_STACKS);
    h->has_odd_times = oddity < 4 && !h->has_rounds && h->layout.container == PD_CONTAINER_FILE;
}

static void choose_machine(drawing *d) {
    static const uint64_t starts[] = {100 * DAY, 1, 100 * DAY, HISTORY_END_OF_TIME - SECOND};
    static const size_t thread_counts[] = {3, 2, 4, MOST_THREADS};
    static const char *const arches[] = {"x86_64",  "x86_64", "x86_64", "x86_64", "vax",
                                         "sparc64", "mips64", "alpha",  "parisc"};
    history *h = d->h;
    d->time = TW_ANY(d->choices, starts);
    d->thread_count = TW_ANY(d->choices, thread_counts);
    d->tid_stride = tw_one_in(d->choices, 2) ? 256 : 1;
    h->page_size = tw_one_in(d->choices, 2) ? 1 << 20 : 1 << 16;
    const uint64_t size = HISTORY_PAGES * h->page_size;
    const uint64_t bases[] = {size, 0, (UINT64_C(1) << 32) - size / 2, 0 - size, UINT32_MAX};
    h->base = TW_ANY(d->choices, bases);
    h->arch = d->h->theme == OF_CALLS ? TW_ANY(d->choices, arches) : arches[0];
    tw_str(tw_feature(d->recording, PD_FEATURE_ARCH), h->arch);
}

history *history_draw(tw_choices *choices) {
    static const history_theme themes[] = {OF_MAPS,      OF_STACKS,    OF_SCHEDULER,
                                           OF_SCHEDULER, OF_SCHEDULER, OF_CALLS};
    history *h = MODEL_NEW(history, 1);
    drawing d = {choices, h, .recording = tw_new(tw_one_in(choices, 4))};
    h->theme = TW_ANY(choices, themes);
    choose_layout(&d);
    choose_machine(&d);
    history_add_events(&d);
    boot(&d);
    for (size_t left = tw_below(choices, USUAL_STEPS); left; left--) {
        size_t choice = tw_below(choices, 256);
        (choice >= (h->has_no_sure_order ? 240 : 255) ? burst
         : choice % 8 == 7                            ? end_round
                                                      : take_step)(&d);
    }
    for (size_t ring = 0; ring < HISTORY_RINGS; ring++) drain_ring(&d, ring);
    if (h->theme == OF_SCHEDULER && tw_one_in(choices, 2)) note_start(&d);
    h->image = tw_write(d.recording, &h->layout);
    tw_free(d.recording);
    return h;
}
