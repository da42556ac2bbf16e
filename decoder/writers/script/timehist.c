/* The lines of perf sched timehist: one for each switch, about the thread that leaves. */
#include "timeline/producers/timehist.h"

#include <inttypes.h>

#include "writers/format/json.h"
#include "writers/format/text.h"
#include "writers/script/forms.h"

enum { NAME_WIDTH = 30, SHOWN_NAME = 64 };

static void put_heading(pd_out *out) {
    pd_out_string(
        out,
        "           time    cpu  task name                       wait time  sch delay   run time\n"
        "                        [tid/pid]                          (msec)     (msec)     (msec)\n"
        "--------------- ------  ------------------------------  ---------  ---------  "
        "---------\n");
}

/* Such as "nginx[813/812]". */
static void put_thread(pd_out *out, const pd_profile *profile, uint32_t number) {
    const pd_profile_thread *thread = &PD_AT(&profile->threads, number);
    pd_bytes name = pd_thread_name(profile, number);
    char text[SHOWN_NAME + 32];
    pd_byte_writer w = pd_byte_writer_over(text, sizeof text);
    pd_write_bytes(&w, thread->tid ? pd_bytes_at(name.data, pd_clamp(name.size, SHOWN_NAME))
                                   : pd_string("<idle>"));
    if (thread->tid && (thread->pid == thread->tid || thread->pid < 0))
        pd_write_format(&w, "[%" PRId32 "]", thread->tid);
    else if (thread->tid)
        pd_write_format(&w, "[%" PRId32 "/%" PRId32 "]", thread->tid, thread->pid);
    pd_out_padded(out, pd_written(&w), NAME_WIDTH);
}

/* As in perf, the digits that are not shown are cut, and not rounded. */
static void put_milliseconds(pd_out *out, uint64_t nanoseconds) {
    pd_out_format(out, "  %5" PRIu64 ".%03" PRIu64, nanoseconds / 1000000,
                  nanoseconds / 1000 % 1000);
}

static void put_line(pd_out *out, const pd_profile *profile, const pd_timed_sample *sample,
                     bool has_nanoseconds) {
    const pd_entry *entry = &sample->entry;
    const pd_attached_value *values = entry->as.sample.payload->attachment->values;
    uint64_t fraction = entry->time % 1000000000;
    pd_out_format(out, "%*" PRIu64 ".%0*" PRIu64 " [%04" PRId32 "]  ", has_nanoseconds ? 5 : 8,
                  entry->time / 1000000000, has_nanoseconds ? 9 : 6,
                  has_nanoseconds ? fraction : fraction / 1000, entry->as.sample.cpu);
    put_thread(out, profile, sample->named_thread);
    put_milliseconds(out, values[PD_TIMEHIST_WAIT].number);
    put_milliseconds(out, values[PD_TIMEHIST_DELAY].number);
    put_milliseconds(out, entry->as.sample.period);
    pd_out_string(out, " \n");
}

static void put_json_line(pd_out *out, const pd_profile *profile, const pd_timed_sample *sample) {
    const pd_entry *entry = &sample->entry;
    const pd_attached_value *values = entry->as.sample.payload->attachment->values;
    pd_json json = {.out = out};
    pd_json_object(&json, NULL);
    pd_json_unsigned(&json, "time", entry->time);
    pd_json_signed(&json, "cpu", entry->as.sample.cpu);
    pd_json_text(&json, "thread", pd_thread_name(profile, sample->named_thread));
    pd_json_signed(&json, "pid", entry->pid);
    pd_json_signed(&json, "tid", entry->tid);
    pd_json_unsigned(&json, "wait", values[PD_TIMEHIST_WAIT].number);
    pd_json_unsigned(&json, "delay", values[PD_TIMEHIST_DELAY].number);
    pd_json_unsigned(&json, "run", entry->as.sample.period);
    pd_json_end_line(&json);
}

void pd_put_timehist(pd_out *out, pd_profile_builder *builder, const pd_job *job) {
    pd_stack stack;
    /* In pipe mode, what the header shows arrives with the records, so a sample is read first. */
    const pd_timed_sample *sample = pd_builder_next(builder, &stack);
    if (!job->json && job->header) pd_put_script_header(out, builder->timeline.reader);
    if (!job->json) put_heading(out);
    for (; sample; sample = pd_builder_next(builder, &stack)) {
        if (!pd_is_produced(sample->event)) continue; /* a recorded event may have the same name */
        if (job->json)
            put_json_line(out, &builder->profile, sample);
        else
            put_line(out, &builder->profile, sample, job->nanoseconds);
    }
}
