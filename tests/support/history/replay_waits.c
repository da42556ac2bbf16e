/* off-cpu, as the manual's "Waiting for what" and the comments of the producer describe it. */
#include "support/history/replay.h"

enum { SWITCH_TIME = 100000 };
#define SECOND UINT64_C(1000000000)

typedef struct replay_waiter {
    enum { NOT_SEEN, ON_CPU, SAMPLED, OFF_CPU, GONE } is;
    int32_t pid, tid;
    bool is_attached;
    const history_step *sample; /* from its switch out; or NULL */
    const char *state, *waker;
    uint64_t since, woken_at;
} waiter;

static void start_anew(waiter *w, unsigned is) {
    *w = (waiter){is, -1, w->tid, .state = ""};
}

/* The idle task never waits, and nothing is kept about it. */
static waiter *waiter_of(replay *r, int32_t tid) {
    replay_thread *thread = replay_thread_of(r, tid);
    if (thread->waiter && tid > 0) return thread->waiter;
    thread->waiter = MODEL_NEW(waiter, 1);
    thread->waiter->tid = tid;
    start_anew(thread->waiter, tid > 0 ? NOT_SEEN : GONE);
    return thread->waiter;
}

/* A wake-up can come while its thread is still leaving. */
static bool was_woken(const waiter *w) {
    return w->waker && !model_equal(w->state, "preempted") &&
           (w->woken_at >= w->since || w->since - w->woken_at <= SWITCH_TIME);
}

static uint64_t start_of_recording(const replay *r) {
    uint64_t noted = r->h->noted_start, silence = r->extent.start - noted;
    bool is_credible =
        noted && noted < r->extent.start && silence > 2 * SECOND && silence < 86400 * SECOND;
    return r->is_of_one_program && is_credible ? noted : r->extent.start;
}

static void end_wait(replay *r, waiter *w, uint64_t time, bool is_estimate, const char *ended) {
    bool began_earlier = w->is == NOT_SEEN;
    uint64_t start = began_earlier ? start_of_recording(r) : w->since;
    replay_sample wait = replay_sample_from(PD_PRODUCER_waits, w->sample, w->tid);
    wait.pid = w->pid;
    wait.period = time > start ? time - start : 0;
    wait.time = start + wait.period;
    wait.texts[0] = began_earlier ? "blocked" : w->state;
    wait.texts[1] = was_woken(w) ? w->waker : "";
    wait.texts[2] = ended;
    bool is_dropped = began_earlier && !wait.period;
    if (!is_dropped) replay_add(r, wait);

    bool is_deferred = w->sample && replay_is_deferred(r, w->sample);
    uint64_t address = is_deferred ? w->sample->at.ip : replay_stack_of(r, &wait).frames->address;
    r->waits.count += !is_dropped;
    r->waits.starts_with_wake_up |= is_dropped && r->is_of_one_program;
    r->waits.begun_earlier += began_earlier;
    r->waits.without_stack += !began_earlier && !address;
    r->waits.estimated += is_estimate || r->last_loss > start;
    start_anew(w, ON_CPU);
}

static void leave(waiter *w, uint64_t time) {
    if (w->is == OFF_CPU || w->is == GONE) return;
    w->since = time;
    w->is = OFF_CPU;
    if (model_equal(w->state, "dead")) start_anew(w, GONE);
}

static void come(replay *r, waiter *w, uint64_t time, bool is_recorded) {
    if (w->is == OFF_CPU || (w->is == NOT_SEEN && is_recorded)) end_wait(r, w, time, false, "yes");
    if (w->is != GONE) start_anew(w, ON_CPU);
}

/* A wait whose switch in is missing ends when its thread is next seen, or else at its wake-up. */
static void is_seen(replay *r, waiter *w, uint64_t time, bool prefers_wake_up) {
    if (w->is == OFF_CPU || (w->is == NOT_SEEN && w->is_attached && !r->waits.has_switch_records))
        end_wait(r, w, prefers_wake_up && was_woken(w) ? w->woken_at : time, true, "yes");
    else if (w->is == NOT_SEEN)
        w->is = ON_CPU;
}

static void keep_stack(replay *r, waiter *w, const history_step *step, const char *state) {
    is_seen(r, w, step->at.time, true);
    if (w->is == GONE) return;
    if (*state || w->is != SAMPLED) w->state = state;
    w->is = SAMPLED;
    w->sample = step;
    w->pid = step->at.pid;
    w->since = step->at.time;
}

static void take_sched_switch(replay *r, const history_step *step) {
    keep_stack(r, waiter_of(r, r->leaving), step, r->state);
    if (r->waits.has_switch_records) return;
    r->waits.skips_switches |= step->at.period > 1;
    leave(waiter_of(r, r->leaving), step->at.time);
    waiter *next = waiter_of(r, r->coming);
    come(r, next, step->at.time,
         r->is_of_one_program ? next->is_attached : replay_thread_of(r, r->coming)->name != NULL);
}

