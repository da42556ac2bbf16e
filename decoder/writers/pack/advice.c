/* Tells the sender what the bundle lacks, while the files and the machine are still at hand. */
#include "profile/stack_faults.h"
#include "queries/missing_symbols.h"
#include "writers/pack/pack.h"

/* `option` would give the file, if it is elsewhere. NULL if no option helps. */
struct remedy {
    const char *text, *option;
};

static struct remedy remedy_for(const pd_module *module, pd_gap_reason reason,
                                const pd_option_names *names) {
    bool is_other_build = reason == PD_GAP_ANOTHER_BUILD;
    if (module->kernel)
        return (struct remedy){is_other_build
                                   ? "another kernel is running; pack where it was recorded"
                                   : "pack as root, where it was recorded and before the next boot",
                               names->kallsyms};
    if (module->image.kind == PD_IMAGE_VDSO && reason != PD_GAP_STRIPPED &&
        reason != PD_GAP_INCOMPLETE)
        return (struct remedy){"pack under the kernel that recorded it", NULL};
    if (pd_image_may_hold_jit(&module->image) && reason != PD_GAP_MISSING)
        return (struct remedy){"the JIT's map lacks this code; pack after the process has ended",
                               NULL};
    if (pd_image_may_hold_jit(&module->image))
        return (struct remedy){"record again with a JIT that writes a map, as `node "
                               "--perf-basic-prof` and `python -X perf` do",
                               names->symbols};
    if (reason == PD_GAP_DAMAGED)
        return (struct remedy){"the file is damaged; install it again", names->symbols};
    if (is_other_build)
        return (struct remedy){"the file has been rebuilt since; record again", names->symbols};
    if (reason == PD_GAP_MISSING || module->findings.has_only_debug_file)
        return (struct remedy){"the file is gone, unreadable or in a container; pack where it can "
                               "be read",
                               names->symbols};
    return (struct remedy){"it is stripped; install its debug package, and pack again",
                           names->symbols};
}

static void report_gap(const pd_profile *profile, const pd_symbol_gap *gap) {
    const pd_module *module = &PD_AT(&profile->modules, gap->module);
    bool needs_file = pd_gap_needs_file(gap);
    struct remedy remedy = needs_file ? remedy_for(module, gap->reason, &profile->cx->option_names)
                                      : (struct remedy){gap->ask_for, NULL};
    const char *option = remedy.option ? remedy.option : "";
    pd_report_each(profile->cx, PD_CODE_MISSING_SYMBOLS, pd_at(0), 0,
                   "%.*s lacks names in %.1f%% of the %s: %s%s%s%s", PD_TEXT(module->image.path),
                   pd_share(gap->samples ? gap->samples : gap->caller_samples, profile->samples),
                   gap->samples ? "samples" : "stacks", needs_file ? "" : "send ", remedy.text,
                   PD_OPTION(", or give a copy with ", option));
}

static void advise_on_unwinding(const pd_profile_builder *builder) {
    const uint64_t *ends = builder->unwind_ends;
    uint64_t all = 0;
    for (size_t end = 0; end < PD_UNWIND_END_COUNT; end++) all += ends[end];
    const struct {
        uint64_t count;
        const char *fault, *call_graph;
    } faults[] = {
        {ends[PD_UNWIND_STACK_CUT], "are deeper than the bytes that were recorded", "dwarf,65528"},
        {ends[PD_UNWIND_NO_RULE] + ends[PD_UNWIND_UNSUPPORTED], "cannot be unwound", "fp"}};
    /* A few end early in any program, as it starts. */
    for (size_t i = 0; i < PD_COUNT_OF(faults); i++)
        if (faults[i].count > all / 10)
            pd_report(builder->profile.cx, PD_CODE_BROKEN_STACKS, pd_at(0),
                      "%.1f%% of the stacks %s; record again with `perf record --call-graph %s`",
                      pd_share(faults[i].count, all), faults[i].fault, faults[i].call_graph);
}

void pd_advise_sender(const pd_profile_builder *builder) {
    const pd_profile *profile = &builder->profile;
    pd_symbol_gaps gaps = pd_find_symbol_gaps(profile);
    for (size_t i = 0; i < gaps.count; i++) report_gap(profile, &PD_AT(&gaps, i));
    if (PD_AT(&profile->recordings, 0).lacks_stacks)
        pd_report(profile->cx, PD_CODE_NO_STACKS, pd_at(0),
                  "the recording has no stacks; " PD_STACKS_ADVICE);
    advise_on_unwinding(builder);
}
