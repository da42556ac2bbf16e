#include "timeline/passes.h"

void pd_passes_end_block(pd_context *cx, pd_passes *passes) {
    if (pd_is_first_pass(passes) && pd_reader_can_restart(passes->reader))
        PD_IGNORE(PD_APPEND(cx, &passes->oldest, passes->oldest_in_block));
    passes->oldest_in_block = UINT64_MAX;
}

uint64_t pd_passes_oldest_unread(const pd_passes *passes) {
    uint64_t block = passes->records_read / PD_RECORDS_PER_BLOCK;
    return block < passes->oldest.count ? PD_AT(&passes->oldest, block) : UINT64_MAX;
}

bool pd_passes_outran_first(const pd_passes *passes) {
    return passes->records_read >= passes->records_in_first_pass ||
           pd_reader_recording(passes->reader)->event_count >
               pd_reader_recording(passes->first_reader)->event_count;
}

static void end_first_pass(pd_context *cx, pd_passes *passes) {
    (void)pd_next(passes->reader); /* gives the verdict */
    passes->records_in_first_pass = passes->records_read;
    pd_passes_end_block(cx, passes);
    for (size_t i = passes->oldest.count; i > 1; i--)
        PD_AT(&passes->oldest, i - 2) =
            pd_min(PD_AT(&passes->oldest, i - 2), PD_AT(&passes->oldest, i - 1));
}

void pd_passes_end(pd_context *cx, pd_passes *passes, bool reached_end) {
    if (pd_is_first_pass(passes)) {
        end_first_pass(cx, passes);
        return;
    }
    if (pd_reader_status(passes->reader) == PD_LIMIT)
        pd_report(cx, PD_CODE_MEMORY_LIMIT, cx->reached,
                  "reading the input again, to sort it, needs more than the limits allow");
    else if (reached_end && passes->records_read < passes->records_in_first_pass &&
             !pd_reported(pd_reader_context(passes->reader), PD_CODE_READ_FAILED))
        pd_report(cx, PD_CODE_READ_FAILED, pd_at(0),
                  "the input had to be read again to be sorted, and had changed by then; some "
                  "samples are missing");
    pd_reader_close_again(cx, passes->reader, "to be sorted");
    passes->reader = NULL;
}

bool pd_passes_restart(pd_context *cx, pd_passes *passes) {
    passes->records_read = 0;
    passes->from = passes->oldest_postponed;
    passes->until = passes->oldest_postponed = UINT64_MAX;
    passes->is_partial = true;
    passes->reader = cx->stopped ? NULL : pd_reader_open_again(passes->first_reader);
    return passes->reader != NULL;
}
