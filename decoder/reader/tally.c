#include "reader/tally.h"

#include <inttypes.h>

#include "base/message_list.h"
#include "common/digits.h"
#include "records/sample.h"

static void count_rare_type(pd_record_counter *counter, pd_context *cx, uint32_t type) {
    uint32_t index = pd_table_get(&counter->index_of_type, 0, type);
    if (index == PD_NONE) {
        index = (uint32_t)counter->totals.types.count;
        if (!PD_APPEND(cx, &counter->totals.types, ((pd_type_count){type, 0}))) return;
        PD_IGNORE(pd_table_put(cx, &counter->index_of_type, 0, type, index));
    }
    PD_AT(&counter->totals.types, index).count++;
}

static void check_sample(pd_metadata *meta, const pd_record *record, pd_place place) {
    if (!record->event) {
        pd_report(meta->cx, PD_CODE_SAMPLE_WITHOUT_EVENT, place,
                  "the sample at byte %" PRIu64 " belongs to none of the %zu events that the "
                  "recording describes; it is counted, but is in no profile",
                  place.offset, meta->events.count);
        return;
    }
    pd_info_of(record->event)->usual_extra = record->extra_size;
    if ((record->sample_id.fields & PD_SAMPLE_RAW) && !pd_is_padded(record->sample.raw))
        pd_report(meta->cx, PD_CODE_UNPADDED_RAW, place,
                  "the RAW data of the sample at byte %" PRIu64 " has a size that is not padded to "
                  "8 bytes; it was read as it is",
                  place.offset);
}

/* The kernel writes LOST_SAMPLES when the hardware drops samples. perf adds others at the end, with
 * no time, to say again what the LOST records have said. */
static void count_lost_samples(pd_tally *totals, const pd_record *record) {
    uint64_t count = record->as.lost.count;
    if (record->misc & PD_MISC_LOST_SAMPLES_BPF) {
        totals->dropped_by_bpf = pd_add_capped(totals->dropped_by_bpf, count);
        return;
    }
    totals->lost_samples = pd_add_capped(totals->lost_samples, count);
    if (record->sample_id.time)
        totals->lost_in_hardware = pd_add_capped(totals->lost_in_hardware, count);
}

void pd_count_record(pd_record_counter *counter, pd_metadata *meta, const pd_record *record) {
    pd_tally *totals = &counter->totals;
    pd_place place = {record->part, record->offset};
    if (record->type == PD_RECORD_SAMPLE) {
        pd_count_sample(totals, meta, record);
        check_sample(meta, record, place);
        return;
    }
    if (record->type < PD_COMMON_TYPES)
        counter->common[record->type]++;
    else
        count_rare_type(counter, meta->cx, record->type);

    if (!record->decoded && !counter->unknown_records++) counter->first_unknown = place;
    if (record->type == PD_RECORD_LOST)
        totals->lost_records = pd_add_capped(totals->lost_records, record->as.lost.count);
    if (record->type == PD_RECORD_LOST_SAMPLES) count_lost_samples(totals, record);
    if (record->type == PD_RECORD_AUXTRACE) totals->aux_bytes += record->payload_size;
}

static int by_type(const void *a, const void *b, void *unused) {
    (void)unused;
    return pd_order(((const pd_type_count *)a)->type, ((const pd_type_count *)b)->type);
}

void pd_close_tally(pd_record_counter *counter, pd_context *cx) {
    pd_tally *totals = &counter->totals;
    counter->common[PD_RECORD_SAMPLE] = totals->samples;
    for (uint32_t type = 0; type < PD_COMMON_TYPES; type++)
        if (counter->common[type] &&
            !PD_APPEND(cx, &totals->types, ((pd_type_count){type, counter->common[type]})))
            break;
    PD_IGNORE(PD_SORT(cx, &totals->types, by_type, NULL));
    for (size_t i = 0; i < totals->types.count; i++)
        totals->records += PD_AT(&totals->types, i).count;
}

void pd_report_losses(const pd_tally *totals, pd_context *cx) {
    uint64_t lost = pd_lost_samples(totals);
    uint64_t taken = pd_add_capped(lost, totals->samples);
    if (!lost || pd_multiply_capped(lost, 100) < taken) return;
    pd_report(cx, PD_CODE_LOST_SAMPLES, pd_at(0),
              "%s of %s samples (%.1f%%) were lost while recording, so the shares may be off; "
              "larger buffers or a lower frequency would lose fewer",
              pd_group_digits(lost).text, pd_group_digits(taken).text, pd_share(lost, taken));
}

static void list_unknown_attr_parts(pd_message_list *list, const pd_metadata *meta) {
    for (unsigned bit = 0; bit < 64; bit++)
        if (meta->unknown_sample_bits >> bit & 1) pd_list_add(list, "sample_type bit %u", bit);
    size_t largest = 0;
    bool other_bits = false;
    for (size_t i = 0; i < meta->events.count; i++) {
        const pd_event_info *info = pd_info_of(PD_AT(&meta->events, i));
        if (info->stored_attr.size > largest) largest = info->stored_attr.size;
        other_bits |= info->unknown_layout && info->event.attr.sample_type <= PD_SAMPLE_KNOWN_BITS;
    }
    if (other_bits) pd_list_add(list, "bits of read_format or branch_sample_type");
    if (largest > PD_LARGEST_KNOWN_ATTR)
        pd_list_add(list, "the last %zu bytes of a %zu-byte attr", largest - PD_LARGEST_KNOWN_ATTR,
                    largest);
}

void pd_report_unknown(const pd_record_counter *counter, const pd_metadata *meta) {
    pd_message_list list = {0};
    list_unknown_attr_parts(&list, meta);
    for (unsigned feature = 0; feature < PD_FEATURE_COUNT; feature++)
        if (meta->unknown_features[feature])
            pd_list_add(&list, "feature %u%s", feature,
                        feature == PD_FEATURE_COUNT - 1 ? " or higher" : "");
    for (size_t i = 0; i < counter->totals.types.count; i++) {
        pd_type_count counted = PD_AT(&counter->totals.types, i);
        if (!pd_record_name(counted.type))
            pd_list_add(&list, "%" PRIu64 " record%s of TYPE_%" PRIu32, counted.count,
                        counted.count == 1 ? "" : "s", counted.type);
    }
    if (!list.length) return;
    pd_report(meta->cx, PD_CODE_UNKNOWN_CONTENT,
              counter->unknown_records ? counter->first_unknown : pd_at(0),
              "skipped what this version does not know, and kept every sample: %s",
              pd_list_text(&list));
    pd_recount(meta->cx, PD_CODE_UNKNOWN_CONTENT, pd_max(counter->unknown_records, 1));
}
