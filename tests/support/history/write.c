/* The record of each kind of step. */
#include "support/history/drawing.h"

enum { KSYMBOL_BPF = 1, BYSTANDER = 77 };

static bool was_named_at_start(const history *h, const tw_sample *thread) {
    for (size_t i = 0; i < h->count && !h->steps[i]->at.time; i++) {
        const history_step *step = h->steps[i];
        if ((step->kind == STEP_COMM || step->kind == STEP_FORK) && step->at.pid == thread->pid &&
            step->at.tid == thread->tid)
            return true;
    }
    return false;
}

/* Newer versions of `perf record --off-cpu` put all into the RAW data of another thread's sample.
 * Its pid and tid may be swapped, which shows only for a thread that a record has named. */
static void write_off_cpu(const drawing *d, const tw_sample *sleep) {
    tw_recording *r = d->recording;
    bool swaps = sleep->period % 2 && was_named_at_start(d->h, sleep);
    tw_buffer raw = {.big_endian = r->data.big_endian};
    TW_PUT(&raw, "4488", swaps ? sleep->tid : sleep->pid, swaps ? sleep->pid : sleep->tid,
           sleep->period, sleep->callchain.count);
    tw_put_words(&raw, sleep->callchain);
    tw_sample carrier = *sleep;
    carrier.pid = carrier.tid = BYSTANDER;
    carrier.misc = PD_CPUMODE_KERNEL;
    carrier.ip = carrier.period = 0;
    carrier.raw = tw_view(&raw);
    tw_add_sample(r, &carrier);
    tw_release(&raw);
}

static void write_sample(const drawing *d, const history_step *step) {
    tw_sample sample = step->at;
    sample.id = d->recording->events[sample.event].ids[step->ring];
    if (step->role == ROLE_BPF_OFF_CPU)
        write_off_cpu(d, &sample);
    else
        tw_add_sample(d->recording, &sample);
}

/* These records say in their bodies which thread they are about. Another may have written them. */
static void write_about_thread(tw_recording *r, const history_step *step) {
    const tw_sample *at = &step->at;
    r->now.pid = r->now.tid = BYSTANDER;
    if (step->kind == STEP_MAP) {
        tw_add_map(r, step->is_old_form ? PD_RECORD_MMAP : PD_RECORD_MMAP2, at->misc, &step->map);
    } else if (step->kind == STEP_COMM) {
        tw_comm(r, at->pid, at->tid, step->name, at->misc);
    } else if (step->kind == STEP_EXIT) {
        tw_exit(r, at->pid, at->tid);
    } else {
        TW_PUT(tw_begin(r, PD_RECORD_FORK, at->misc), "44448", at->pid, step->ppid, at->tid,
               step->ptid, at->time);
        tw_end(r);
    }
}

static void write_other(tw_recording *r, const history_step *step) {
    const tw_sample *at = &step->at;
    bool is_cpu_wide = step->ring == 1;
    tw_buffer *body;
    switch (step->kind) {
    case STEP_USER_FRAMES:
        body = tw_begin(r, PD_RECORD_CALLCHAIN_DEFERRED, PD_CPUMODE_USER);
        TW_PUT(body, "88", step->cookie, at->callchain.count);
        tw_put_words(body, at->callchain);
        break;
    case STEP_KSYMBOL:
    case STEP_KSYMBOL_GONE:
        body = tw_begin(r, PD_RECORD_KSYMBOL, 0);
        TW_PUT(body, "8422", step->map.start, step->map.length, KSYMBOL_BPF,
               step->kind == STEP_KSYMBOL_GONE);
        tw_text(body, step->name);
        break;
    case STEP_SWITCH_OUT:
    case STEP_SWITCH_IN:
        body = tw_begin(r, is_cpu_wide ? PD_RECORD_SWITCH_CPU_WIDE : PD_RECORD_SWITCH, at->misc);
        if (is_cpu_wide) TW_PUT(body, "44", BYSTANDER, BYSTANDER);
        break;
    case STEP_LOST: TW_PUT(tw_begin(r, PD_RECORD_LOST, 0), "88", r->now.id, 1); break;
    case STEP_ATTACH: /* after the -1 that stands for all threads */
        TW_PUT(tw_begin(r, PD_RECORD_THREAD_MAP, 0), "8888888", 2, -1, 0, 0, at->tid, 0, 0);
        break;
    default: write_about_thread(r, step); return;
    }
    tw_end(r);
}

void history_write(drawing *d, const history_step *step) {
    tw_recording *r = d->recording;
    r->now = (tw_sample){.pid = step->at.pid,
                         .tid = step->at.tid,
                         .cpu = step->at.cpu,
                         .time = step->at.time,
                         .id = r->events[0].ids[step->ring]};
    if (step->kind == STEP_SAMPLE)
        write_sample(d, step);
    else
        write_other(r, step);
    d->h->steps[d->h->count++] = step;
    d->h->other_records += step->kind != STEP_SAMPLE;
}
