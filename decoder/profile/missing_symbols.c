#include "profile/missing_symbols.h"

#include "common/digits.h"
#include "reader/reader.h"

struct counts {
    uint64_t nameless, nameless_callers, named_callers;
    size_t
        last_list; /* 1 + the last list that had a nameless caller here, so that it counts once */
};

typedef PD_VECTOR(struct counts) module_counts;

static void count_callers(const pd_profile *profile, module_counts *counts) {
    PD_VECTOR(uint64_t) samples = {0}; /* by list of callers */
    if (!profile->rows.count ||
        !PD_EXTEND(profile->cx, &samples, profile->caller_lists.strings.count))
        return;
    for (size_t i = 0; i < profile->rows.count; i++)
        PD_AT(&samples, PD_AT(&profile->rows, i).stack.callers) +=
            PD_AT(&profile->rows, i).weight.samples;
    for (uint32_t list = 0; list < samples.count; list++) {
        pd_location_list callers = pd_callers(profile, list);
        for (size_t i = 0; i < callers.count; i++) {
            uint32_t location = PD_AT(&callers, i);
            struct counts *module = &PD_AT(counts, PD_AT(&profile->locations, location).module);
            if (pd_is_named(profile, location)) {
                module->named_callers += PD_AT(&samples, list);
            } else if (module->last_list != (size_t)list + 1) {
                module->last_list = (size_t)list + 1;
                module->nameless_callers += PD_AT(&samples, list);
            }
        }
    }
    PD_VECTOR_RELEASE(profile->cx, &samples);
}

/* Code without frame pointers fills callchains with numbers that are no addresses. So nameless
 * callers alone show no lack of maps, and a few in a module no lack of symbols. */
static bool find_reason(const pd_profile *profile, const pd_module *module,
                        const struct counts *counts, pd_symbol_gap *gap) {
    if (gap->module == PD_UNKNOWN_MODULE) {
        gap->reason =
            pd_reader_tally(profile->reader)->lost_records ? PD_GAP_MAPS_LOST : PD_GAP_UNMAPPED;
        return gap->samples || gap->reason == PD_GAP_MAPS_LOST;
    }
    if (!module->symbols) return false;
    pd_module_state state = pd_module_symbols_search(profile->symbols, module->symbols);
    gap->reason = module->is_replaced                      ? PD_GAP_REPLACED
                  : state == PD_MODULE_MISSING             ? PD_GAP_MISSING
                  : state == PD_MODULE_MISMATCH            ? PD_GAP_ANOTHER_BUILD
                  : pd_module_is_stripped(module->symbols) ? PD_GAP_STRIPPED
                                                           : PD_GAP_INCOMPLETE;
    return gap->reason != PD_GAP_INCOMPLETE || gap->samples > module->samples / 100 ||
           gap->caller_samples > counts->named_callers / 100;
}

static int by_samples(const void *a, const void *b, void *context) {
    (void)context;
    const pd_symbol_gap *first = a, *second = b;
    if (first->samples || second->samples) return pd_order(second->samples, first->samples);
    return pd_order(second->caller_samples, first->caller_samples);
}

static pd_symbol_gaps find_gaps(const pd_profile *profile, bool with_callers) {
    pd_symbol_gaps gaps = {0};
    module_counts counts = {0};
    if (profile->cx->stopped || !PD_EXTEND(profile->cx, &counts, profile->modules.count))
        return gaps;
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const pd_location *location = &PD_AT(&profile->locations, i);
        if (location->samples && !pd_is_named(profile, i))
            PD_AT(&counts, location->module).nameless += location->samples;
    }
    if (with_callers) count_callers(profile, &counts);
    for (uint32_t i = 0; i < counts.count; i++) {
        const struct counts *found = &PD_AT(&counts, i);
        pd_symbol_gap gap = {i, .samples = found->nameless,
                             .caller_samples = found->nameless_callers};
        if ((gap.samples || gap.caller_samples) &&
            find_reason(profile, &PD_AT(&profile->modules, i), found, &gap))
            PD_IGNORE(PD_APPEND(profile->cx, &gaps, gap));
    }
    PD_VECTOR_RELEASE(profile->cx, &counts);
    PD_IGNORE(PD_SORT(profile->cx, &gaps, by_samples, NULL));
    return gaps;
}

pd_symbol_gaps pd_find_symbol_gaps(const pd_profile *profile) {
    return find_gaps(profile, true);
}

const char *pd_gap_reason_name(pd_gap_reason reason) {
    static const char names[PD_GAP_REASON_COUNT][16] = {
        "missing", "stripped", "another-build", "replaced", "incomplete", "maps-lost", "unmapped"};
    return names[reason];
}

void pd_report_missing_symbols(const pd_profile *profile) {
    pd_symbol_gaps gaps = find_gaps(profile, false);
    const pd_symbol_gap *worst = NULL;
    uint64_t samples = 0;
    for (size_t i = gaps.count; i--;) {
        if (PD_AT(&gaps, i).module == PD_UNKNOWN_MODULE) continue;
        worst = &PD_AT(&gaps, i);
        samples += worst->samples;
    }
    if (!worst || samples <= profile->samples / 100) return;

    pd_report(profile->cx, PD_CODE_MISSING_SYMBOLS, pd_at(0),
              "%.1f%% of the samples are in modules without symbols, most in %.*s%s; summary lists "
              "the files to ask for",
              pd_share(samples, profile->samples),
              PD_TEXT(PD_AT(&profile->modules, worst->module).image.path),
              worst->reason == PD_GAP_STRIPPED ? ", which is stripped" : "");
}
