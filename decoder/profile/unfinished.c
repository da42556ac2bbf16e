#include "profile/unfinished.h"

#include <inttypes.h>

#include "common/digits.h"

/* One wait always fits the list, and the list fits a message. */
enum { SHOWN_FRAMES = 5, LONGEST_NAME = 44, LIST_SIZE = 340 };

static bool goes_before(const struct pd_unfinished_wait *a, const struct pd_unfinished_wait *b) {
    return a->has_stack == b->has_stack ? a->length > b->length : a->has_stack;
}

void pd_note_if_unfinished(pd_unfinished *unfinished, const pd_timed_sample *sample,
                           pd_stack stack) {
    const pd_entry *entry = &sample->entry;
    if (!pd_bytes_are(pd_attached_text(entry->as.sample.payload, PD_KEY_ended), "no")) return;
    struct pd_unfinished_wait wait = {entry->as.sample.period, sample->named_thread,
                                      entry->as.sample.address != 0, stack};
    size_t place = pd_clamp(unfinished->count++, PD_LISTED_WAITS);
    for (; place && goes_before(&wait, &unfinished->listed[place - 1]); place--)
        unfinished->listed[place] = unfinished->listed[place - 1];
    unfinished->listed[place] = wait;
}

static void write_name(pd_byte_writer *w, pd_bytes name) {
    pd_write_bytes(w, pd_bytes_at(name.data, pd_clamp(name.size, LONGEST_NAME)));
}

/* Such as "db (tid 7) for 2.10 s in read < fetch < main". Every wait ends in the kernel's
 * scheduler, so the kernel's frames tell little, and are left out. */
static void write_wait(pd_byte_writer *w, const pd_profile *profile,
                       const struct pd_unfinished_wait *wait) {
    write_name(w, pd_thread_name(profile, wait->thread));
    pd_write_format(w, " (tid %" PRId32 ") for %s", PD_AT(&profile->threads, wait->thread).tid,
                    pd_format_duration(wait->length).text);
    pd_location_list callers = pd_callers(profile, wait->stack.callers);
    const pd_function *inner = NULL;
    for (size_t depth = 0, shown = 0; depth <= callers.count && shown < SHOWN_FRAMES; depth++) {
        pd_line_list lines =
            pd_lines_of(profile, depth ? PD_AT(&callers, depth - 1) : wait->stack.leaf);
        const pd_function *function = pd_function_of(profile, PD_LAST(&lines));
        if (function == inner || function->module == PD_UNKNOWN_MODULE ||
            PD_AT(&profile->modules, function->module).kernel)
            continue;
        pd_write_string(w, shown++ ? " < " : " in ");
        write_name(w, function->name);
        inner = function;
    }
}

void pd_report_unfinished(const pd_unfinished *unfinished, const pd_profile *profile) {
    if (!unfinished->count || profile->cx->stopped) return;
    char list[LIST_SIZE + 1] = ""; /* formatted text needs room for a NUL after it */
    pd_byte_writer w = pd_byte_writer_over(list, sizeof list);
    int size = 0; /* of the waits that fit whole */
    for (size_t i = 0; i < pd_clamp(unfinished->count, PD_LISTED_WAITS); i++) {
        pd_write_string(&w, i ? "; " : "");
        write_wait(&w, profile, &unfinished->listed[i]);
        if (!w.failed && w.used <= LIST_SIZE) size = (int)w.used;
    }
    pd_report(
        profile->cx, PD_CODE_UNFINISHED_WAITS, pd_at(0),
        "%s wait%s had not ended at the last record, and may have lasted much longer (the key "
        "`ended` tells them apart): %.*s",
        pd_group_digits(unfinished->count).text, unfinished->count == 1 ? "" : "s", size, list);
}
