/* Events and records. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/writer/writer.h"

tw_recording *tw_new(bool big_endian) {
    tw_recording *r = calloc(1, sizeof *r);
    if (!r) abort();
    r->data.big_endian = big_endian;
    tw_str(tw_feature(r, PD_FEATURE_HOSTNAME), "testhost");
    tw_str(tw_feature(r, PD_FEATURE_OSRELEASE), "6.12.0");
    tw_str(tw_feature(r, PD_FEATURE_VERSION), "6.12");
    tw_str(tw_feature(r, PD_FEATURE_ARCH), "x86_64");
    TW_PUT(tw_feature(r, PD_FEATURE_NRCPUS), "44", 2, 2);
    return r;
}

void tw_free(tw_recording *r) {
    for (size_t i = 0; i < PD_FEATURE_COUNT; i++) free(r->features[i].data);
    for (size_t i = 0; i < r->kept_count; i++) free(r->kept[i]);
    free(r->kept);
    free(r->records);
    free(r->data.data);
    free(r);
}

void *tw_keep(tw_recording *r, const void *data, size_t size) {
    void *copy = calloc(1, size + 1);
    if (!copy) abort();
    if (data) memcpy(copy, data, size);
    if (r->kept_count % 256 == 0)
        r->kept = tw_resize(r->kept, (r->kept_count + 256) * sizeof *r->kept);
    return r->kept[r->kept_count++] = copy;
}

tw_event *tw_add_event(tw_recording *r, const char *name, const pd_attr *attr) {
    if (r->event_count == TW_MAX_EVENTS) abort();
    uint32_t index = (uint32_t)r->event_count++;
    tw_event *event = &r->events[index];
    *event = (tw_event){.name = name,
                        .attr = *attr,
                        .ids = {100 + index * 10, 101 + index * 10},
                        .id_count = 2,
                        .leader = index};
    event->attr.flags |= PD_ATTR_SAMPLE_ID_ALL;
    return event;
}

tw_event *tw_add_tracepoint(tw_recording *r, const char *name, uint16_t id, const char *fields) {
    static const char common[] = TW_FIELD("unsigned short common_type", 0, 2, 0) //
        TW_FIELD("unsigned char common_flags", 2, 1, 0)                          //
        TW_FIELD("unsigned char common_preempt_count", 3, 1, 0)                  //
        TW_FIELD("int common_pid", 4, 4, 1);
    tw_event *event = tw_add_event(r, name,
                                   &(pd_attr){.type = PD_TYPE_TRACEPOINT,
                                              .config = id,
                                              .sample_period = 1,
                                              .sample_type = TW_USUAL_FIELDS | PD_SAMPLE_RAW});
    size_t space = strlen(name) + sizeof common + strlen(fields) + 64;
    char *text = tw_keep(r, NULL, space);
    int size = snprintf(text, space, "name: %s\nID: %u\nformat:\n%s\n%s", strchr(name, ':') + 1, id,
                        common, fields);
    event->format = (pd_bytes){(const uint8_t *)text, (size_t)size};
    return event;
}

/* A big-endian compiler fills a bit-field word from the top. */
static uint64_t bit_field(const tw_buffer *out, unsigned word, unsigned first, unsigned width,
                          uint64_t value) {
    value &= (UINT64_C(1) << width) - 1;
    return value << (out->big_endian ? word - first - width : first);
}

static uint64_t flag_word(const tw_buffer *out, unsigned word, uint64_t flags) {
    uint64_t stored = 0;
    for (unsigned first = 0, width; first < word; first += width) {
        width = word == 64 && first == 15 ? 2 : 1; /* precise_ip */
        stored |= bit_field(out, word, first, width, flags >> first);
    }
    return stored;
}

void tw_put_attr(tw_buffer *out, const pd_attr *a, size_t size) {
    size_t start = out->size;
    TW_PUT(out, "4488888448", a->type, size, a->config, a->sample_period, a->sample_type,
           a->read_format, flag_word(out, 64, a->flags), a->wakeup_events, a->bp_type, a->config1);
    TW_PUT(out, "888448", a->config2, a->branch_sample_type, a->sample_regs_user,
           a->sample_stack_user, (uint32_t)a->clockid, a->sample_regs_intr);
    TW_PUT(out, "42244888", a->aux_watermark, a->sample_max_stack, 0, a->aux_sample_size,
           flag_word(out, 32, a->aux_action), a->sig_data, a->config3, a->config4);
    tw_fill(out, 0, size);
    out->size = start + size;
}

