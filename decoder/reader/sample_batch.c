#include "reader/sample_batch.h"

#include "reader/fast_sample.h"

enum {
    NEEDED_FIELDS = PD_SAMPLE_IP | PD_SAMPLE_TID | PD_SAMPLE_TIME,
    OPTIONAL_FIELDS = PD_SAMPLE_IDENTIFIER | PD_SAMPLE_ID | PD_SAMPLE_CPU | PD_SAMPLE_PERIOD |
                      PD_SAMPLE_CALLCHAIN | PD_SAMPLE_RAW
};
enum { CACHE_LINE = 64, FETCHED_AHEAD = 16 * CACHE_LINE };

/* A BPF output event may hide another sample in its RAW data; see records/off_cpu.h. */
static bool can_be_batched(const pd_event *event, uint64_t fields) {
    return pd_has_exactly(event, fields) && event->attr.config != PD_SOFTWARE_BPF_OUTPUT;
}

/* Each record's size leads to the next record, so without this every sample would wait for the
 * cache. */
static inline void fetch_ahead(const pd_cursor *unread) {
    pd_prefetch_ahead(unread->at, FETCHED_AHEAD);
    pd_prefetch_ahead(unread->at, FETCHED_AHEAD + CACHE_LINE);
    pd_prefetch_ahead(unread->at, FETCHED_AHEAD + 2 * CACHE_LINE);
}

void pd_peek_sample_batch(pd_stream *stream, const pd_record *last, size_t most,
                          pd_sample_batch *batch) {
    const pd_cursor *unread = pd_unread_after_sample(stream, last);
    /* This is the event's sample_type if that can be batched. Written so, it tells the compiler
     * which fields need no test. */
    const uint64_t fields = NEEDED_FIELDS | (last->sample_id.fields & OPTIONAL_FIELDS);
    const pd_event *event = last->event;
    batch->count = 0;
    if (!unread || !can_be_batched(event, fields)) return;

    const pd_metadata *meta = stream->meta;
    const bool has_one_event = meta->events.count == 1;
    pd_cursor c = pd_cursor_over(pd_rest(unread), PD_HOST_BIG_ENDIAN);
    pd_batched_sample *sample = batch->samples;
    for (const pd_batched_sample *end = sample + pd_clamp(most, PD_SAMPLE_BATCH); sample < end;
         sample++) {
        fetch_ahead(&c);
        pd_cursor body = pd_take_sample_body(&c, &sample->misc);
        if (body.failed) break;
        sample->size = (uint16_t)(PD_RECORD_HEADER_SIZE + body.left);
        if (!has_one_event) {
            event = pd_event_of_sample(meta, pd_rest(&body));
            if (!can_be_batched(event, fields)) break;
        }
        pd_record head;
        pd_take_sample_head(&body, event, fields, &head);
        sample->time = head.sample_id.time;
        sample->id = head.sample_id.id;
        sample->ip = head.sample.ip;
        sample->period = head.sample.period;
        sample->pid = head.sample_id.pid;
        sample->tid = head.sample_id.tid;
        sample->cpu = head.sample_id.cpu;
        sample->event = event;
        pd_cursor callchain =
            pd_take_array(&body, fields & PD_SAMPLE_CALLCHAIN ? pd_u64(&body) : 0, 8);
        sample->callchain = pd_rest(&callchain);
        sample->raw = fields & PD_SAMPLE_RAW ? pd_take_bytes(&body, pd_u32(&body)) : (pd_bytes){0};
        if (fields & PD_SAMPLE_RAW && !pd_is_padded(sample->raw)) break;
        if (body.failed || body.left) break;
    }
    batch->count = (size_t)(sample - batch->samples);
}

void pd_pass_sample_batch(pd_stream *stream, const pd_sample_batch *batch, pd_tally *totals) {
    pd_tally sums = *totals; /* a copy, which can stay in registers */
    size_t size = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const pd_batched_sample *sample = &batch->samples[i];
        size += sample->size;
        pd_count_time(&sums, sample->time);
        pd_count_for_event(sample->event, sample->period);
    }
    sums.samples += batch->count;
    *totals = sums;
    pd_skip(pd_unread_of(stream), size);
}
