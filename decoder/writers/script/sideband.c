#include "writers/script/sideband.h"

#include <inttypes.h>

/* Linux's values, which are the same on every architecture. */
enum { READABLE = 1, WRITABLE = 2, EXECUTABLE = 4, SHARED = 1 };

pd_sample_id pd_thread_of_sideband(const pd_record *record) {
    const pd_task *task = &record->as.task;
    switch (record->type) {
    case PD_RECORD_COMM:
        return (pd_sample_id){.pid = record->as.comm.pid, .tid = record->as.comm.tid, .cpu = -1};
    case PD_RECORD_FORK:
    case PD_RECORD_EXIT:
        return (pd_sample_id){.pid = task->pid, .tid = task->tid, .cpu = -1, .time = task->time};
    default:
        return (pd_sample_id){.pid = record->as.mmap.pid, .tid = record->as.mmap.tid, .cpu = -1};
    }
}

static void put_file_identity(pd_out *out, const pd_record *record) {
    const pd_mmap *map = &record->as.mmap;
    if (record->misc & PD_MISC_MMAP_BUILD_ID) {
        pd_out_string(out, " <");
        pd_out_hex_bytes(out, pd_bytes_at(map->build_id.bytes, map->build_id.size));
        pd_out_char(out, '>');
    } else {
        pd_out_format(out, " %02" PRIx32 ":%02" PRIx32 " %" PRIu64 " %" PRIu64, map->major,
                      map->minor, map->inode, map->inode_generation);
    }
}

static void put_map(pd_out *out, const pd_record *record) {
    const pd_mmap *map = &record->as.mmap;
    pd_out_format(out, " %" PRId32 "/%" PRId32 ": [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64,
                  map->pid, map->tid, map->start, map->length, map->pgoff);
    if (record->type == PD_RECORD_MMAP) {
        pd_out_string(out, record->misc & PD_MISC_MMAP_DATA ? "]: r " : "]: x ");
    } else {
        put_file_identity(out, record);
        pd_out_format(out, "]: %c%c%c%c ", map->prot & READABLE ? 'r' : '-',
                      map->prot & WRITABLE ? 'w' : '-', map->prot & EXECUTABLE ? 'x' : '-',
                      map->flags & SHARED ? 's' : 'p');
    }
    pd_out_text(out, map->filename);
}

static void put_comm(pd_out *out, const pd_record *record) {
    pd_out_string(out, record->misc & PD_MISC_COMM_EXEC ? " exec: " : ": ");
    pd_out_text(out, record->as.comm.name);
    pd_out_format(out, ":%" PRId32 "/%" PRId32, record->as.comm.pid, record->as.comm.tid);
}

static void put_task(pd_out *out, const pd_task *task) {
    pd_out_format(out, "(%" PRId32 ":%" PRId32 "):(%" PRId32 ":%" PRId32 ")", task->pid, task->tid,
                  task->ppid, task->ptid);
}

void pd_put_sideband(pd_out *out, const pd_record *record) {
    pd_out_format(out, "PERF_RECORD_%s", pd_record_name(record->type));
    switch (record->type) {
    case PD_RECORD_COMM: put_comm(out, record); break;
    case PD_RECORD_FORK:
    case PD_RECORD_EXIT: put_task(out, &record->as.task); break;
    default: put_map(out, record); break;
    }
    pd_out_char(out, '\n');
}
