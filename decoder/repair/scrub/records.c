#include "repair/scrub/records.h"

#include "records/decode.h"
#include "records/off_cpu.h"
#include "repair/scrub/header.h"

/* These take the place of an address that cannot be moved, and lie in no map. Such a word in a
 * callchain is often no address at all, but whatever the stack held. */
#define DROPPED_USER_ADDRESS UINT64_C(0xdead)
#define DROPPED_KERNEL_ADDRESS UINT64_C(0xffffe0000000dead)

static uint64_t moved_ksymbol(const pd_scrubber *scrubber, const pd_record *record) {
    return pd_moved_address(&scrubber->mover, PD_CPUMODE_KERNEL, -1, record->as.ksymbol.address);
}

bool pd_scrub_keeps(const pd_scrubber *scrubber, const pd_record *record) {
    switch (record->type) {
    case PD_RECORD_MMAP:
    case PD_RECORD_MMAP2: return pd_move_map(&scrubber->mover, record, &(pd_mmap){0});
    case PD_RECORD_KSYMBOL: return moved_ksymbol(scrubber, record);
    case PD_RECORD_SAMPLE:
    case PD_RECORD_CGROUP:
    /* The rest hold counts, times, ids and the names of threads. */
    case PD_RECORD_COMM:
    case PD_RECORD_FORK:
    case PD_RECORD_EXIT:
    case PD_RECORD_SWITCH:
    case PD_RECORD_SWITCH_CPU_WIDE:
    case PD_RECORD_LOST:
    case PD_RECORD_LOST_SAMPLES:
    case PD_RECORD_THROTTLE:
    case PD_RECORD_UNTHROTTLE:
    case PD_RECORD_READ:
    case PD_RECORD_FINISHED_ROUND:
    case PD_RECORD_FINISHED_INIT:
    case PD_RECORD_ID_INDEX:
    case PD_RECORD_THREAD_MAP:
    case PD_RECORD_CPU_MAP:
    case PD_RECORD_STAT_CONFIG:
    case PD_RECORD_STAT:
    case PD_RECORD_STAT_ROUND:
    case PD_RECORD_EVENT_UPDATE:
    case PD_RECORD_TIME_CONV: return true;
    default: return false;
    }
}

static void put_file_identity(const pd_record *record, pd_encoder *e) {
    const pd_mmap *map = &record->as.mmap;
    if (record->misc & PD_MISC_MMAP_BUILD_ID) {
        pd_put_uint(e, map->build_id.size, 1);
        pd_put_zeros(e, 3);
        pd_put_bytes(e, pd_bytes_at(map->build_id.bytes, map->build_id.size));
        pd_put_zeros(e, PD_MAX_BUILD_ID - (size_t)map->build_id.size);
        return;
    }
    pd_put_u32(e, map->major);
    pd_put_u32(e, map->minor);
    pd_put_u64(e, map->inode);
    pd_put_u64(e, map->inode_generation);
}

static void put_map(pd_scrubber *scrubber, const pd_record *record, pd_encoder *e) {
    pd_mmap map;
    PD_IGNORE(pd_move_map(&scrubber->mover, record, &map));
    pd_put_u32(e, (uint32_t)map.pid);
    pd_put_u32(e, (uint32_t)map.tid);
    pd_put_u64(e, map.start);
    pd_put_u64(e, map.length);
    pd_put_u64(e, map.pgoff);
    if (record->type == PD_RECORD_MMAP2) {
        put_file_identity(record, e);
        pd_put_u32(e, map.prot);
        pd_put_u32(e, map.flags);
    }
    pd_put_string(e, pd_scrub_path(&scrubber->paths, map.filename));
}

bool pd_scrub_body(pd_scrubber *scrubber, const pd_record *record, pd_encoder *e) {
    pd_cursor body = pd_body_of(scrubber->meta, record);
    switch (record->type) {
    case PD_RECORD_MMAP:
    case PD_RECORD_MMAP2: put_map(scrubber, record, e); return true;
    case PD_RECORD_KSYMBOL:
        pd_put_u64(e, moved_ksymbol(scrubber, record));
        pd_put_u32(e, record->as.ksymbol.length);
        pd_put_uint(e, record->as.ksymbol.kind, 2);
        pd_put_uint(e, record->as.ksymbol.flags, 2);
        pd_put_string(e, record->as.ksymbol.name);
        return true;
    case PD_RECORD_CGROUP:
        pd_put_u64(e, pd_u64(&body));
        pd_put_string(e, pd_scrub_cgroup(&scrubber->paths, pd_take_string(&body)));
        return true;
    default: return false;
    }
}

static uint64_t scrub_address(pd_scrubber *scrubber, unsigned mode, int32_t pid, uint64_t address) {
    uint64_t moved = address ? pd_moved_address(&scrubber->mover, mode, pid, address) : 0;
    if (moved || !address) return moved;
    scrubber->has_dropped_addresses = true;
    return mode == PD_CPUMODE_KERNEL ? DROPPED_KERNEL_ADDRESS : DROPPED_USER_ADDRESS;
}

/* The ends of a branch are recorded without their modes. */
static uint64_t scrub_branch_end(pd_scrubber *scrubber, int32_t pid, uint64_t address) {
    bool is_kernel =
        !pd_moved_address(&scrubber->mover, PD_CPUMODE_USER, pid, address) &&
        (address >> 63 || pd_moved_address(&scrubber->mover, PD_CPUMODE_KERNEL, pid, address));
    return scrub_address(scrubber, is_kernel ? PD_CPUMODE_KERNEL : PD_CPUMODE_USER, pid, address);
}

