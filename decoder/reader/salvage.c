#include "reader/salvage.h"

#include "container/identify.h"
#include "records/types.h"

enum {
    CONVINCING_RUN = 3,
    LONGEST_RUN = 8,          /* with records of unknown types, which are no evidence */
    FIRST_PRIVATE_TYPE = 256, /* perf's numbers are far below this */
    LARGEST_RECORD = UINT16_MAX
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
    size_t records; /* that fit their layouts */
    size_t end;
    bool meets_end;   /* of the part, exactly or inside a record */
    size_t stack_end; /* of the first record, if that is a sample with a user stack */
    uint64_t time;    /* of the first record */
} run;

static bool is_evidence(const pd_scanner *scanner, const pd_frame *frame, pd_fit fit) {
    /* With the attrs lost, a sample has only its frame to show. */
    return fit <= PD_FITS_AS_USUAL ||
           (!scanner->meta->events.count && frame->type == PD_RECORD_SAMPLE);
}

/* Follows records from `at` until there are enough of them and they have reached `reach`. */
static run follow_run(pd_scanner *scanner, size_t at, size_t enough, size_t reach) {
    run found = {.end = at};
    pd_framer framer = scanner->framer;
    framer.chain_left = 0;
    for (size_t seen = 0; (found.records < enough && seen < LONGEST_RUN) || found.end < reach;
         seen++) {
        pd_frame frame;
        pd_framing framing = pd_frame_at(scanner, &framer, found.end, &frame);
        found.meets_end = framing == PD_FRAME_SHORT;
        if (framing != PD_FRAME_FOUND || !pd_is_plausible_type(frame.type)) break;
        if (!seen && !pd_record_type_of(frame.type)) break;
        if (frame.size > LARGEST_RECORD) break;
        found.meets_end = !pd_window_need(&scanner->window, found.end + frame.size);
        if (found.meets_end) break;

        pd_record record;
        pd_cursor bytes = pd_slice(scanner->window.unread, found.end, frame.size);
        pd_fit fit = pd_decode(scanner->meta, &frame, bytes, &record);
        bool evidence = is_evidence(scanner, &frame, fit);
        if (fit == PD_MALFORMED || (!seen && !evidence)) break;
        found.records += evidence;
        found.end += frame.size;
        if (!seen && record.sample.user_stack_room) found.stack_end = found.end;
        if (!seen) found.time = record.sample_id.time;
        /* What follows an AUX payload is too far off to look at. */
        found.meets_end = frame.aux_size && found.records > 1;
        if (frame.aux_size) break;
        pd_pass_frame(&framer, &frame);
    }
    return found;
}

static bool is_convincing(run found, size_t enough) {
    return found.records >= enough || (found.records && found.meets_end);
}

/* The first run that starts in [from, to) and goes on to `to`; it has no records if there is none.
 * Sets `*at` to its start. */
static run find_run_reaching(pd_scanner *scanner, size_t from, size_t to, size_t *at) {
    for (*at = from; *at < to;) {
        run found = follow_run(scanner, *at, CONVINCING_RUN, to);
        if (is_convincing(found, CONVINCING_RUN) && (found.end >= to || found.meets_end))
            return found;
        /* Any start within a long run would end where that did. */
        *at = found.records >= CONVINCING_RUN ? found.end : *at + 1;
    }
    return (run){0};
}

bool pd_hides_records(pd_scanner *scanner, size_t from, size_t to) {
    size_t at;
    return find_run_reaching(scanner, from, to, &at).records > 0;
}

/* The kernel does not clear the unused part of a sample's user stack, so records from the ring
 * buffer's last lap show through there, in runs of their own. The true records cross those, and
 * are newer. Returns the start of the newest. */
static size_t prefer_newer(pd_scanner *scanner, run found) {
    size_t best = 0, limit = found.stack_end;
    for (size_t from = 1, at; from < limit; from = at + 1) {
        run rival = find_run_reaching(scanner, from, limit, &at);
        if (rival.time <= found.time) continue;
        best = at;
        found = rival;
    }
    return best;
}

pd_gap pd_skip_damage(pd_scanner *scanner, uint64_t least) {
    pd_cursor *unread = &scanner->window.unread;
    scanner->framer.chain_left = 0;
    bool text = true, zeros = true, searched = false;
    pd_gap gap = {0};
    for (uint8_t last = 0; pd_window_need(&scanner->window, 1); gap.size++) {
        if (gap.size >= least) {
            /* A message of perf's ends where a record starts, so there one is proof enough. */
            size_t enough = text && last == '\n' ? 1 : CONVINCING_RUN;
            run found = follow_run(scanner, 0, enough, 0);
            if (is_convincing(found, enough)) {
                size_t newer = searched || enough == 1 ? 0 : prefer_newer(scanner, found);
                if (!newer) break;
                least = gap.size + newer;
                searched = true;
            }
        }
        last = pd_u8(unread);
        text &= pd_is_text_byte(last);
        zeros &= last == 0;
    }
    gap.content = zeros ? PD_GAP_OF_ZEROS : text ? PD_GAP_OF_TEXT : PD_GAP_OF_JUNK;
    gap.reaches_end = !unread->left;
    return gap;
}
