/* runqueue, syscalls and timehist, as the manual's page on the scheduler describes them. */
#include "support/history/replay.h"

/* One thread's way from the start of a span to its end. */
typedef struct replay_pairing {
    enum { NOT_SEEN, IS_NEW, OUTSIDE, ASLEEP, INSIDE } is;
    const history_step *sample; /* that gives the stack; or NULL */
    uint64_t since;
    const char *detail, *waker; /* the detail is the state, or the call */
} pairing;

static const pairing not_seen = {NOT_SEEN, .detail = "", .waker = ""};

/* Nothing is kept about the idle task. */
static pairing *pairing_of(pairing **kept, int32_t tid) {
    if (!*kept || tid <= 0) *kept = (pairing *)model_copy(&not_seen, sizeof not_seen);
    return *kept;
}

static void start_anew(pairing *p, unsigned is) {
    *p = not_seen;
    p->is = is;
}

/* A span during which records were lost is left out. Of equally long ones, the first is listed. */
static void end_span(replay *r, replay_pairs *pairs, replay_sample span, uint64_t start,
                     uint64_t end) {
    if (r->last_loss > start) {
        pairs->unpaired++;
        return;
    }
    pairs->whole++;
    span.period = end - start;
    span.time = end;
    if (!r->only_lists) {
        replay_add(r, span);
        return;
    }
    span.name = replay_name_of(r, span.tid);
    replay_sample **link = &pairs->listed;
    while (*link && (*link)->period >= span.period) link = &(*link)->next;
    span.next = *link;
    *link = (replay_sample *)model_copy(&span, sizeof span);
}

/* Any of several that are equally long may be named. */
static void note_open(replay *r, replay_pairs *pairs, const pairing *p, int32_t tid) {
    if (!p || tid <= 0 || p->is != INSIDE) return;
    if (r->last_loss > p->since) {
        pairs->unpaired++;
        return;
    }
    uint64_t length = r->extent.end > p->since ? r->extent.end - p->since : 0;
    if (pairs->open++ && length <= pairs->longest_open) {
        if (length == pairs->longest_open) pairs->longest_words = "";
        return;
    }
    pairs->longest_open = length;
    pairs->longest_words =
        MODEL_TEXT(": ", replay_name_of(r, tid), " (tid ", model_signed(tid), ") for ",
                   model_duration(length), *p->detail ? ", " : "", p->detail, "\n");
}

static void warn_of_pairs(replay *r, const replay_pairs *pairs, const char *noun,
                          const char *cause) {
    uint64_t all = pairs->whole + pairs->unpaired + pairs->begun_earlier + pairs->open;
    if (pairs->unpaired)
        replay_warn(r, "unpaired-events", replay_part_of(pairs->unpaired, all, noun),
                    r->last_loss ? "records were lost" : cause);
    if (pairs->begun_earlier)
        replay_warn(r, "earlier-waits", replay_part_of(pairs->begun_earlier, all, noun), "");
    if (pairs->open)
        replay_warn(r, "unfinished-waits", replay_part_of(pairs->open, all, noun),
                    pairs->longest_words);
}

static pairing *delay_of(replay *r, int32_t tid) {
    return pairing_of(&replay_thread_of(r, tid)->delay, tid);
}

static void get_cpu(replay *r, int32_t tid, const history_step *step) {
    pairing *p = delay_of(r, tid);
    replay_sample delay = replay_sample_from(PD_PRODUCER_runqueue, p->sample, tid);
    delay.cpu = step->at.cpu;
    delay.texts[0] = p->detail;
    delay.texts[1] = p->waker;
    if (p->is == INSIDE) end_span(r, &r->delays, delay, p->since, step->at.time);
    start_anew(p, OUTSIDE);
}

static void leave_cpu(replay *r, const history_step *step) {
    pairing *p = delay_of(r, r->leaving);
    r->delays.unpaired += p->is == ASLEEP || p->is == INSIDE;
    *p = (pairing){model_equal(r->state, "preempted") ? INSIDE : ASLEEP, step, step->at.time,
                   r->state, ""};
    if (model_equal(r->state, "dead")) *p = not_seen;
}

/* A recording of one program shows wake-ups of other programs' threads, but not their switches. */
static void become_ready(replay *r, const history_step *step) {
    r->has_wake_ups = true;
    if (r->is_of_one_program && !replay_thread_of(r, r->coming)->name) return;
    pairing *p = delay_of(r, r->coming);
    if (step->role == ROLE_WAKEUP_NEW) *p = not_seen;
    if (p->is != NOT_SEEN && p->is != ASLEEP) return;
    p->is = INSIDE;
    p->since = step->at.time;
    p->waker = r->waker ? r->waker : replay_name_of(r, step->at.tid);
}

static void finish_delays(replay *r) {
    for (replay_thread *thread = r->threads; thread; thread = thread->next)
        note_open(r, &r->delays, thread->delay, thread->tid);
    if (r->delays.whole && !r->only_lists && !r->has_wake_ups)
        replay_warn(r, "unpaired-events", "the recording has no wake-ups", "");
    warn_of_pairs(r, &r->delays, "waits for a CPU",
                  r->is_of_one_program ? "of one program" : "only some CPUs");
}

void replay_delays(replay *r, const history_step *step) {
    if (!history_has(r->h, ROLE_SWITCH)) return;
    if (!step) {
        finish_delays(r);
    } else if (step->kind == STEP_SWITCH_IN) {
        get_cpu(r, step->at.tid, step);
    } else if (step->role == ROLE_SWITCH) {
        leave_cpu(r, step);
        get_cpu(r, r->coming, step);
    } else if (r->waker || step->role == ROLE_WAKEUP_NEW) {
        become_ready(r, step);
    }
}

