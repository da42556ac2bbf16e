#include "writers/summary/busiest.h"

#include <inttypes.h>

#include "writers/format/profile_json.h"
#include "writers/format/text.h"

enum { TEXT_ROWS = 5, GAP_ROWS = 20, JSON_ROWS = PD_OR_TINY(1000, 8) };
enum { MOST_ADVICE = 20 }; /* more than there are kinds of it */

static const pd_module *module_at(const pd_busiest *busiest, uint64_t number) {
    return &PD_AT(&busiest->profile->modules, number);
}

static void put_heading(pd_out *out, const pd_busiest *busiest, const char *subject) {
    pd_out_format(out, "\nBusiest %s, by %.*s of ", subject,
                  PD_TEXT(pd_weight_name(busiest->profile)));
    pd_out_shortened(out, pd_shown_event(busiest->profile)->name);
    pd_out_char(out, '\n');
}

static void put_share(pd_out *out, const pd_busiest *busiest, const pd_group *group) {
    const pd_profile *profile = busiest->profile;
    pd_out_format(out, "%7.1f%%  ",
                  pd_share(pd_weigh(profile, group->self),
                           pd_weigh(profile, pd_shown_event(profile)->weight)));
}

static void put_rest(pd_out *out, size_t count) {
    if (count > TEXT_ROWS)
        pd_out_format(out, "%10sand %s more\n", "", pd_group_digits(count - TEXT_ROWS).text);
}

static void put_names(pd_out *out, const pd_busiest *busiest) {
    const pd_profile *profile = busiest->profile;
    put_heading(out, busiest, "threads");
    for (size_t i = 0; i < pd_min(busiest->names.count, TEXT_ROWS); i++) {
        const pd_group *name = &PD_AT(&busiest->names, i);
        size_t count = 0;
        for (size_t k = 0; k < busiest->threads.count; k++)
            count +=
                PD_AT(&profile->threads, PD_AT(&busiest->threads, k).thread).name == name->value;
        put_share(out, busiest, name);
        pd_out_shortened(out, pd_thread_name(profile, name->thread));
        if (count == 1)
            pd_out_format(out, "  (tid %" PRId32 ")\n", PD_AT(&profile->threads, name->thread).tid);
        else
            pd_out_format(out, "  (%s threads)\n", pd_group_digits(count).text);
    }
    put_rest(out, busiest->names.count);
}

static void put_modules(pd_out *out, const pd_busiest *busiest) {
    put_heading(out, busiest, "modules");
    for (size_t i = 0; i < pd_min(busiest->modules.count, TEXT_ROWS); i++) {
        put_share(out, busiest, &PD_AT(&busiest->modules, i));
        pd_out_shortened(out, module_at(busiest, PD_AT(&busiest->modules, i).value)->image.path);
        pd_out_char(out, '\n');
    }
    put_rest(out, busiest->modules.count);
}

static void put_advice(pd_out *out, const pd_busiest *busiest) {
    const pd_context *cx = busiest->profile->cx;
    const char *given[MOST_ADVICE];
    size_t count = 0;
    bool lacks_files = false, lacks_kernel = false;
    for (size_t i = 0; i < busiest->missing.count; i++) {
        const pd_symbol_gap *gap = &PD_AT(&busiest->missing, i);
        lacks_files |= pd_gap_needs_file(gap);
        lacks_kernel |= module_at(busiest, gap->module)->kernel;
    }
    if (lacks_files)
        pd_out_string(out, "  Have the sender run `perfdecode pack -o case.tar.gz`, which finds "
                           "their files. Or else:\n");
    for (size_t i = 0; i < busiest->missing.count && count < MOST_ADVICE; i++) {
        given[count] = PD_AT(&busiest->missing, i).ask_for;
        size_t first = 0;
        while (strcmp(given[first], given[count]) != 0) first++;
        if (first == count) pd_out_format(out, "  Ask the sender for %s.\n", given[count++]);
    }
    if (!lacks_files) return;
    if (cx->option_names.symbols[0])
        pd_out_format(out, "  Files that come apart from it go to %s%s%s.\n",
                      cx->option_names.symbols,
                      PD_OPTION(", and a kernel's to ", cx->option_names.kallsyms));
    else if (lacks_kernel && cx->option_names.kallsyms[0])
        pd_out_format(out, "  A copy of /proc/kallsyms goes to %s.\n", cx->option_names.kallsyms);
    if (cx->option_names.local[0])
        pd_out_format(out, "  If it was recorded on this machine, pass %s.\n",
                      cx->option_names.local);
}