/* What a sample says about the thread in its tracepoint. */
static void take_news(replay *r, const history_step *step) {
    waiter *w = waiter_of(r, r->coming);
    uint64_t time = step->at.time, runtime = (uint64_t)step->result;
    if (r->waker) w->waker = r->waker, w->woken_at = time;
    if (step->role == ROLE_WAKEUP_NEW && w->is == NOT_SEEN) w->is = ON_CPU;
    if (step->role == ROLE_RUNTIME && !r->waits.has_switch_records &&
        (w->is == OFF_CPU || w->is_attached))
        come(r, w, runtime < time ? time - runtime : 0, true);
}

/* A sample in the kernel may have been taken during a switch, and then does not end the wait. */
static void take_sample(replay *r, const history_step *step) {
    take_news(r, step);
    waiter *w = waiter_of(r, step->at.tid);
    bool has_records = r->waits.has_switch_records;
    if (step->role == ROLE_CONTEXT_SWITCHES) {
        if (has_records || w->is != OFF_CPU) keep_stack(r, w, step, "");
        return;
    }
    replay_sample sample = replay_sample_from(0, step, step->at.tid);
    uint32_t mode =
        replay_is_deferred(r, step) ? step->at.misc : replay_stack_of(r, &sample).frames->mode;
    if (w->is != OFF_CPU || mode != PD_CPUMODE_KERNEL ||
        (!has_records && step->at.time > w->since + SWITCH_TIME))
        is_seen(r, w, step->at.time, history_is_tracepoint(step->role));
}

static void take_switch_record(replay *r, waiter *w, const history_step *step) {
    r->waits.has_switch_records |= w->tid > 0;
    w->pid = step->at.pid;
    if (step->kind == STEP_SWITCH_IN) {
        come(r, w, step->at.time, true);
        return;
    }
    if (!*w->state) w->state = step->at.misc & PD_MISC_SWITCH_PREEMPTED ? "preempted" : "blocked";
    leave(w, step->at.time);
}

static void take_record(replay *r, const history_step *step) {
    waiter *w = waiter_of(r, step->at.tid);
    bool is_exec = step->kind == STEP_COMM && step->at.misc & PD_MISC_COMM_EXEC;
    bool is_born = step->kind == STEP_FORK && !(step->at.misc & PD_MISC_FORK_SYNTHESIZED);
    if (step->kind == STEP_SWITCH_OUT || step->kind == STEP_SWITCH_IN)
        take_switch_record(r, w, step);
    w->is_attached |= step->kind == STEP_ATTACH;
    if (step->kind == STEP_USER_FRAMES) is_seen(r, w, step->at.time, false);
    if (step->kind == STEP_EXIT || (is_exec && w->is == OFF_CPU))
        is_seen(r, w, step->at.time, true);
    if (is_exec || is_born) start_anew(w, ON_CPU);
    if (step->kind == STEP_EXIT) start_anew(w, GONE);
}

static void warn(replay *r) {
    const struct replay_waits *all = &r->waits;
    if (all->without_stack)
        replay_warn(r, "waits-without-stack", replay_part_of(all->without_stack, all->count, ""),
                    "");
    if (all->begun_earlier)
        replay_warn(r, "earlier-waits",
                    MODEL_TEXT(model_grouped(all->begun_earlier),
                               all->begun_earlier == 1 ? " thread was" : " threads were"),
                    all->starts_with_wake_up ? "first record is a wake-up" : "[unknown]\n");
    if (all->silent)
        replay_warn(r, "silent-threads", MODEL_TEXT(model_grouped(all->silent), " of the threads"),
                    history_has(r->h, ROLE_CLOCK) ? "; they waited" : "either waited or ran");
    if (all->skips_switches)
        replay_warn(r, "estimated-waits", "only some of the switches", "");
    else if (all->estimated)
        replay_warn(r, "estimated-waits", replay_part_of(all->estimated, all->count, "waits"),
                    r->last_loss              ? "were lost\n"
                    : all->has_switch_records ? "still starting"
                                              : "--switch-events");
}

/* A thread that left no record has waited throughout, if a clock would have sampled it. */
static void finish(replay *r) {
    bool has_clock = history_has(r->h, ROLE_CLOCK) && r->extent.start < r->extent.end;
    for (replay_thread *thread = r->threads; thread; thread = thread->next) {
        waiter *w = thread->tid > 0 ? waiter_of(r, thread->tid) : NULL;
        bool is_silent = w && w->is == NOT_SEEN && w->is_attached;
        r->waits.silent += is_silent && !has_clock;
        if ((w && w->is == OFF_CPU) || (is_silent && has_clock))
            end_wait(r, w, r->extent.end, false, "no");
    }
    warn(r);
}

void replay_waits(replay *r, const history_step *step) {
    if (!step)
        finish(r);
    else if (step->kind != STEP_SAMPLE)
        take_record(r, step);
    else
        (step->role == ROLE_SWITCH ? take_sched_switch : take_sample)(r, step);
}
