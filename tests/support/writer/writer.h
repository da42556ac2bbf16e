/* Writes recordings for tests. It shares no layout code with the decoder, so each checks the other.
 *
 *     tw_recording *r = tw_new(false);
 *     tw_add_event(r, "cpu-clock", &(pd_attr){.sample_type = TW_USUAL_FIELDS});
 *     tw_comm(r, 10, 10, "app", false);
 *     tw_mmap(r, 10, 0x1000, 0x1000, 0, "/bin/app");
 *     tw_add_sample(r, &(tw_sample){.pid = 10, .tid = 10, .callchain = TW_WORDS(0x1010, 0x1200)});
 *     tw_image image = tw_write(r, &(tw_layout){.container = PD_CONTAINER_PIPE});
 *     ...                                  see memory_host.h
 *     tw_image_free(&image);
 *     tw_free(r);
 */
#ifndef TESTS_SUPPORT_WRITER_H
#define TESTS_SUPPORT_WRITER_H

#include <perfdecode/record.h>

#include "support/writer/writer_buffer.h"

enum {
    TW_USUAL_FIELDS = PD_SAMPLE_IDENTIFIER | PD_SAMPLE_IP | PD_SAMPLE_TID | PD_SAMPLE_TIME |
                      PD_SAMPLE_CPU | PD_SAMPLE_PERIOD | PD_SAMPLE_CALLCHAIN,
    TW_MAX_EVENTS = 16,
    TW_MAX_IDS = 12,
    TW_MAX_PARTS = 8
};

typedef struct tw_event {
    const char *name;
    pd_attr attr; /* its `size` comes from the layout */
    uint64_t ids[TW_MAX_IDS];
    size_t id_count;
    uint32_t leader; /* the members of a group follow its leader */
    pd_bytes format; /* a tracepoint's whole format text */
} tw_event;

typedef struct tw_registers {
    uint64_t abi; /* 0 for none */
    tw_words values;
} tw_registers;

/* The event's sample_type says which of these are written. */
typedef struct tw_sample {
    uint32_t event;
    uint16_t misc; /* 0 stands for PD_CPUMODE_USER */
    int32_t pid, tid, cpu;
    uint64_t id; /* 0 stands for the event's first */
    uint64_t time, stream_id, ip, addr, period, enabled, running;
    const pd_counter *counters;
    size_t counter_count;
    tw_words callchain;
    pd_bytes raw;
    bool raw_unpadded; /* as a few kernels of 2009 wrote it */
    const pd_branch *branches;
    size_t branch_count;
    uint64_t hw_index;
    tw_registers user_registers, interrupt_registers;
    pd_bytes user_stack;
    size_t user_stack_room; /* raised to fit the stack */
    uint64_t weight, data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
    pd_bytes aux;
} tw_sample;

typedef struct tw_record {
    uint32_t type;
    uint16_t misc;
    uint32_t part;
    size_t offset; /* in tw_recording.data; whatever lies before the next record goes with it */
    bool has_trailer, split;
    tw_sample sample; /* a shallow copy of the sample, or of the trailer's values */
} tw_record;

typedef struct tw_recording {
    tw_event events[TW_MAX_EVENTS];
    size_t event_count;
    tw_buffer data;
    tw_record *records;
    size_t record_count, record_capacity;
    tw_buffer features[PD_FEATURE_COUNT];
    bool has_feature[PD_FEATURE_COUNT];
    void **kept;
    size_t kept_count;

    /* Set these for the records that follow. */
    tw_sample now; /* the trailer: event, pid, tid, cpu, time, id and stream_id */
    uint32_t part; /* 0 for `data`, N + 1 for `data.N`; it matters in a directory alone */
} tw_recording;

/* It starts with the features HOSTNAME, OSRELEASE, VERSION, ARCH ("x86_64") and NRCPUS. */
tw_recording *tw_new(bool big_endian);
void tw_free(tw_recording *r);

/* A copy that lasts as long as the recording, with a NUL after it. NULL gives zeros. */
void *tw_keep(tw_recording *r, const void *data, size_t size);

/* The event gets two ids and PD_ATTR_SAMPLE_ID_ALL. Change it before the first record. */
tw_event *tw_add_event(tw_recording *r, const char *name, const pd_attr *attr);

/* A tracepoint named "system:name", with TW_USUAL_FIELDS and RAW. `fields` follow the 8 bytes of
 * common fields: TW_FIELD("int a", 8, 4, 1) TW_FIELD("char b[4]", 12, 4, 0). They may end with a
 * `print fmt`. */