tw_buffer *tw_begin(tw_recording *r, uint32_t type, uint16_t misc) {
    if (r->record_count == r->record_capacity) {
        r->record_capacity = r->record_capacity * 2 + 16;
        r->records = tw_resize(r->records, r->record_capacity * sizeof *r->records);
    }
    r->records[r->record_count++] = (tw_record){
        .type = type, .misc = misc, .part = r->part, .offset = r->data.size, .sample = r->now};
    TW_PUT(&r->data, "422", type, misc, 0);
    return &r->data;
}

static tw_record *last_record(tw_recording *r) {
    return &r->records[r->record_count - 1];
}

void tw_end_bare(tw_recording *r) {
    tw_record *record = last_record(r);
    size_t size = r->data.size - record->offset;
    if (record->type >= PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL) {
        record->misc = (uint16_t)(size >> 16);
        tw_set(&r->data, record->offset + 4, 2, record->misc);
    } else if (size > UINT16_MAX) {
        abort();
    }
    tw_set(&r->data, record->offset + 6, 2, size);
}

static uint64_t id_of(const tw_recording *r, const tw_sample *sample) {
    return sample->id ? sample->id : r->events[sample->event].ids[0];
}

void tw_put_trailer(tw_buffer *out, const tw_recording *r) {
    const tw_sample *now = &r->now;
    uint64_t fields = r->events[now->event].attr.sample_type;
    if (fields & PD_SAMPLE_TID) TW_PUT(out, "44", (uint32_t)now->pid, (uint32_t)now->tid);
    if (fields & PD_SAMPLE_TIME) tw_uint(out, 8, now->time);
    if (fields & PD_SAMPLE_ID) tw_uint(out, 8, id_of(r, now));
    if (fields & PD_SAMPLE_STREAM_ID) tw_uint(out, 8, now->stream_id);
    if (fields & PD_SAMPLE_CPU) TW_PUT(out, "44", (uint32_t)now->cpu, 0);
    if (fields & PD_SAMPLE_IDENTIFIER) tw_uint(out, 8, id_of(r, now));
}

void tw_end(tw_recording *r) {
    tw_record *record = last_record(r);
    tw_pad(&r->data, record->offset, 8);
    record->has_trailer = record->type < PD_RECORD_HEADER_ATTR &&
                          record->type != PD_RECORD_SAMPLE &&
                          r->events[r->now.event].attr.flags & PD_ATTR_SAMPLE_ID_ALL;
    if (record->has_trailer) tw_put_trailer(&r->data, r);
    tw_end_bare(r);
}

void tw_put_read_values(tw_buffer *out, uint64_t format, const tw_sample *values) {
    bool group = format & PD_READ_GROUP;
    pd_counter single = values->counter_count ? values->counters[0] : (pd_counter){0};
    tw_uint(out, 8, group ? values->counter_count : single.value);
    if (format & PD_READ_ENABLED) tw_uint(out, 8, values->enabled);
    if (format & PD_READ_RUNNING) tw_uint(out, 8, values->running);
    for (size_t i = 0; i < (group ? values->counter_count : 1); i++) {
        pd_counter counter = group ? values->counters[i] : single;
        if (group) tw_uint(out, 8, counter.value);
        if (format & PD_READ_ID) tw_uint(out, 8, counter.id);
        if (format & PD_READ_LOST) tw_uint(out, 8, counter.lost);
    }
}

static void put_raw(tw_buffer *out, const tw_sample *s) {
    size_t start = out->size;
    tw_uint(out, 4, 0);
    tw_append(out, s->raw.data, s->raw.size);
    if (!s->raw_unpadded) tw_pad(out, start, 8);
    tw_set(out, start, 4, out->size - start - 4);
}

