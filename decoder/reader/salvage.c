#include "reader/salvage.h"

#include "container/identify.h"
#include "records/types.h"

enum {
    CONVINCING_RUN = 3,
    LONGEST_RUN = 8,          /* with records of unknown types, which are no evidence */
    FIRST_PRIVATE_TYPE = 256, /* perf's numbers are far below this */
    LARGEST_RECORD = UINT16_MAX,
    WALKED_PER_STEP = 128
};

pd_framing pd_frame_at(pd_scanner *scanner, const pd_framer *framer, size_t at, pd_frame *frame) {
    for (;;) {
        pd_framing framing = pd_parse_frame(framer, pd_after(scanner->window.unread, at), frame);
        if (framing != PD_FRAME_SHORT || !pd_window_need(&scanner->window, at + frame->size))
            return framing;
    }
}

bool pd_is_plausible_type(uint32_t type) {
    enum { SIMPLEPERF_BASE = PD_RECORD_SIMPLEPERF_KERNEL_SYMBOL - 1 };
    return type % SIMPLEPERF_BASE && type % SIMPLEPERF_BASE < FIRST_PRIVATE_TYPE &&
           type < 2 * SIMPLEPERF_BASE;
}

bool pd_is_followed(pd_scanner *scanner, const pd_frame *frame) {
    if (frame->aux_size) return true;
    pd_framer framer = scanner->framer;
    pd_pass_frame(&framer, frame);
    pd_frame next;
    pd_framing framing = pd_frame_at(scanner, &framer, frame->size, &next);
    if (framing == PD_FRAME_SHORT) return true;
    if (pd_is_text(pd_slice(scanner->window.unread, frame->size, PD_RECORD_HEADER_SIZE)))
        return true;
    bool aligned_unknown = next.type && next.size % 8 == 0 && !pd_record_type_of(frame->type);
    return framing == PD_FRAME_FOUND &&
           (pd_is_plausible_type(next.type) || (aligned_unknown && next.misc == frame->misc));
}

typedef struct run {
    size_t records;   /* that fit their layouts */
    size_t last, end; /* where its last record starts and ends */
    bool meets_end;   /* of the part, exactly or inside a record */
    bool breaks;
    uint64_t time;                 /* its first */
    size_t stack_start, stack_end; /* of its first sample with a user stack */
    uint64_t stack_time;
} run;

static bool is_evidence(const pd_scanner *scanner, const pd_frame *frame, pd_fit fit) {
    /* If the attrs are lost, a sample's layout is unknown, and its header has to be evidence
     * enough. */
    return pd_fits_well(fit) || (!scanner->meta->events.count && frame->type == PD_RECORD_SAMPLE);
}

/* Adds the next record to the run. If that is not possible, it sets `breaks`, and `meets_end` at
 * the end of the input. */
static void extend_run(pd_scanner *scanner, pd_framer *framer, run *found) {
    pd_frame frame;
    pd_framing framing = pd_frame_at(scanner, framer, found->end, &frame);
    scanner->search_steps++;
    bool plausible =
        framing == PD_FRAME_FOUND && frame.size <= LARGEST_RECORD &&
        (found->records ? pd_is_plausible_type(frame.type) : pd_record_type_of(frame.type) != NULL);
    found->meets_end = framing == PD_FRAME_SHORT ||
                       (plausible && !pd_window_need(&scanner->window, found->end + frame.size));
    found->breaks = !plausible || found->meets_end;
    if (found->breaks) return;

    /* The tool's records can hold lists that have to be walked item by item. */
    if (frame.type >= PD_RECORD_HEADER_ATTR) scanner->search_steps += frame.size / WALKED_PER_STEP;
    pd_record record;
    pd_cursor bytes = pd_slice(scanner->window.unread, found->end, frame.size);
    pd_fit fit = pd_decode(scanner->meta, &frame, bytes, &record);
    found->records += is_evidence(scanner, &frame, fit);
    found->breaks = fit == PD_MALFORMED || !found->records;
    if (found->breaks) return;

    pd_pass_frame(framer, &frame);
    found->last = found->end;
    found->end += frame.size;
    if (!found->time) found->time = record.sample_id.time;
    if (!found->stack_end && record.sample.user_stack_room) {
        found->stack_start = found->last;
        found->stack_end = found->end;
        /* A stale header may lie before other bytes, whose "time" would outdo every true one. */
        found->stack_time = pd_fits_well(fit) ? record.sample_id.time : found->time;
    }
    /* What follows an AUX payload is too far off to look at. */
    found->breaks = frame.aux_size > 0;
    found->meets_end = found->breaks && found->records > 1;
}

/* Follows records from `at` until there are enough of them and they have reached `reach`. */
static run follow_run(pd_scanner *scanner, size_t at, size_t enough, size_t reach) {
    run found = {.end = at};
    pd_framer framer = scanner->framer;
    framer.chain_left = 0;
    for (size_t seen = 0; !found.breaks; seen++) {
        if ((found.records >= enough || seen >= LONGEST_RUN) && found.end >= reach) break;
        extend_run(scanner, &framer, &found);
    }
    return found;
}

