/* Counts the records as they pass, and draws the conclusions that need all of them. */
#ifndef PD_READER_TALLY_H
#define PD_READER_TALLY_H

#include "container/metadata.h"
#include "records/off_cpu.h"

typedef struct pd_type_count {
    uint32_t type;
    uint64_t count;
} pd_type_count;

/* Totals over the records read so far. */
typedef struct pd_tally {
    PD_VECTOR(pd_type_count) types; /* rising by type; filled in when reading ends */
    uint64_t records;               /* likewise */
    uint64_t samples;
    uint64_t lost_records, lost_samples; /* as the LOST and the LOST_SAMPLES records count them */
    uint64_t lost_in_hardware;           /* the part of `lost_samples` that no LOST record has */
    uint64_t dropped_by_bpf;             /* on purpose, so these are not in `lost_samples` */
    uint64_t first_time, last_time; /* of the samples; first_time > last_time if none has one */
    uint64_t aux_bytes;
} pd_tally;

/* How many bytes of records a recording should have, and how many of them damage is known to have
 * taken. Compressed records count as they are stored. */
typedef struct pd_data_size {
    uint64_t size, lost;
} pd_data_size;

enum { PD_COMMON_TYPES = 128 };

typedef struct pd_record_counter {
    pd_tally totals;
    uint64_t common[PD_COMMON_TYPES]; /* by type; the rest are in totals.types from the start */
    pd_table index_of_type;
    pd_place first_unknown;
    uint64_t unknown_records;
} pd_record_counter;

static inline void pd_count_time(pd_tally *totals, uint64_t time) {
    if (time >= PD_OFF_CPU_END_TIME) return;
    totals->first_time = pd_min(totals->first_time, time);
    totals->last_time = pd_max(totals->last_time, time);
}

static inline void pd_count_for_event(const pd_event *event, uint64_t period) {
    pd_event *counted = &pd_info_of(event)->event;
    counted->samples++;
    counted->period = pd_add_capped(counted->period, period);
}

static inline void pd_count_sample(pd_tally *totals, const pd_metadata *meta,
                                   const pd_record *record) {
    totals->samples++;
    if (record->sample_id.fields & PD_SAMPLE_TIME) pd_count_time(totals, record->sample_id.time);
    const pd_event *event = record->event;
    if (!event) return;
    if (PD_UNLIKELY(record->sample_id.fields & PD_SAMPLE_STACK_USER) &&
        record->sample.user_stack.size)
        meta->cx->ledger.stack_dumps += pd_min(record->bytes.size, event->attr.sample_stack_user);
    uint64_t period = PD_UNLIKELY(pd_has_raw_off_cpu(record))
                          ? pd_unpack_off_cpu(record, meta->recording.big_endian).nanoseconds
                          : record->sample.period;
    pd_count_for_event(event, period);
}

void pd_count_record(pd_record_counter *counter, pd_metadata *meta, const pd_record *record);

/* Completes the totals. */
void pd_close_tally(pd_record_counter *counter, pd_context *cx);

/* perf may count what the buffers lost twice: as records, and again as samples. */
static inline uint64_t pd_lost_samples(const pd_tally *totals) {
    uint64_t in_buffers =
        pd_max(totals->lost_records, totals->lost_samples - totals->lost_in_hardware);
    return pd_add_capped(in_buffers, totals->lost_in_hardware);
}

/* Warns if 1% or more of the samples were lost while recording. */
void pd_report_losses(const pd_tally *totals, pd_context *cx);

/* Reports, in one warning, all that was skipped because this version does not know it. */
void pd_report_unknown(const pd_record_counter *counter, const pd_metadata *meta);

#endif