static uint64_t branch_flags(const tw_buffer *out, const pd_branch *b) {
    return bit_field(out, 64, 0, 1, b->mispredicted) | bit_field(out, 64, 1, 1, b->predicted) |
           bit_field(out, 64, 2, 1, b->in_transaction) | bit_field(out, 64, 3, 1, b->aborted) |
           bit_field(out, 64, 4, 16, b->cycles) | bit_field(out, 64, 20, 4, b->type) |
           bit_field(out, 64, 24, 2, b->speculation) | bit_field(out, 64, 26, 4, b->new_type) |
           bit_field(out, 64, 30, 3, b->privilege);
}

static void put_branches(tw_buffer *out, uint64_t kinds, const tw_sample *s) {
    tw_uint(out, 8, s->branch_count);
    if (kinds & PD_BRANCH_HW_INDEX) tw_uint(out, 8, s->hw_index);
    for (size_t i = 0; i < s->branch_count; i++)
        TW_PUT(out, "888", s->branches[i].from, s->branches[i].to,
               branch_flags(out, &s->branches[i]));
    for (size_t i = 0; kinds & PD_BRANCH_COUNTERS && i < s->branch_count; i++)
        tw_uint(out, 8, s->branches[i].counters);
}

static void put_registers(tw_buffer *out, const tw_registers *registers) {
    tw_uint(out, 8, registers->abi);
    if (registers->abi) tw_put_words(out, registers->values);
}

static void put_user_stack(tw_buffer *out, const tw_sample *s) {
    size_t valid = s->user_stack.size;
    size_t space = ((s->user_stack_room > valid ? s->user_stack_room : valid) + 7) / 8 * 8;
    tw_uint(out, 8, space);
    if (!space) return;
    tw_append(out, s->user_stack.data, valid);
    tw_fill(out, 0xee, space - valid);
    tw_uint(out, 8, valid);
}

void tw_add_sample(tw_recording *r, const tw_sample *s) {
    const pd_attr *attr = &r->events[s->event].attr;
    uint64_t fields = attr->sample_type;
    tw_buffer *out = tw_begin(r, PD_RECORD_SAMPLE, s->misc ? s->misc : PD_CPUMODE_USER);
    last_record(r)->sample = *s;
    if (fields & PD_SAMPLE_IDENTIFIER) tw_uint(out, 8, id_of(r, s));
    if (fields & PD_SAMPLE_IP) tw_uint(out, 8, s->ip);
    if (fields & PD_SAMPLE_TID) TW_PUT(out, "44", (uint32_t)s->pid, (uint32_t)s->tid);
    if (fields & PD_SAMPLE_TIME) tw_uint(out, 8, s->time);
    if (fields & PD_SAMPLE_ADDR) tw_uint(out, 8, s->addr);
    if (fields & PD_SAMPLE_ID) tw_uint(out, 8, id_of(r, s));
    if (fields & PD_SAMPLE_STREAM_ID) tw_uint(out, 8, s->stream_id);
    if (fields & PD_SAMPLE_CPU) TW_PUT(out, "44", (uint32_t)s->cpu, 0);
    if (fields & PD_SAMPLE_PERIOD) tw_uint(out, 8, s->period);
    if (fields & PD_SAMPLE_READ) tw_put_read_values(out, attr->read_format, s);
    if (fields & PD_SAMPLE_CALLCHAIN) {
        tw_uint(out, 8, s->callchain.count);
        tw_put_words(out, s->callchain);
    }
    if (fields & PD_SAMPLE_RAW) put_raw(out, s);
    if (fields & PD_SAMPLE_BRANCH_STACK) put_branches(out, attr->branch_sample_type, s);
    if (fields & PD_SAMPLE_REGS_USER) put_registers(out, &s->user_registers);
    if (fields & PD_SAMPLE_STACK_USER) put_user_stack(out, s);
    if (fields & (PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT)) tw_uint(out, 8, s->weight);
    if (fields & PD_SAMPLE_DATA_SRC) tw_uint(out, 8, s->data_src);
    if (fields & PD_SAMPLE_TRANSACTION) tw_uint(out, 8, s->transaction);
    if (fields & PD_SAMPLE_REGS_INTR) put_registers(out, &s->interrupt_registers);
    if (fields & PD_SAMPLE_PHYS_ADDR) tw_uint(out, 8, s->phys_addr);
    if (fields & PD_SAMPLE_CGROUP) tw_uint(out, 8, s->cgroup);
    if (fields & PD_SAMPLE_DATA_PAGE_SIZE) tw_uint(out, 8, s->data_page_size);
    if (fields & PD_SAMPLE_CODE_PAGE_SIZE) tw_uint(out, 8, s->code_page_size);
    if (fields & PD_SAMPLE_AUX) {
        tw_uint(out, 8, s->aux.size);
        tw_append(out, s->aux.data, s->aux.size);
    }
    tw_end_bare(r);
}

