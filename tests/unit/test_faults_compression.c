/* Faults of compressed records, and of the stream inside them. */
#include "support/fixtures/faults.h"
#include "support/writer/writer_zstd.h"

static void add_compressed2(fault *f, uint64_t data_size) {
    TW_RECORD(between(f), PD_RECORD_COMPRESSED2, "888", data_size, 0xfd2fb528, 0);
}

static void set_mmap_len(fault *f, uint32_t mmap_len) {
    f->layout.chain = TW_CHAIN_81;
    TW_PUT(tw_feature(f->r, PD_FEATURE_COMPRESSED), "44444", 0, 1, 1, 3, mmap_len);
}

/* clang-format off */
FAULT(data_size_beyond_the_record, "skipped-bytes", ALL) { add_compressed2(f, 4096); }
FAULT(data_size_wraps, "skipped-bytes", ALL) { add_compressed2(f, UINT64_MAX - 6); }
FAULT(data_size_left_unswapped, "skipped-bytes", ALL) { add_compressed2(f, UINT64_C(16) << 56); }
FAULT(mmap_len_zero, SOUND, ALL) { set_mmap_len(f, 0); }
FAULT(mmap_len_huge, SOUND, ALL) { set_mmap_len(f, UINT32_MAX); }
FAULT(mmap_len_absent, SOUND, ALL) { f->layout = (tw_layout){.chain = TW_CHAIN_83, .short_header = true}; }
FAULT(first_header_wrapped, "misframed-chain", ALL) { f->layout.chain = TW_CHAIN_WRAPPED; }
FAULT(data_size_never_set, "misframed-chain", ALL) { f->layout.chain = TW_CHAIN_AIO; }
FAULT(records_with_no_output, SOUND, ALL) { f->layout = (tw_layout){.chain = TW_CHAIN_81, .level = 1, .cut = 1}; }
/* clang-format on */

FAULT(record_shorter_than_its_fixed_part, "skipped-bytes", ALL) {
    tw_begin(between(f), PD_RECORD_COMPRESSED2, 0);
    tw_end(f->r);
}

FAULT(inner_headers_split_by_rounds, SOUND, ALL) {
    f->layout = (tw_layout){.chain = TW_CHAIN_83, .push = 3, .cut = 5, .rounds_between = true};
}

/* A buffer of mmap_len for each record would take gigabytes. */
FAULT(thousands_of_records_in_little_memory, SOUND, ALL + 100) {
    f->layout = (tw_layout){.chain = TW_CHAIN_81, .cut = 1};
    for (int i = 0; i < 100; i++) tw_add_sample(between(f), &(tw_sample){.time = 1003});
    f->options.limits = (pd_limits){16 << 20, 1 << 20, 1};
}

FAULT(one_payload_needs_many_calls, SOUND, ALL + 8000) {
    f->layout = (tw_layout){.chain = TW_CHAIN_83, .level = 1};
    for (int i = 0; i < 8000; i++) tw_add_sample(between(f), &(tw_sample){.time = 1003});
}

/* A stream of its own, between sound samples that are not compressed. */
static void add_stream_of(fault *f, tw_words content) {
    tw_buffer plain = {0};
    tw_put_words(&plain, content);
    tw_zstd_flush(&(tw_zstd){0}, tw_begin(between(f), PD_RECORD_COMPRESSED, 0), tw_view(&plain));
    tw_end_bare(f->r);
    tw_release(&plain);
}

#define HEADER(type, size) ((uint64_t)(size) << 48 | PD_RECORD_##type)

/* clang-format off */
FAULT(inner_size_zero, "zstd-error", ALL) { add_stream_of(f, TW_WORDS(HEADER(COMM, 0), 0)); }
FAULT(nested_compression, "zstd-error", ALL) { add_stream_of(f, TW_WORDS(HEADER(COMPRESSED, 16), 0)); }
FAULT(inner_outside_payload, "zstd-error", ALL) { add_stream_of(f, TW_WORDS(HEADER(AUXTRACE, 48), 8, 0, 0, 0, 0, 0)); }
FAULT(inner_record_never_ends, "zstd-error", ALL) { add_stream_of(f, TW_WORDS(HEADER(COMM, 64), 0)); }
FAULT(not_zstd, "zstd-error", ALL) { TW_RECORD(between(f), PD_RECORD_COMPRESSED, "88", 1, 2); }
/* clang-format on */

static tw_buffer *begin_frame(fault *f, unsigned window_log) {
    tw_buffer *body = tw_begin(between(f), PD_RECORD_COMPRESSED, 0);
    TW_PUT(body, "411", 0xfd2fb528, 0, (window_log - 10) << 3);
    return body;
}

/* Each 4 bytes are a block that repeats one byte 128 Ki times. 0x08 makes records of 2,056 bytes.
 */
FAULT(extreme_expansion, "expansion-limit", HALF) {
    tw_buffer *body = begin_frame(f, 17);
    for (int i = 0; i < 1000; i++) TW_PUT(body, "211", 2, 0x10, 0x08);
    tw_end_bare(f->r);
    f->options.limits = (pd_limits){64 << 20, 1 << 20, 1000};
}

FAULT(window_huge, "window-limit", HALF) {
    begin_frame(f, 28);
    tw_end_bare(f->r);
}

FAULT(window_above_the_memory_limit, "memory-limit", HALF) {
    begin_frame(f, 27);
    tw_end_bare(f->r);
    f->options.limits = (pd_limits){64 << 20, 1 << 20, 1000};
}

FAULT(wrapper_cut, "bad-wrapper", ALL) {
    f->layout.wrapper = PD_WRAPPER_GZIP;
    written(f)->size -= 4;
}
