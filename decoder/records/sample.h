/* SAMPLE records, whose layout is given by their attr. */
#ifndef PD_RECORDS_SAMPLE_H
#define PD_RECORDS_SAMPLE_H

#include "container/metadata.h"

/* Ways in which writers depart from the layout that the attr gives. */
enum {
    PD_QUIRK_PADDED_RAW = 1 << 0,     /* RAW is padded to 8, but its size does not count that */
    PD_QUIRK_NO_HW_INDEX = 1 << 1,    /* an empty branch stack has no hardware index */
    PD_QUIRK_GROUP_COUNTERS = 1 << 2, /* another event of the group asked for branch counters */
    PD_ALL_QUIRKS = (1 << 3) - 1
};

/* The fields up to PERIOD, which most samples have and whose size is fixed. `type` is the event's
 * sample_type. */
static inline void pd_take_sample_head(pd_cursor *c, const pd_event *event, uint64_t type,
                                       pd_record *record) {
    pd_sample_id *who = &record->sample_id;
    who->fields = type;
    who->id = type & PD_SAMPLE_IDENTIFIER ? pd_u64(c) : 0;
    record->sample.ip = type & PD_SAMPLE_IP ? pd_u64(c) : 0;
    who->pid = type & PD_SAMPLE_TID ? pd_s32(c) : -1;
    who->tid = type & PD_SAMPLE_TID ? pd_s32(c) : -1;
    who->time = type & PD_SAMPLE_TIME ? pd_u64(c) : 0;
    record->sample.addr = type & PD_SAMPLE_ADDR ? pd_u64(c) : 0;
    if (type & PD_SAMPLE_ID) who->id = pd_u64(c);
    who->stream_id = type & PD_SAMPLE_STREAM_ID ? pd_u64(c) : 0;
    who->cpu = type & PD_SAMPLE_CPU ? pd_s32(c) : -1;
    if (type & PD_SAMPLE_CPU) pd_skip(c, 4);
    record->sample.period = type & PD_SAMPLE_PERIOD ? pd_u64(c) : pd_info_of(event)->default_period;
}

enum {
    PD_SAMPLE_HEAD_FIELDS = PD_TRAILER_FIELDS | PD_SAMPLE_IP | PD_SAMPLE_ADDR | PD_SAMPLE_PERIOD
};

/* The kernel pads RAW data so that it fills whole words, with the 32 bits of its size. */
static inline bool pd_is_padded(pd_bytes raw) {
    return raw.size % 8 == 4;
}

/* Takes the fields that follow PERIOD. It sets the members that the attr asks for, and no
 * others. */
void pd_take_sample_tail(pd_cursor *c, const pd_attr *attr, unsigned quirks, pd_sample *sample);

pd_read_values pd_take_read_values(pd_cursor *c, uint64_t format);

/* sample_fields.c */
void pd_emit_read_values(const pd_visitor *visitor, const pd_read_values *values);
void pd_emit_sample_id(const pd_visitor *visitor, const pd_sample_id *who);
void pd_emit_sample(const pd_visitor *visitor, const pd_metadata *meta, const pd_record *record);

#endif