void tw_comm(tw_recording *r, int32_t pid, int32_t tid, const char *name, bool exec) {
    tw_buffer *out = tw_begin(r, PD_RECORD_COMM, exec ? PD_MISC_COMM_EXEC : 0);
    TW_PUT(out, "44", (uint32_t)pid, (uint32_t)tid);
    tw_text(out, name);
    tw_end(r);
}

void tw_fork(tw_recording *r, int32_t pid, int32_t tid, int32_t ppid, int32_t ptid) {
    TW_RECORD(r, PD_RECORD_FORK, "44448", (uint32_t)pid, (uint32_t)ppid, (uint32_t)tid,
              (uint32_t)ptid, r->now.time);
}

void tw_exit(tw_recording *r, int32_t pid, int32_t tid) {
    TW_RECORD(r, PD_RECORD_EXIT, "44448", (uint32_t)pid, 1, (uint32_t)tid, 1, r->now.time);
}

void tw_round(tw_recording *r) {
    tw_begin(r, PD_RECORD_FINISHED_ROUND, 0);
    tw_end(r);
}

void tw_add_map(tw_recording *r, uint32_t type, uint16_t misc, const pd_mmap *map) {
    if (map->build_id.size) misc |= PD_MISC_MMAP_BUILD_ID;
    tw_buffer *out = tw_begin(r, type, misc);
    TW_PUT(out, "44888", (uint32_t)map->pid, (uint32_t)map->tid, map->start, map->length,
           map->pgoff);
    if (type == PD_RECORD_MMAP2) {
        if (map->build_id.size) {
            TW_PUT(out, "112", map->build_id.size, 0, 0);
            tw_append(out, map->build_id.bytes, PD_MAX_BUILD_ID);
        } else {
            TW_PUT(out, "4488", map->major, map->minor, map->inode, map->inode_generation);
        }
        TW_PUT(out, "44", map->prot, map->flags);
    }
    size_t start = out->size;
    tw_append(out, map->filename.data, map->filename.size);
    tw_uint(out, 1, 0);
    tw_pad(out, start, 8);
    tw_end(r);
}

void tw_mmap(tw_recording *r, int32_t pid, uint64_t start, uint64_t length, uint64_t pgoff,
             const char *filename) {
    tw_add_map(r, PD_RECORD_MMAP2, pid == -1 ? PD_CPUMODE_KERNEL : PD_CPUMODE_USER,
               &(pd_mmap){.pid = pid,
                          .tid = pid == -1 ? 0 : pid,
                          .start = start,
                          .length = length,
                          .pgoff = pgoff,
                          .prot = 5,
                          .flags = 2,
                          .filename = {(const uint8_t *)filename, strlen(filename)}});
}

void tw_split_last(tw_recording *r, size_t slice) {
    size_t start = last_record(r)->offset;
    last_record(r)->split = true;
    tw_buffer slices = {.big_endian = r->data.big_endian};
    for (size_t at = start, size; at < r->data.size; at += size) {
        size = tw_least(slice, r->data.size - at);
        TW_PUT(&slices, "422", PD_RECORD_SIMPLEPERF_SPLIT, 0, 8 + size);
        tw_append(&slices, r->data.data + at, size);
    }
    TW_PUT(&slices, "422", PD_RECORD_SIMPLEPERF_SPLIT_END, 0, 8);
    tw_splice(&r->data, start, r->data.size - start, tw_view(&slices));
    tw_release(&slices);
}