static bool has_number(const replay *r, const history_step *step) {
    return !step->is_cut && (history_is_raw_call(step->role) || r->h->has_numbers_of_calls);
}

/* The number's name goes before the kernel's own, which the tracepoint has. */
static const char *name_of_call(const replay *r, const history_step *step) {
    bool has_name = model_equal(r->h->arch, "x86_64") && (step->number == 0 || step->number == 1);
    if (has_number(r, step) && has_name) return step->number ? "write" : "read";
    if (history_is_raw_call(step->role)) return step->is_cut ? "" : model_signed(step->number);
    return step->role == ROLE_ENTER_READ || step->role == ROLE_EXIT_READ ? "read" : "new_stat";
}

/* From the kernel's errno headers. Some architectures have other numbers from 35 on. */
static const char *name_of_error(const replay *r, int64_t result) {
    bool is_generic = model_is_listed(r->h->arch, "x86_64 vax", ' ');
    switch (result) {
    case -1: return "EPERM";
    case -2: return "ENOENT";
    case -34: return "ERANGE";
    case -35: return is_generic ? "EDEADLK" : "35";
    case -133: return is_generic ? "EHWPOISON" : "133";
    case -512: return "ERESTARTSYS";
    case -516: return "ERESTART_RESTARTBLOCK";
    default: return result < 0 && result > -4096 ? model_signed(-result) : "";
    }
}

static void leave_call(replay *r, pairing *p, const history_step *step) {
    bool is_sigreturn = has_number(r, step) && step->number == -1;
    if (p->is == INSIDE && (is_sigreturn || model_equal(name_of_call(r, step), p->detail))) {
        replay_sample call = replay_sample_from(PD_PRODUCER_syscalls, p->sample, step->at.tid);
        call.texts[0] = p->detail;
        call.texts[1] = is_sigreturn || step->is_cut ? "" : name_of_error(r, step->result);
        end_span(r, &r->calls, call, p->since, step->at.time);
    } else if (p->is != IS_NEW) {
        ++*(p->is == NOT_SEEN ? &r->calls.begun_earlier : &r->calls.unpaired);
    }
    start_anew(p, OUTSIDE);
}

static void finish_calls(replay *r) {
    for (replay_thread *thread = r->threads; thread; thread = thread->next)
        note_open(r, &r->calls, thread->call, thread->tid);
    warn_of_pairs(r, &r->calls, "system calls", "their entry or their exit is missing");
}

/* A new thread, or a new program, leaves a call that it never entered. */
void replay_calls(replay *r, const history_step *step) {
    if (!step) finish_calls(r);
    if (!step || step->at.tid <= 0) return;
    pairing *p = pairing_of(&replay_thread_of(r, step->at.tid)->call, step->at.tid);
    bool is_exec = step->kind == STEP_COMM && step->at.misc & PD_MISC_COMM_EXEC;
    if (step->kind == STEP_FORK || step->kind == STEP_EXIT || (is_exec && p->is != INSIDE))
        start_anew(p, IS_NEW);
    bool has_raw_pair = history_has(r->h, ROLE_ENTER) && history_has(r->h, ROLE_EXIT);
    if (step->kind != STEP_SAMPLE || !history_is_call(step->role) ||
        history_is_raw_call(step->role) != has_raw_pair)
        return;
    if (step->role == ROLE_EXIT || step->role == ROLE_EXIT_READ || step->role == ROLE_EXIT_STAT) {
        leave_call(r, p, step);
        return;
    }
    r->calls.unpaired += p->is == INSIDE;
    *p = (pairing){INSIDE, step, step->at.time, name_of_call(r, step), ""};
}

static uint64_t time_since(uint64_t start, uint64_t end) {
    return start && end > start ? end - start : 0;
}

/* Each CPU has an idle task of its own. */
static void end_run(replay *r, const history_step *step) {
    struct replay_cpu *cpu = &r->cpus[step->at.cpu < 0 ? 0 : step->ring];
    replay_thread *thread = r->leaving ? replay_thread_of(r, r->leaving) : &cpu->idle;
    replay_sample run = replay_sample_from(PD_PRODUCER_timehist, step, r->leaving);
    run.period = time_since(cpu->switched_at, step->at.time);
    run.numbers[PD_TIMEHIST_WAIT] = time_since(thread->left_at, cpu->switched_at);
    run.numbers[PD_TIMEHIST_DELAY] = time_since(thread->woken_at, cpu->switched_at);
    replay_add(r, run);
    r->runs_seen++;
    r->runs_after_gaps += cpu->switched_at && cpu->tid != r->leaving;
    thread->left_at = model_equal(r->state, "dead") ? 0 : step->at.time;
    thread->woken_at = 0;
    cpu->switched_at = step->at.time;
    cpu->tid = r->coming;
}

void replay_runs(replay *r, const history_step *step) {
    if (!step && r->runs_after_gaps)
        replay_warn(r, "unpaired-events",
                    MODEL_TEXT("before ", model_grouped(r->runs_after_gaps), " of the ",
                               model_grouped(r->runs_seen), " "),
                    r->last_loss           ? "records were lost"
                    : r->is_of_one_program ? "of one program"
                                           : "of some programs");
    if (!step) return;
    if (step->role == ROLE_SWITCH) end_run(r, step);
    replay_thread *woken = replay_thread_of(r, r->coming);
    if ((r->waker || step->role == ROLE_WAKEUP_NEW) && !woken->woken_at)
        woken->woken_at = step->at.time;
}