static bool is_convincing(run found, size_t enough) {
    return found.records >= enough || (found.records && found.meets_end);
}

/* A run has to start with a known type, which is a quick test that nearly all junk fails.
 *
 * Crafted bytes can pass it at every few places, and each such start is followed anew. So the
 * search has a budget, and spends a step on each record that it tries. It earns one for as many
 * bytes as the shortest record has, so searching never costs much more than reading does. Real
 * damage stays far below the spare steps. */
static inline bool is_worth_following(const pd_scanner *scanner, size_t at) {
    pd_cursor c = pd_after(scanner->window.unread, at);
    uint32_t type = pd_u32(&c);
    if (!c.failed && (!type || type > UINT16_MAX || !pd_record_type_of(type))) return false;
    uint64_t earned = (pd_window_offset(&scanner->window) + at) / PD_RECORD_HEADER_SIZE;
    return scanner->search_steps < PD_SPARE_SEARCH_STEPS + earned;
}

/* How far a search can skip a run that it has rejected. A run from one of its later records would
 * end where this one did, but the real records may start inside a stale run's stack dump. */
static size_t last_start_within(run rejected) {
    return rejected.stack_end ? rejected.stack_start : rejected.last;
}

/* The first run that starts in [from, to) and goes on to `to`; it has no records if there is none.
 * Sets `*at` to its start. */
static run find_run_reaching(pd_scanner *scanner, size_t from, size_t to, size_t *at) {
    for (*at = from; *at < to; ++*at) {
        if (!is_worth_following(scanner, *at)) continue;
        run found = follow_run(scanner, *at, CONVINCING_RUN, to);
        if (is_convincing(found, CONVINCING_RUN) && (found.end >= to || found.meets_end))
            return found;
        if (found.records) *at = last_start_within(found);
    }
    return (run){0};
}

bool pd_hides_records(pd_scanner *scanner, size_t from, size_t to) {
    size_t at;
    return find_run_reaching(scanner, from, to, &at).records > 0;
}

/* Looks for a run that starts inside the stack dump of `found`, and has a later time. Returns its
 * start, or 0. */
static size_t find_newer_conflict(pd_scanner *scanner, run found) {
    for (size_t from = found.stack_start + 1, at; from < found.stack_end;) {
        run conflict = find_run_reaching(scanner, from, found.stack_end, &at);
        if (conflict.time > found.stack_time) return at;
        from = (size_t)pd_max(at, last_start_within(conflict)) + 1;
    }
    return 0;
}

/* The kernel does not clear the unused part of a sample's stack dump, so stale records from earlier
 * laps of the ring buffer show through there. They form convincing runs of their own.
 *
 * A stale run gives itself away in one of two ways: it breaks where the next real record starts, or
 * real, newer records cross its own stack dumps. Two dumps are tried, since the damage may lie in
 * the first. Returns how many bytes are stale, or 0 if the run here is real. */
static size_t measure_stale(pd_scanner *scanner) {
    run found = {0};
    pd_framer framer = scanner->framer;
    size_t stale = 0;
    for (int stacks = 0; stacks < 2 && !stale; stacks++) {
        found.stack_end = 0;
        for (size_t limit = found.end + LARGEST_RECORD;
             !found.breaks && !found.stack_end && found.end < limit;)
            extend_run(scanner, &framer, &found);
        if (!found.stack_end)
            return !stacks && found.breaks && !found.meets_end ? found.last + 1 : 0;
        stale = find_newer_conflict(scanner, found);
    }
    return stale;
}

bool pd_is_at_header(pd_scanner *scanner, pd_header *header) {
    return pd_window_need(&scanner->window, PD_PIPE_HEADER_SIZE) &&
           pd_starts_with_header(pd_rest(&scanner->window.unread), header);
}

pd_gap pd_skip_damage(pd_scanner *scanner, uint64_t least) {
    pd_cursor *unread = &scanner->window.unread;
    scanner->framer.chain_left = 0;
    bool text = true, zeros = true;
    pd_gap gap = {0};
    pd_header header;
    for (uint8_t last = 0; pd_window_need(&scanner->window, 1); gap.size++) {
        if (gap.size && pd_may_start_magic(pd_peek(unread)) && pd_is_at_header(scanner, &header))
            break;
        /* A message from perf ends exactly where a record starts, so after a line of text one
         * record is enough. */
        size_t enough = text && last == '\n' ? 1 : CONVINCING_RUN;
        if (gap.size >= least && is_worth_following(scanner, 0) &&
            is_convincing(follow_run(scanner, 0, enough, 0), enough)) {
            size_t stale =
                scanner->meta->has_user_stacks && enough > 1 ? measure_stale(scanner) : 0;
            if (!stale) break;
            least = gap.size + stale;
        }
        last = pd_u8(unread);
        text &= pd_is_text_byte(last);
        zeros &= last == 0;
    }
    gap.content = zeros ? PD_GAP_OF_ZEROS : text ? PD_GAP_OF_TEXT : PD_GAP_OF_JUNK;
    gap.reaches_end = !unread->left;
    return gap;
}
