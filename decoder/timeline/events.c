#include "timeline/events.h"

#define ADDRESS_OF(name) &pd_##name##_producer,
const pd_producer *const pd_producers[] = {PD_PRODUCERS(ADDRESS_OF)};

bool pd_is_recorded(const pd_producer *producer, const pd_recording *recording) {
    for (size_t i = 0; producer->is_recorded_as && i < recording->event_count; i++)
        if (producer->is_recorded_as(recording->events[i])) return true;
    return false;
}
