/* Faults of the header, the attrs, the sections and the framing of records. */
#include "support/fixtures/faults.h"

enum { ATTR_SIZE_AT = 16, ATTRS_AT = 24, DATA_AT = 40 };

static void set_header(fault *f, size_t offset, uint64_t value) {
    tw_set(written(f), offset, 8, value);
}

static void set_attr(fault *f, size_t offset, size_t width, uint64_t value) {
    tw_buffer *file = written(f);
    tw_set(file, f->image.attrs_offset + offset, width, value);
}

static void set_first_feature(fault *f, size_t offset, uint64_t value) {
    tw_buffer *file = written(f);
    tw_set(file, f->image.data_end + offset, 8, value);
}

static void cut_at(fault *f, const size_t *place, size_t beyond) {
    tw_buffer *file = written(f);
    file->size = *place + beyond;
}

/* clang-format off */
FAULT(attr_size_zero, "bad-header", 0) { set_header(f, ATTR_SIZE_AT, 0); }
FAULT(attr_size_below_80, "bad-header", 0) { set_header(f, ATTR_SIZE_AT, 72); }
FAULT(attr_size_huge, "bad-header", 0) { set_header(f, ATTR_SIZE_AT, UINT64_MAX); }
FAULT(header_size_unknown, "bad-header", 0) { set_header(f, 8, 105); }
FAULT(attr_own_size_zero, SOUND, ALL) { set_attr(f, 4, 4, 0); }
FAULT(attr_own_size_below_64, "bad-attr", ALL) { set_attr(f, 4, 4, 63); }
FAULT(attr_own_size_huge, "bad-attr", ALL) { set_attr(f, 4, 4, UINT32_MAX); }
FAULT(attr_own_size_above_its_entry, "bad-attr", ALL) { set_attr(f, 4, 4, FAULT_ATTR_SIZE + 8); }

FAULT(attrs_inside_the_header, "bad-header", 0) { set_header(f, ATTRS_AT, 8); }
FAULT(attrs_past_the_end, "truncated-attrs", ALL) { set_header(f, ATTRS_AT, 1 << 20); }
FAULT(attrs_wrap_around, "bad-section", ALL) { set_header(f, ATTRS_AT, UINT64_MAX - 8); }
FAULT(attrs_overlap_the_data, "bad-section", ALL) { set_header(f, ATTRS_AT + 8, 152 * 3); }
FAULT(no_attrs_at_all, "bad-section", ALL) { set_header(f, ATTRS_AT + 8, 0); }
FAULT(data_inside_the_header, "bad-section", ALL) { set_header(f, DATA_AT, 16); }
FAULT(data_wraps_around, "bad-section", ALL) { set_header(f, DATA_AT + 8, UINT64_MAX - 8); }
FAULT(data_past_the_end, "bad-section", ALL) { set_header(f, DATA_AT + 8, 1 << 20); }
FAULT(ids_huge, "bad-section", ALL) { set_attr(f, FAULT_ATTR_SIZE + 8, 8, UINT64_C(1) << 40); }
FAULT(ids_not_a_multiple_of_8, "bad-section", ALL) { set_attr(f, FAULT_ATTR_SIZE + 8, 8, 12); }
FAULT(feature_wraps_around, "bad-feature", ALL) { set_first_feature(f, 8, UINT64_MAX); }
FAULT(feature_inside_the_header, "bad-feature", ALL) { set_first_feature(f, 0, 8); }
FAULT(feature_overlaps_the_next, "bad-feature", ALL) { set_first_feature(f, 8, 100); }
FAULT(feature_past_the_end, "truncated-features", ALL) { set_first_feature(f, 0, 1 << 20); }

/* test_prefixes.c cuts at every other offset. */
FAULT(cut_to_nothing, "empty-input", 0) { written(f)->size = 0; }
FAULT(cut_in_the_header, "truncated-header", 0) { written(f)->size = 50; }
FAULT(cut_in_the_attrs, "truncated-attrs", 0) { cut_at(f, &f->image.attrs_offset, 10); }
FAULT(cut_in_a_record, "truncated-data", HALF) { cut_at(f, &(size_t){middle(f)}, 20); }
FAULT(cut_in_the_feature_table, "truncated-features", ALL) { cut_at(f, &f->image.data_end, 20); }
FAULT(cut_in_a_feature, "truncated-features", ALL) { written(f)->size--; }
FAULT(data_size_zero, "unfinished-recording", ALL) { f->layout.unfinished = true; }
FAULT(short_reads, SOUND, ALL) { f->chunk = 1; }
/* clang-format on */

FAULT(read_fails_midway, "read-failed", ANY_NUMBER) {
    f->layout.container = PD_CONTAINER_PIPE;
    f->chunk = 64;
    f->fail_at = middle(f) / f->chunk;
}

FAULT(fields_beyond_the_attr_size, SOUND, ALL + 1) {
    f->r->events[0].attr.sample_type |= PD_SAMPLE_REGS_USER;
    f->layout.attr_size = 64; /* what follows it is no register mask */
    tw_add_sample(between(f), &(tw_sample){.user_registers = {.abi = 2}});
}

FAULT(pipe_with_no_attr, "sample-without-event", ALL) {
    f->layout = (tw_layout){.container = PD_CONTAINER_PIPE, .short_header = true};
    tw_buffer *pipe = written(f);
    tw_splice(pipe, 16, f->image.data_offset - 16, TW_BYTES(""));
}

