#include "profile/stat.h"

#include "common/cursor.h"
#include "reader/reader.h"
#include "records/bodies.h"

/* NULL if the id is unknown, or if there is no memory. */
static pd_stat_event *entry_of(pd_context *cx, pd_stat *stat, const pd_event *event) {
    if (!event || !PD_EXTEND(cx, &stat->events, (size_t)event->index + 1)) return NULL;
    return &PD_AT(&stat->events, event->index);
}

/* Each interval repeats a counter's running total, so a reading replaces the one before it. The
 * sums may wrap around on a hostile file, which does no harm. */
static void take_reading(pd_context *cx, pd_stat *stat, const pd_reader *reader, pd_cursor body) {
    const pd_event *event = pd_event_of_id(reader, pd_u64(&body));
    uint64_t cpu_and_thread = pd_u64(&body);
    pd_stat_reading reading;
    reading.value = pd_u64(&body);
    reading.enabled = pd_u64(&body);
    reading.running = pd_u64(&body);
    pd_stat_event *entry = entry_of(cx, stat, event);
    if (!entry || body.failed) return;

    uint32_t number = pd_table_number(cx, &stat->counter_numbers, event->index, cpu_and_thread);
    if (number == PD_NONE || !PD_EXTEND(cx, &stat->latest, (size_t)number + 1)) return;
    pd_stat_reading *latest = &PD_AT(&stat->latest, number);
    entry->was_read = true;
    entry->sum.value += reading.value - latest->value;
    entry->sum.enabled += reading.enabled - latest->enabled;
    entry->sum.running += reading.running - latest->running;
    *latest = reading;
}

static void take_update(pd_context *cx, pd_stat *stat, const pd_reader *reader, pd_cursor body) {
    uint64_t kind = pd_u64(&body);
    pd_stat_event *entry = entry_of(cx, stat, pd_event_of_id(reader, pd_u64(&body)));
    if (!entry) return;
    if (kind == PD_UPDATE_UNIT && !entry->unit.size)
        entry->unit = pd_keep(cx, pd_take_string(&body));
    if (kind == PD_UPDATE_SCALE) {
        uint64_t bits = pd_u64(&body);
        memcpy(&entry->scale, &bits, sizeof entry->scale);
    }
}

void pd_stat_take_record(pd_context *cx, pd_stat *stat, const pd_reader *reader,
                         const pd_record *record) {
    if (record->type != PD_RECORD_STAT && record->type != PD_RECORD_EVENT_UPDATE) return;
    pd_cursor body = pd_record_body(reader, record);
    (record->type == PD_RECORD_STAT ? take_reading : take_update)(cx, stat, reader, body);
}

const pd_stat_event *pd_stat_of(const pd_stat *stat, uint32_t event) {
    bool was_read = event < stat->events.count && PD_AT(&stat->events, event).was_read;
    return was_read ? &PD_AT(&stat->events, event) : NULL;
}

uint64_t pd_scaled_count(pd_stat_reading reading) {
    if (reading.running == 0) return 0;
    if (reading.running >= reading.enabled) return reading.value;
    double scaled = (double)reading.value * (double)reading.enabled / (double)reading.running;
    return scaled < 0x1p64 ? (uint64_t)scaled : UINT64_MAX;
}
