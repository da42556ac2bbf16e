/* The timeline's numbers for events. The producers' come first, because in pipe mode the
 * recording's can arrive at any time. */
#ifndef PD_TIMELINE_EVENTS_H
#define PD_TIMELINE_EVENTS_H

#include "timeline/producers/producer.h"

#define PD_NUMBER_PRODUCER(name) PD_PRODUCER_##name,
enum { PD_PRODUCERS(PD_NUMBER_PRODUCER) PD_PRODUCER_COUNT };

extern const pd_producer *const pd_producers[PD_PRODUCER_COUNT];

static inline bool pd_is_produced(uint32_t event) {
    return event < PD_PRODUCER_COUNT;
}

static inline uint32_t pd_number_of_recorded(uint32_t index) {
    return PD_PRODUCER_COUNT + index;
}

static inline uint32_t pd_event_count(const pd_recording *recording) {
    return pd_number_of_recorded((uint32_t)recording->event_count);
}

static inline const pd_event *pd_event_numbered(const pd_reader *reader, uint32_t event) {
    return pd_is_produced(event) ? &pd_producers[event]->event
                                 : pd_event_at(reader, event - PD_PRODUCER_COUNT);
}

/* Whether the recorder has made the producer's samples itself. The producer then makes none, so
 * that nothing counts twice. */
bool pd_is_recorded(const pd_producer *producer, const pd_recording *recording);

#endif
