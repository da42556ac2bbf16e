/* An entry is what the timeline keeps of a record until its time comes. */
#ifndef PD_TIMELINE_ENTRY_H
#define PD_TIMELINE_ENTRY_H

#include "timeline/callchains.h"
#include "timeline/maps.h"
#include "timeline/payload.h"

typedef enum pd_entry_kind {
    PD_ENTRY_SAMPLE,
    PD_ENTRY_DEFERRED_SAMPLE, /* its callchain ends in a cookie instead of user frames */
    PD_ENTRY_LATE_SAMPLE,     /* one that the timeline has completed or produced, after its time */
    PD_ENTRY_USER_FRAMES,     /* the user frames for a cookie, which is in `address` */
    PD_ENTRY_MAP,
    PD_ENTRY_KSYMBOL_GONE,
    PD_ENTRY_COMM,
    PD_ENTRY_FORK,
    PD_ENTRY_RECORD, /* a whole one, to be shown among the samples */
    /* These are taken only for a producer. */
    PD_ENTRY_SWITCH_OUT,
    PD_ENTRY_SWITCH_IN,
    PD_ENTRY_EXIT,
    PD_ENTRY_LOST,    /* records are missing before this one */
    PD_ENTRY_ATTACHED /* perf was told to record this thread. It has no time and no pid */
} pd_entry_kind;

typedef struct pd_entry {
    uint64_t time;
    int32_t pid, tid;
    union {
        struct {
            uint64_t address; /* of the innermost frame */
            uint64_t period;
            pd_payload *payload;
            uint32_t callers; /* a chain, or PD_NONE */
            int32_t cpu;
        } sample;
        pd_map map;
        pd_payload *record;
        struct {
            uint32_t name;
            bool is_exec;
        } comm;
        struct {
            int32_t ppid, ptid;
            bool synthesized;
        } fork;
        struct {
            int32_t cpu;
            bool is_preempted;
        } context_switch;
    } as;
    uint32_t memory; /* the memory that it may keep alive, itself included */
    uint16_t event;
    uint8_t kind; /* a pd_entry_kind */
    uint8_t mode; /* a pd_cpumode */
} pd_entry;

_Static_assert(PD_MAX_EVENTS - 1 <= UINT16_MAX, "an event's index fits pd_entry.event");

/* These estimates allow for the spare capacity of vectors, and for the copy that compacts the
 * callchains. */
enum { PD_ENTRY_MEMORY = 2 * sizeof(pd_entry) };

static inline uint32_t pd_callchain_memory(pd_callchain_key key) {
    size_t overhead = sizeof(pd_callchain) + 4 * sizeof(pd_hash_slot);
    return key.words.size ? 3 * (uint32_t)(key.words.size + overhead) : 0;
}

typedef PD_VECTOR(pd_entry) pd_entries;

static inline bool pd_is_sample(const pd_entry *entry) {
    return entry->kind == PD_ENTRY_SAMPLE || entry->kind == PD_ENTRY_DEFERRED_SAMPLE ||
           entry->kind == PD_ENTRY_LATE_SAMPLE;
}

static inline bool pd_has_callchain(const pd_entry *entry) {
    return (pd_is_sample(entry) || entry->kind == PD_ENTRY_USER_FRAMES) &&
           entry->as.sample.callers != PD_NONE;
}

#endif