/* Moves the callchain that `e` holds from `offset` to its end. */
static void move_chain(pd_scrubber *scrubber, unsigned mode, int32_t pid, pd_encoder *e,
                       size_t offset) {
    pd_cursor c = pd_after(pd_cursor_over(pd_buffer_bytes(&e->buffer), e->big_endian), offset);
    for (; c.left; offset += 8) {
        uint64_t word = pd_u64(&c);
        if (word >= PD_CONTEXT_FIRST)
            mode = pd_mode_after(word);
        else
            pd_patch_uint(e, offset, scrub_address(scrubber, mode, pid, word), 8);
    }
}

static bool has_address(pd_words chain) {
    for (pd_cursor c = pd_cursor_over_words(chain); c.left;)
        if (pd_u64(&c) < PD_CONTEXT_FIRST) return true;
    return false;
}

void pd_scrub_callchain(pd_scrubber *scrubber, const pd_record *record, pd_encoder *e,
                        size_t offset) {
    unsigned mode = record->misc & PD_MISC_CPUMODE;
    pd_cursor unwound = pd_unwound_chain_of(&scrubber->stacks, record);
    /* A callchain that is not empty starts with the sampled address. */
    if (unwound.left && mode == PD_CPUMODE_KERNEL && !has_address(record->sample.callchain)) {
        pd_put_u64(e, PD_CONTEXT_KERNEL);
        pd_put_u64(e, record->sample.ip);
    }
    while (unwound.left) pd_put_u64(e, pd_u64(&unwound));
    pd_patch_uint(e, offset, (e->buffer.count - offset) / 8 - 1, 8);
    move_chain(scrubber, mode, record->sample_id.pid, e, offset + 8);
}

static pd_encoder *start(const pd_scrubber *scrubber, pd_encoder *e) {
    PD_CLEAR(&e->buffer);
    e->big_endian = scrubber->meta->recording.big_endian;
    return e;
}

static pd_words words_in(const pd_encoder *e) {
    return (pd_words){e->buffer.items, e->buffer.count / 8, e->big_endian};
}

static void put_off_cpu(pd_scrubber *scrubber, const pd_record *record, pd_encoder *e) {
    pd_off_cpu sleep = pd_unpack_off_cpu(record, e->big_endian);
    pd_put_u32(e, (uint32_t)sleep.pid);
    pd_put_u32(e, (uint32_t)sleep.tid);
    pd_put_u64(e, sleep.nanoseconds);
    pd_put_u64(e, sleep.callchain.count);
    size_t offset = e->buffer.count;
    pd_put_words(e, sleep.callchain);
    move_chain(scrubber, PD_CPUMODE_USER, sleep.pid, e, offset);
    pd_cursor raw = pd_cursor_over(record->sample.raw, e->big_endian);
    pd_skip(&raw, e->buffer.count);
    pd_put_u64(e, pd_u64(&raw)); /* the cgroup's id */
}

static pd_bytes scrub_raw(pd_scrubber *scrubber, const pd_record *record) {
    pd_encoder *e = start(scrubber, &scrubber->raw);
    const pd_attr *attr = &record->event->attr;
    if (!record->sample.raw.size) return record->sample.raw;
    const pd_tracepoint *tracepoint = pd_find_tracepoint(scrubber->meta, attr);
    if (tracepoint) {
        pd_scrub_tracepoint(&scrubber->tracepoints, tracepoint, record->sample.raw, e);
    } else if (pd_has_raw_off_cpu(record)) {
        put_off_cpu(scrubber, record, e);
    } else {
        /* perf reads a tracepoint's id from the first field. */
        if (attr->type == PD_TYPE_TRACEPOINT) pd_put_uint(e, attr->config & UINT16_MAX, 2);
        scrubber->has_dropped_raw = true;
    }
    return pd_buffer_bytes(&e->buffer);
}

static pd_words scrub_branches(pd_scrubber *scrubber, const pd_record *record) {
    pd_encoder *e = start(scrubber, &scrubber->branches);
    for (pd_cursor c = pd_cursor_over_words(record->sample.branches.entries); c.left;) {
        pd_put_u64(e, scrub_branch_end(scrubber, record->sample_id.pid, pd_u64(&c)));
        pd_put_u64(e, scrub_branch_end(scrubber, record->sample_id.pid, pd_u64(&c)));
        pd_put_u64(e, pd_u64(&c)); /* the flags */
    }
    return words_in(e);
}

/* An authentication code takes the bits above the address. */
static pd_registers scrub_link_register(pd_scrubber *scrubber, const pd_record *record) {
    const uint64_t address_bits = (UINT64_C(1) << 48) - 1;
    pd_encoder *e = start(scrubber, &scrubber->registers);
    uint64_t link;
    if (!pd_keeps_link_register(scrubber, &record->event->attr) ||
        !pd_register_at(&record->sample.user_registers, PD_LINK_REGISTER, &link))
        return (pd_registers){0};
    pd_put_u64(
        e, scrub_address(scrubber, PD_CPUMODE_USER, record->sample_id.pid, link & address_bits));
    return (pd_registers){record->sample.user_registers.abi, .values = words_in(e)};
}

pd_sample pd_scrub_sample(pd_scrubber *scrubber, const pd_record *record) {
    pd_sample sample = record->sample;
    sample.ip =
        scrub_address(scrubber, record->misc & PD_MISC_CPUMODE, record->sample_id.pid, sample.ip);
    sample.raw = scrub_raw(scrubber, record);
    sample.branches.entries = scrub_branches(scrubber, record);
    sample.user_registers = scrub_link_register(scrubber, record);
    return sample;
}
