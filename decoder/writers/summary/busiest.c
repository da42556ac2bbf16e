#include "writers/summary/busiest.h"

#include <inttypes.h>

#include "profile/missing_symbols.h"
#include "writers/format/profile_json.h"
#include "writers/format/text.h"

enum { TEXT_ROWS = 5, JSON_ROWS = 1000 };

bool pd_busiest_find(pd_busiest *busiest, const pd_profile *profile) {
    *busiest = (pd_busiest){profile, .missing = pd_modules_missing_symbols(profile)};
    return pd_rank_profile(profile, &busiest->rankings) && !profile->cx->stopped;
}

static const pd_module *module_at(const pd_busiest *busiest, uint32_t number) {
    return &PD_AT(&busiest->profile->modules, number);
}

static void put_heading(pd_out *out, const pd_busiest *busiest, const char *subject) {
    pd_out_format(out, "\nBusiest %s, by %s of ", subject, pd_weight_name(busiest->profile));
    pd_out_shortened(out, pd_shown_event(busiest->profile)->name);
    pd_out_char(out, '\n');
}

static void put_share(pd_out *out, const pd_busiest *busiest, const pd_rank *rank) {
    const pd_profile *profile = busiest->profile;
    pd_out_format(out, "%7.1f%%  ",
                  pd_share(pd_weigh(profile, rank->weight),
                           pd_weigh(profile, pd_shown_event(profile)->weight)));
}

static void put_rest(pd_out *out, size_t count) {
    if (count > TEXT_ROWS)
        pd_out_format(out, "%10sand %s more\n", "", pd_group_digits(count - TEXT_ROWS).text);
}

static void put_names(pd_out *out, const pd_busiest *busiest) {
    put_heading(out, busiest, "threads");
    for (size_t i = 0; i < pd_min(busiest->rankings.names.count, TEXT_ROWS); i++) {
        const pd_rank *name = &PD_AT(&busiest->rankings.names, i);
        put_share(out, busiest, name);
        pd_out_shortened(out, PD_AT(&busiest->profile->machine->names.strings, name->number));
        if (name->threads == 1)
            pd_out_format(out, "  (tid %" PRId32 ")\n", name->tid);
        else
            pd_out_format(out, "  (%s threads)\n", pd_group_digits(name->threads).text);
    }
    put_rest(out, busiest->rankings.names.count);
}

static void put_modules(pd_out *out, const pd_busiest *busiest) {
    put_heading(out, busiest, "modules");
    for (size_t i = 0; i < pd_min(busiest->rankings.modules.count, TEXT_ROWS); i++) {
        put_share(out, busiest, &PD_AT(&busiest->rankings.modules, i));
        pd_out_shortened(
            out, module_at(busiest, PD_AT(&busiest->rankings.modules, i).number)->image.path);
        pd_out_char(out, '\n');
    }
    put_rest(out, busiest->rankings.modules.count);
}

static void put_advice(pd_out *out, const pd_busiest *busiest, size_t shown) {
    const pd_context *cx = busiest->profile->cx;
    pd_advice advice[TEXT_ROWS];
    for (size_t i = 0; i < shown; i++) {
        advice[i] = pd_advice_for(cx, module_at(busiest, PD_AT(&busiest->missing, i)));
        size_t first = 0;
        while (strcmp(advice[first].text, advice[i].text) != 0) first++;
        if (first == i) pd_out_format(out, "  Ask the sender for %s.\n", advice[i].text);
    }
    if (cx->option_names.local[0])
        pd_out_format(out, "  If it was recorded on this machine, pass %s.\n",
                      cx->option_names.local);
}

static void put_missing(pd_out *out, const pd_busiest *busiest) {
    pd_out_string(out, "\nMissing symbols, by share of all samples\n");
    size_t shown = pd_clamp(busiest->missing.count, TEXT_ROWS);
    for (size_t i = 0; i < shown; i++) {
        const pd_module *module = module_at(busiest, PD_AT(&busiest->missing, i));
        pd_out_format(out, "%7.1f%%  ", pd_share(module->samples, busiest->profile->samples));
        pd_out_shortened(out, module->image.path);
        if (module->image.build_id.size) pd_out_string(out, "  ");
        pd_out_hex_bytes(out, pd_build_id_bytes(module));
        if (module->symbols->state == PD_MODULE_MISMATCH)
            pd_out_string(out, "  (only another build was found)");
        pd_out_char(out, '\n');
    }
    put_rest(out, busiest->missing.count);
    put_advice(out, busiest, shown);
}

void pd_busiest_text(pd_out *out, const pd_busiest *busiest) {
    if (!pd_shown_event(busiest->profile)) return;
    put_names(out, busiest);
    put_modules(out, busiest);
    if (busiest->missing.count) put_missing(out, busiest);
}

void pd_busiest_json(pd_json *json, const pd_busiest *busiest) {
    if (pd_shown_event(busiest->profile))
        pd_json_text(json, "busiest_event", pd_shown_event(busiest->profile)->name);
    pd_json_unsigned(json, "thread_count", busiest->rankings.threads.count);
    pd_json_array(json, "threads");
    for (size_t i = 0; i < pd_min(busiest->rankings.threads.count, JSON_ROWS); i++) {
        pd_json_object(json, NULL);
        pd_json_thread(json, busiest->profile->machine,
                       PD_AT(&busiest->rankings.threads, i).number);
        pd_json_weight(json, PD_AT(&busiest->rankings.threads, i).weight);
        pd_json_end(json);
    }
    pd_json_end(json);
    pd_json_unsigned(json, "module_count", busiest->rankings.modules.count);
    pd_json_array(json, "modules");
    for (size_t i = 0; i < pd_min(busiest->rankings.modules.count, JSON_ROWS); i++) {
        const pd_module *module = module_at(busiest, PD_AT(&busiest->rankings.modules, i).number);
        pd_json_object(json, NULL);
        pd_json_module(json, module);
        pd_json_weight(json, PD_AT(&busiest->rankings.modules, i).weight);
        if (module->symbols)
            pd_json_string(json, "symbols", pd_module_state_name(module->symbols->state));
        pd_json_end(json);
    }
    pd_json_end(json);
    pd_json_missing_symbols(json, busiest->profile, busiest->missing);
}
