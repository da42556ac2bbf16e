#include "profile/stack_faults.h"

#include "common/digits.h"
#include "records/off_cpu.h"
#include "symbols/unwind/unwind.h"

enum { DEFAULT_MAX_STACK = 127, ATTR_EXCLUDE_CALLCHAIN_USER = 1 << 22 };

/* A stack's locations, innermost first. */
struct frames {
    const pd_profile *profile;
    uint32_t leaf;
    pd_location_list callers;
};

static struct frames frames_of(const pd_profile *profile, const pd_row *row) {
    return (struct frames){profile, row->stack.leaf, pd_callers(profile, row->stack.callers)};
}

static uint32_t location_at(const struct frames *frames, size_t depth) {
    return depth ? PD_AT(&frames->callers, depth - 1) : frames->leaf;
}

static uint32_t module_at(const struct frames *frames, size_t depth) {
    return PD_AT(&frames->profile->locations, location_at(frames, depth)).module;
}

static bool is_code(const struct frames *frames, size_t depth) {
    return PD_AT(&frames->profile->modules, module_at(frames, depth)).image.kind != PD_IMAGE_DATA;
}

static bool is_user_code(const struct frames *frames, size_t depth) {
    return is_code(frames, depth) &&
           !PD_AT(&frames->profile->modules, module_at(frames, depth)).kernel;
}

/* The code that calls main, or a thread's first function, is in the C library, and often has no
 * frame pointer. Where that code has no name, any code in the library has to pass for it. */
static bool may_start_thread(const struct frames *frames, size_t depth) {
    const pd_profile *profile = frames->profile;
    pd_line_list lines = pd_lines_of(profile, location_at(frames, depth));
    const pd_function *function = pd_function_of(profile, PD_LAST(&lines));
    pd_bytes name = function->name, module = PD_AT(&profile->modules, function->module).short_name;
    if (function->named)
        return pd_starts_with(name, "__libc_start") || pd_ends_with(name, "_start_main") ||
               pd_ends_with(name, "_start") || pd_bytes_are(name, "start_thread");
    return pd_starts_with(module, "libc.") || pd_starts_with(module, "libc-") ||
           pd_starts_with(module, "libpthread") || pd_starts_with(module, "ld-");
}

/* Code without frame pointers keeps something else in that register. The kernel then either finds
 * no caller at all, or goes on with words that are not in any code. Returns the module in which
 * that happened, or PD_UNKNOWN_MODULE for a stack that looks whole. */
static uint32_t module_of_break(const struct frames *frames) {
    size_t last = frames->callers.count;
    while (last && !is_code(frames, last)) last--;
    if (!is_user_code(frames, last)) return PD_UNKNOWN_MODULE;
    bool has_no_caller = !last || !is_user_code(frames, last - 1);
    bool goes_astray = last < frames->callers.count && !may_start_thread(frames, last);
    return has_no_caller || goes_astray ? module_at(frames, last) : PD_UNKNOWN_MODULE;
}

/* The event's attr, if the kernel walked its stacks; else NULL. Other recorders than perf unwind
 * for themselves, and store the result as a callchain. */
static const pd_attr *attr_of_callchains(const pd_recording *recording, uint32_t event) {
    if (recording->writer != PD_WRITER_PERF) return NULL;
    const pd_attr *attr = &recording->events[event]->attr;
    bool is_walked = attr->sample_type & PD_SAMPLE_CALLCHAIN &&
                     !(attr->sample_type & PD_SAMPLE_STACK_USER) &&
                     !(attr->branch_sample_type & PD_BRANCH_CALL_STACK);
    return is_walked ? attr : NULL;
}

static bool recurs_at_its_end(const struct frames *frames) {
    for (size_t depth = 0; depth < frames->callers.count; depth++)
        if (location_at(frames, depth) == PD_LAST(&frames->callers)) return true;
    return false;
}

/* A stack may have one frame more than was walked, from the sampled address or the link register.
 */
static bool reaches_known_limit(const struct frames *frames, const pd_attr *attr,
                                size_t most_callers) {
    size_t limit = attr->sample_max_stack ? attr->sample_max_stack : DEFAULT_MAX_STACK;
    return most_callers <= limit && frames->callers.count + 1 >= limit;
}

/* perf records the limit only if the user gave one, and a sysctl may have changed the default. The
 * sign of that is that the deepest stacks end in mid-recursion. */
static bool suggests_other_limit(const struct frames *frames, size_t most_callers) {
    return frames->callers.count + 1 >= most_callers && most_callers >= 8 &&
           is_code(frames, frames->callers.count) && recurs_at_its_end(frames);
}

static bool is_common(uint64_t samples, uint64_t all) {
    return samples >= 10 && samples >= all / 10;
}

