/* A recording's events, features and build ids. File mode has them in sections, and pipe mode in
 * records. */
#ifndef PD_CONTAINER_METADATA_H
#define PD_CONTAINER_METADATA_H

#include "base/table.h"
#include "container/attr.h"
#include "container/tracepoint.h"

/* Where an event's name came from. A name from a later source in this list replaces one from an
 * earlier. */
typedef enum pd_name_source {
    PD_NAMED_BY_ATTR,
    PD_NAMED_BY_EVENT_TYPE,
    PD_NAMED_BY_FORMAT,
    PD_NAMED_BY_WRITER
} pd_name_source;

enum {
    PD_NO_ID_WORD = 7,
    PD_LONGEST_EVENT_NAME = PD_OR_TINY(1024, 48), /* outputs repeat it for every sample */
    PD_TRAILER_FIELDS = PD_SAMPLE_TID | PD_SAMPLE_TIME | PD_SAMPLE_ID | PD_SAMPLE_STREAM_ID |
                        PD_SAMPLE_CPU | PD_SAMPLE_IDENTIFIER
};

/* Our own facts about an event. Each pd_event is the first member of one of these. */
typedef struct pd_event_info {
    pd_event event;
    pd_bytes stored_attr;
    PD_VECTOR(uint64_t) ids;
    pd_name_source name_source;
    uint32_t previous_of_tracepoint; /* another event with this tracepoint, or PD_NONE */
    unsigned named_by;               /* a bit for each source that has named its tracepoint */

    uint8_t id_word;      /* which word of a sample holds its id, or PD_NO_ID_WORD */
    uint8_t trailer_size; /* of its other records */
    bool unknown_layout;  /* its samples have fields that we do not know */
    uint64_t default_period;
    size_t usual_extra; /* bytes after the known fields of its last sample */
} pd_event_info;

static inline pd_event_info *pd_info_of(const pd_event *event) {
    return (pd_event_info *)event;
}

typedef struct pd_metadata {
    pd_context *cx;
    pd_recording recording;

    PD_VECTOR(pd_event *) events;
    size_t first_event; /* of the pipe stream being read, where several were joined */
    bool starts_anew;   /* the next attr is the first of another stream */
    pd_table event_of_id, event_of_tracepoint;
    uint8_t id_words;         /* a bit for each id_word in use */
    bool layouts_differ;      /* between any two events */
    bool has_branch_counters; /* any event; its group's samples then have them too */
    pd_event *first_sampling; /* the first event other than `dummy`, or else the first */
    bool has_user_stacks;     /* any event */
    size_t sampling_events;
    /* Events that EVENT_DESC has described, whose attr records are still to come. */
    size_t attrs_awaited;
    uint64_t unknown_sample_bits;
    uint32_t ring_buffers; /* how many ID_INDEX has numbered */

    PD_VECTOR(pd_file_id) file_ids;
    PD_VECTOR(pd_tracepoint) tracepoints;
    pd_table tracepoint_of_id;
    pd_cursor tracing_formats; /* the tracing data, as far as the end of its last format */
    pd_bytes printk_formats;   /* the strings in the kernel that tracepoints point at */

    struct {
        bool present;
        pd_bytes bytes;
    } features[PD_FEATURE_COUNT];
    bool unknown_features[PD_FEATURE_COUNT]; /* the last stands for all higher numbers too */
} pd_metadata;

/* events.c */

/* NULL if the run has stopped. */
PD_MUST_USE pd_event *pd_add_event(pd_metadata *meta, pd_cursor stored_attr, pd_place place);

/* If another event has the id already, that event keeps it. */
void pd_add_event_id(pd_metadata *meta, pd_event *event, uint64_t id);
void pd_add_event_ids(pd_metadata *meta, pd_event *event, pd_words ids);

static inline PD_MUST_USE pd_event *pd_find_event(const pd_metadata *meta, uint64_t id) {
    uint32_t index = pd_table_get(&meta->event_of_id, 0, id);
    return index == PD_NONE ? NULL : PD_AT(&meta->events, index);
}

/* Like pd_find_event, but it ignores the events of earlier joined streams, whose ids may be used
 * again. */
static inline PD_MUST_USE pd_event *pd_find_current_event(const pd_metadata *meta, uint64_t id) {
    pd_event *event = pd_find_event(meta, id);
    return event && event->index >= meta->first_event ? event : NULL;
}

void pd_name_event(pd_metadata *meta, pd_event *event, pd_bytes name, pd_name_source source);

/* Names every event that records this tracepoint. */
void pd_name_tracepoint(pd_metadata *meta, uint64_t id, pd_bytes name, pd_name_source source);

/* NULL unless the event is a tracepoint whose format is known. */
const pd_tracepoint *pd_find_tracepoint(const pd_metadata *meta, const pd_attr *attr);

/* features.c */

/* Checks a feature, stores a copy and applies it. A feature that comes a second time is ignored. */
void pd_add_feature(pd_metadata *meta, uint64_t feature, pd_bytes body, pd_place place);

void pd_add_file_id(pd_metadata *meta, pd_file_id id);

/* False if the feature is unknown or malformed. `visitor` may be NULL. */
PD_MUST_USE bool pd_walk_feature(const pd_metadata *meta, uint64_t feature, pd_bytes body,
                                 const pd_visitor *visitor);

#endif