FAULT(many_attrs_share_one_id_array, "bad-section", ALL) {
    while (f->r->event_count < TW_MAX_EVENTS) tw_add_event(f->r, "more", &f->r->events[0].attr);
    for (size_t i = 0; i < TW_MAX_EVENTS; i++) {
        set_attr(f, i * (FAULT_ATTR_SIZE + 16) + FAULT_ATTR_SIZE, 8, 104);
        set_attr(f, i * (FAULT_ATTR_SIZE + 16) + FAULT_ATTR_SIZE + 8, 8, TW_MAX_EVENTS * 16);
    }
}

FAULT(more_attrs_than_the_limit, "event-limit", 0) {
    f->layout.container = PD_CONTAINER_PIPE;
    tw_buffer attrs = {0};
    for (size_t i = 0; i < PD_MAX_EVENTS; i++) {
        TW_PUT(&attrs, "422", PD_RECORD_HEADER_ATTR, 0, 8 + 64);
        tw_fill(&attrs, 0, 64);
    }
    tw_splice(written(f), 16, 0, tw_view(&attrs));
    tw_release(&attrs);
}

static void set_record_size(fault *f, uint64_t size) {
    tw_comm(between(f), 10, 10, "victim", false);
    size_t offset = middle(f);
    tw_set(written(f), offset + 6, 2, size);
}

static void add_auxtrace(fault *f, uint64_t payload_size) {
    TW_RECORD(between(f), PD_RECORD_AUXTRACE, "88888", payload_size, 0, 0, 0, 0);
}

static void add_tracing_data(fault *f, uint32_t payload_size) {
    TW_RECORD(between(f), PD_RECORD_HEADER_TRACING_DATA, "44", payload_size, 0);
}

/* clang-format off */
FAULT(record_size_zero, "skipped-bytes", ALL) { set_record_size(f, 0); }
FAULT(record_size_below_8, "skipped-bytes", ALL) { set_record_size(f, 7); }
FAULT(record_size_unaligned, "skipped-bytes", ALL) { set_record_size(f, 77); }
FAULT(record_size_past_the_end, "skipped-bytes", ALL) { set_record_size(f, UINT16_MAX); }
FAULT(aux_payload_huge, "skipped-bytes", ALL) { add_auxtrace(f, UINT64_C(1) << 39); }
FAULT(aux_payload_negative, "skipped-bytes", ALL) { add_auxtrace(f, UINT64_C(1) << 63); }
FAULT(aux_payload_moves_backwards, "skipped-bytes", ALL) { add_auxtrace(f, (uint64_t)-48); }
FAULT(tracing_payload_huge, "skipped-bytes", ALL) { add_tracing_data(f, 1 << 27); }
FAULT(tracing_payload_moves_backwards, "skipped-bytes", ALL) { add_tracing_data(f, (uint32_t)-16); }
/* clang-format on */

FAULT(type_beyond_every_table, "unknown-content", ALL) {
    const uint32_t types[] = {PD_RECORD_CALLCHAIN_DEFERRED + 1, 63, PD_RECORD_SCHEDSTAT_DOMAIN + 1,
                              PD_RECORD_SIMPLEPERF_DEBUG + 1};
    for (size_t i = 0; i < TW_COUNT(types); i++) TW_RECORD(between(f), types[i], "8", 0);
}

FAULT(type_negative_when_signed, "unknown-content", ALL) {
    TW_RECORD(between(f), UINT32_MAX, "8", 0);
}

FAULT(attrs_lost_and_a_sample_holds_records, "truncated-attrs", ALL + 1) {
    f->layout.attrs_last = true;
    tw_buffer *sample = tw_begin(between(f), PD_RECORD_SAMPLE, 0);
    for (int i = 0; i < 3; i++) TW_PUT(sample, "422", PD_RECORD_SWITCH, 0, 8);
    tw_end(f->r);
    tw_buffer *file = written(f);
    file->size = f->image.data_end;
}

FAULT(auxtrace_index_points_anywhere, SOUND, ALL) {
    TW_PUT(tw_feature(f->r, PD_FEATURE_AUXTRACE), "88888", 2, UINT64_MAX, 48, 3, 65535);
}

FAULT(misaligned_after_type_66, SOUND, ALL) {
    tw_add_tracepoint(f->r, "sched:one", 300, "");
    f->layout = (tw_layout){.container = PD_CONTAINER_PIPE, .old_magic = true};
}

FAULT(misaligned_after_type_80, SOUND, ALL) {
    f->layout = (tw_layout){.container = PD_CONTAINER_PIPE, .misalign = 3};
}

FAULT(misaligned_after_type_81, SOUND, ALL) {
    f->layout = (tw_layout){.chain = TW_CHAIN_81, .cut = 37};
    TW_RECORD(between(f), PD_RECORD_TIME_CONV, "888", 1, 2, 3);
}

FAULT(wrong_data_offset_before_a_type_newer_than_compressed2, "bad-section", ALL) {
    enum { DATA_OFFSET_AT = 40, SAMPLES_LATER = 256 };
    TW_RECORD(f->r, PD_RECORD_SCHEDSTAT_DOMAIN, "8422", 1, 0, 17, 0);
    tw_buffer *file = written(f);
    tw_set(file, DATA_OFFSET_AT, 8, f->image.data_offset + SAMPLES_LATER);
}