static const char *remedy_for(const pd_recording *recording, const pd_module *module) {
    if (pd_image_may_hold_jit(&module->image) || module->image.kind == PD_IMAGE_JITDUMP)
        return "have the JIT keep them, as `java -XX:+PreserveFramePointer` does";
    if (pd_architecture_of(recording) == PD_ARCHITECTURE_OTHER) return "build it with them";
    return "record with `perf record --call-graph dwarf`, or build with -fno-omit-frame-pointer";
}

static void report_broken(const pd_profile *profile, const pd_recording *recording,
                          const uint64_t *by_module, uint64_t all) {
    uint64_t broken = 0;
    size_t worst = PD_UNKNOWN_MODULE;
    for (size_t i = 0; i < profile->modules.count; i++) {
        broken += by_module[i];
        if (by_module[i] > by_module[worst]) worst = i;
    }
    /* A few break in any program, in the dynamic loader and in hand-written assembly. */
    if (!is_common(broken, all)) return;
    const pd_module *module = &PD_AT(&profile->modules, worst);
    pd_report(profile->cx, PD_CODE_BROKEN_STACKS, pd_at(0),
              "%.1f%% of the stacks break off, most in %.*s, which seems to have no frame "
              "pointers, so callers and totals cannot be believed; %s",
              pd_share(broken, all), PD_TEXT(module->short_name), remedy_for(recording, module));
}

static void report_cut(const pd_profile *profile, uint64_t cut, uint64_t all, size_t depth) {
    if (!cut || cut < all / 100) return;
    pd_report(profile->cx, PD_CODE_STACK_DEPTH_LIMIT, pd_at(0),
              "%.1f%% of the stacks were cut at a limit of about %zu frames, and lack "
              "their outermost callers; run `sysctl kernel.perf_event_max_stack=%zu`, and record "
              "again with `perf record -g`",
              pd_share(cut, all), depth, pd_clamp(pd_max(1024, 4 * depth), 8000));
}

/* Rows name their lists of callers in no order, and each list takes two cache misses to reach. */
static void prefetch_later_rows(const pd_profile *profile, size_t row) {
    enum { NEAR = 8, FAR = 16 };
    if (row + FAR >= profile->rows.count) return;
    pd_prefetch(
        &PD_AT(&profile->caller_lists.strings, PD_AT(&profile->rows, row + FAR).stack.callers));
    pd_location_list list = pd_callers(profile, PD_AT(&profile->rows, row + NEAR).stack.callers);
    pd_prefetch_ahead(list.items, (list.count - 1) * sizeof *list.items);
}

void pd_report_stack_faults(const pd_profile *profile, const pd_recording *recording) {
    uint64_t *broken = pd_allocate(profile->cx, profile->modules.count, sizeof *broken);
    if (!broken) return;
    size_t most_callers = 0;
    for (uint32_t list = 0; list < profile->caller_lists.strings.count; list++)
        most_callers = (size_t)pd_max(most_callers, pd_callers(profile, list).count);
    uint64_t all = 0, cut = 0, perhaps_cut = 0;
    for (size_t i = 0; i < profile->rows.count; i++) {
        prefetch_later_rows(profile, i);
        const pd_row *row = &PD_AT(&profile->rows, i);
        const pd_profile_event *event = &PD_AT(&profile->events, row->event);
        const pd_attr *attr = attr_of_callchains(recording, event->stack_event);
        /* Beside the recorded events, a produced one would only count their stacks again. */
        if (!attr || event->lacks_callers ||
            (event->is_produced && row->event != profile->shown_event))
            continue;
        struct frames frames = frames_of(profile, row);
        uint32_t module = attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER ? PD_UNKNOWN_MODULE
                                                                    : module_of_break(&frames);
        all += row->weight.samples;
        if (module != PD_UNKNOWN_MODULE)
            broken[module] += row->weight.samples;
        else if (reaches_known_limit(&frames, attr, most_callers))
            cut += row->weight.samples;
        else if (suggests_other_limit(&frames, most_callers))
            perhaps_cut += row->weight.samples;
    }
    /* A walk that meets a missing frame pointer can end in mid-recursion too. So a limit below the
     * default is believed only if stacks pile up at it. */
    if (most_callers >= DEFAULT_MAX_STACK || is_common(perhaps_cut, all)) cut += perhaps_cut;
    report_broken(profile, recording, broken, all);
    report_cut(profile, cut, all, most_callers + 1);
    pd_release(profile->cx, broken);
}

bool pd_lacks_stacks(const pd_profile *profile, const pd_recording *recording) {
    for (size_t i = 0; i < recording->event_count; i++)
        if (recording->events[i]->attr.sample_type & (PD_SAMPLE_CALLCHAIN | PD_SAMPLE_STACK_USER) ||
            pd_is_off_cpu_event(recording->events[i]))
            return false;
    return profile->rows.count && !pd_shown_event(profile)->lacks_callers &&
           profile->caller_lists.strings.count == 1;
}