static void put_gap(pd_out *out, const pd_busiest *busiest, const pd_symbol_gap *gap) {
    static const char *const remarks[PD_GAP_REASON_COUNT] = {
        [PD_GAP_STRIPPED] = "stripped",
        [PD_GAP_DAMAGED] = "the file that was found is damaged",
        [PD_GAP_ANOTHER_BUILD] = "only another build was found",
        [PD_GAP_REPLACED] = "replaced during the recording",
        [PD_GAP_INCOMPLETE] = "its symbols do not cover these addresses",
        [PD_GAP_MAPS_LOST] = "maps were lost",
        [PD_GAP_UNMAPPED] = "in no recorded map"};
    const pd_module *module = module_at(busiest, gap->module);
    pd_out_format(
        out, "%7.1f%%  ",
        pd_share(gap->samples ? gap->samples : gap->caller_samples, busiest->profile->samples));
    pd_out_shortened(out, module->image.path);
    if (module->image.build_id.size) pd_out_string(out, "  ");
    pd_out_hex_bytes(out, pd_build_id_bytes(module));
    if (remarks[gap->reason]) pd_out_format(out, "  (%s)", remarks[gap->reason]);
    pd_out_char(out, '\n');
}

static void put_gaps(pd_out *out, const pd_busiest *busiest, bool of_callers) {
    size_t count = 0;
    for (size_t i = 0; i < busiest->missing.count; i++) {
        const pd_symbol_gap *gap = &PD_AT(&busiest->missing, i);
        if (of_callers != (gap->samples == 0)) continue;
        if (!count)
            pd_out_string(out, of_callers
                                   ? "\nMissing symbols of callers alone, by share of all stacks\n"
                                   : "\nMissing symbols, by share of all samples\n");
        if (++count <= GAP_ROWS) put_gap(out, busiest, gap);
    }
    if (count > GAP_ROWS)
        pd_out_format(
            out, "%10sand %s more%s%s\n", "", pd_group_digits(count - GAP_ROWS).text,
            PD_OPTION(", which are listed under ", busiest->profile->cx->option_names.json));
}

void pd_busiest_text(pd_out *out, const pd_busiest *busiest, bool follows_longest) {
    const pd_profile_event *event = pd_shown_event(busiest->profile);
    if (!event) return;
    put_names(out, busiest);
    /* Every sample of a tracepoint is in the kernel, and only its callers can tell more. */
    bool is_of_tracepoints = follows_longest && !event->measures_cpu_time;
    if (!is_of_tracepoints) put_modules(out, busiest);
    if (is_of_tracepoints && PD_AT(&busiest->profile->recordings, 0).lacks_stacks) return;
    put_gaps(out, busiest, false);
    put_gaps(out, busiest, true);
    if (busiest->missing.count) put_advice(out, busiest);
}

void pd_busiest_json(pd_json *json, const pd_busiest *busiest) {
    if (pd_shown_event(busiest->profile))
        pd_json_text(json, "busiest_event", pd_shown_event(busiest->profile)->name);
    pd_json_unsigned(json, "thread_count", busiest->threads.count);
    pd_json_array(json, "threads");
    for (size_t i = 0; i < pd_min(busiest->threads.count, JSON_ROWS); i++) {
        pd_json_object(json, NULL);
        pd_json_thread(json, busiest->profile, PD_AT(&busiest->threads, i).thread);
        pd_json_weight(json, PD_AT(&busiest->threads, i).self);
        pd_json_end(json);
    }
    pd_json_end(json);
    pd_json_unsigned(json, "module_count", busiest->modules.count);
    pd_json_array(json, "modules");
    for (size_t i = 0; i < pd_min(busiest->modules.count, JSON_ROWS); i++) {
        const pd_module *module = module_at(busiest, PD_AT(&busiest->modules, i).value);
        pd_json_object(json, NULL);
        pd_json_module(json, module);
        pd_json_weight(json, PD_AT(&busiest->modules, i).self);
        if (module->findings.has_source)
            pd_json_string(json, "symbols", pd_symbols_state_of(module));
        pd_json_end(json);
    }
    pd_json_end(json);
    pd_json_missing_symbols(json, busiest->profile, busiest->missing);
}