tw_event *tw_add_tracepoint(tw_recording *r, const char *name, uint16_t id, const char *fields);
#define TW_FIELD(declaration, offset, size, is_signed)                                             \
    "\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"

/* Any record: put its body into the buffer that tw_begin gives. tw_end pads it to 8, and adds the
 * trailer to a kernel record; tw_end_bare does neither. An outside payload is put after either. */
tw_buffer *tw_begin(tw_recording *r, uint32_t type, uint16_t misc);
void tw_end(tw_recording *r);
void tw_end_bare(tw_recording *r);

/* A record of integers alone: TW_RECORD(r, PD_RECORD_LOST, "88", id, count). */
#define TW_RECORD(r, type, widths, ...)                                                            \
    (TW_PUT(tw_begin(r, type, 0), widths, __VA_ARGS__), tw_end(r))

void tw_add_sample(tw_recording *r, const tw_sample *sample);
void tw_comm(tw_recording *r, int32_t pid, int32_t tid, const char *name, bool exec);
void tw_fork(tw_recording *r, int32_t pid, int32_t tid, int32_t ppid, int32_t ptid);
void tw_exit(tw_recording *r, int32_t pid, int32_t tid);
void tw_round(tw_recording *r);

/* An executable MMAP2; for pid -1, of the kernel. */
void tw_mmap(tw_recording *r, int32_t pid, uint64_t start, uint64_t length, uint64_t pgoff,
             const char *filename);

/* MMAP or MMAP2 in full. A build id sets its bit in `misc`. */
void tw_add_map(tw_recording *r, uint32_t type, uint16_t misc, const pd_mmap *map);

/* Turns the last record into simpleperf's SPLIT records of `slice` bytes, and a SPLIT_END. */
void tw_split_last(tw_recording *r, size_t slice);

/* Sets a feature, and gives its body, emptied. Unless they are set this way, EVENT_DESC,
 * GROUP_DESC, TRACING_DATA, COMPRESSED and DIR_FORMAT are made from the events and the layout. */
tw_buffer *tw_feature(tw_recording *r, uint32_t feature);

/* Adds an entry to the BUILD_ID feature. */
void tw_add_build_id(tw_recording *r, const char *filename, pd_cpumode cpumode, pd_bytes id);

/* Pieces, for tests that put them in unusual places. */
void tw_put_attr(tw_buffer *out, const pd_attr *attr, size_t size);
void tw_put_read_values(tw_buffer *out, uint64_t format, const tw_sample *values);
void tw_put_trailer(tw_buffer *out, const tw_recording *r);
void tw_put_tracing_data(tw_buffer *out, const tw_recording *r, bool old_version);

typedef enum tw_chain {
    TW_PLAIN,
    TW_CHAIN_81,
    TW_CHAIN_83,
    TW_CHAIN_WRAPPED, /* the faulty writer: one header, whose size wraps, for 64 KiB and more */
    TW_CHAIN_AIO,     /* the faulty writer with --aio: no data_size, no padding */
    TW_CHAIN_KINDS
} tw_chain;

/* How a recording is stored. All zeros is a plain file as today's perf writes it. */
typedef struct tw_layout {
    pd_container container;
    pd_wrapper wrapper;
    size_t attr_size; /* 0 stands for 136 */
    size_t misalign;  /* moves the records by this many bytes */
    bool old_magic, short_header, bitmap_32, attrs_last;
    bool unfinished; /* as a killed recorder leaves it: no data size, no features */

    tw_chain chain;
    int level;           /* of zstd; 0 stores the bytes, which is much faster */
    size_t push, cut;    /* most bytes in one flush, and in one record's payload; 0 for no limit */
    bool rounds_between; /* FINISHED_ROUND between some compressed records */
    bool end_frames;     /* some flushes end the frame, and a new one begins */
    tw_choices choices;  /* chooses the sizes and places within those limits */
} tw_layout;

typedef struct tw_image {
    tw_buffer parts[TW_MAX_PARTS]; /* parts[0] is the file, or a directory's `data` */
    size_t part_count;
    bool is_directory;
    /* Places in parts[0], before any wrapper. */
    size_t attrs_offset, data_offset, data_end;
    size_t feature_offsets[PD_FEATURE_COUNT]; /* of their bodies */
    /* For each record: how many bytes of its part are enough to decode it. */
    size_t *whole_at;
} tw_image;

tw_image tw_write(const tw_recording *r, const tw_layout *layout);
void tw_image_free(tw_image *image);

/* Writes the file or directory. False on failure. */
bool tw_save(const tw_image *image, const char *path);

/* Replaces the bytes by their gzip or zstd form. */
void tw_wrap(tw_buffer *buffer, pd_wrapper wrapper);

#endif
