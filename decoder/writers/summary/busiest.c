#include "writers/summary/busiest.h"

#include <inttypes.h>

#include "writers/summary/overview.h"

enum { TEXT_ROWS = 5, JSON_ROWS = 1000 };

static bool start_ranking(pd_context *cx, pd_ranking *ranking, size_t count) {
    for (uint32_t number = 0; number < count; number++)
        if (!PD_APPEND(cx, ranking, (pd_rank){.number = number})) return false;
    return true;
}

static int by_weight(const void *a, const void *b, void *context) {
    const pd_profile *profile = context;
    return pd_order(pd_weigh(profile->job, ((const pd_rank *)b)->weight),
                    pd_weigh(profile->job, ((const pd_rank *)a)->weight));
}

static void end_ranking(pd_profile *profile, pd_ranking *ranking) {
    size_t kept = 0;
    for (size_t i = 0; i < ranking->count; i++)
        if (ranking->items[i].weight.samples) ranking->items[kept++] = ranking->items[i];
    ranking->count = kept;
    (void)PD_SORT(profile->cx, ranking, by_weight, profile);
}

static void rank(pd_busiest *busiest, const pd_totals *totals) {
    pd_profile *profile = busiest->profile;
    const pd_machine *machine = &profile->timeline.machine;
    if (!start_ranking(profile->cx, &busiest->threads, machine->named_threads.count) ||
        !start_ranking(profile->cx, &busiest->names, machine->names.strings.count) ||
        !start_ranking(profile->cx, &busiest->binaries, profile->frames.binaries.all.count))
        return;
    for (size_t i = 0; i < totals->rows.count; i++) {
        const pd_row *row = &totals->rows.items[i];
        if (row->event != totals->busiest_event) continue;
        pd_weight_add(&busiest->threads.items[row->thread].weight, row->weight);
        pd_weight_add(&busiest->binaries.items[row->stack.leaf].weight, row->weight);
    }
    end_ranking(profile, &busiest->threads);
    end_ranking(profile, &busiest->binaries);
    for (size_t i = 0; i < busiest->threads.count; i++) {
        const pd_rank *thread = &busiest->threads.items[i];
        const pd_named_thread *named_thread = &machine->named_threads.items[thread->number];
        pd_rank *name = &busiest->names.items[named_thread->name];
        pd_weight_add(&name->weight, thread->weight);
        name->threads++;
        name->tid = named_thread->tid;
    }
    end_ranking(profile, &busiest->names);
}

bool pd_busiest_find(pd_busiest *busiest, const pd_running_job *run, pd_reader *reader) {
    pd_profile_options options = {.depth = PD_DEPTH_ADDRESS, .grain = PD_GRAIN_BINARY};
    pd_profile *profile = pd_profile_open(run->cx, reader, run->job, &run->host->files, options);
    pd_totals totals;
    if (!profile || !pd_totals_collect(&totals, profile, PD_THREADS_APART)) return false;
    *busiest = (pd_busiest){profile, .missing = pd_binaries_missing(&profile->frames.binaries)};
    if (totals.busiest_event != PD_NONE) {
        busiest->event = &PD_AT(&totals.events, totals.busiest_event);
        busiest->whole = busiest->event->weight;
        rank(busiest, &totals);
    }
    return !run->cx->stopped;
}

static const pd_binary *binary_at(const pd_busiest *busiest, uint32_t number) {
    return &busiest->profile->frames.binaries.all.items[number];
}

static void put_heading(pd_out *out, const pd_busiest *busiest, const char *subject) {
    pd_out_format(out, "\nBusiest %s, by %s of ", subject, pd_weight_name(busiest->profile->job));
    pd_out_shortened(out, busiest->event->name);
    pd_out_char(out, '\n');
}

static void put_share(pd_out *out, const pd_busiest *busiest, const pd_rank *rank) {
    const pd_job *job = busiest->profile->job;
    pd_out_format(out, "%7.1f%%  ",
                  pd_share(pd_weigh(job, rank->weight), pd_weigh(job, busiest->whole)));
}

static void put_rest(pd_out *out, size_t count) {
    if (count > TEXT_ROWS)
        pd_out_format(out, "%10sand %s more\n", "", pd_group_digits(count - TEXT_ROWS).text);
}

static void put_names(pd_out *out, const pd_busiest *busiest) {
    put_heading(out, busiest, "threads");
    for (size_t i = 0; i < pd_min(busiest->names.count, TEXT_ROWS); i++) {
        const pd_rank *name = &busiest->names.items[i];
        put_share(out, busiest, name);
        pd_out_shortened(out, busiest->profile->timeline.machine.names.strings.items[name->number]);
        if (name->threads == 1)
            pd_out_format(out, "  (tid %" PRId32 ")\n", name->tid);
        else
            pd_out_format(out, "  (%s threads)\n", pd_group_digits(name->threads).text);
    }
    put_rest(out, busiest->names.count);
}

static void put_binaries(pd_out *out, const pd_busiest *busiest) {
    put_heading(out, busiest, "modules");
    for (size_t i = 0; i < pd_min(busiest->binaries.count, TEXT_ROWS); i++) {
        put_share(out, busiest, &busiest->binaries.items[i]);
        pd_out_shortened(out, binary_at(busiest, busiest->binaries.items[i].number)->image.path);
        pd_out_char(out, '\n');
    }
    put_rest(out, busiest->binaries.count);
}

static void put_advice(pd_out *out, const pd_busiest *busiest, size_t shown) {
    const pd_context *cx = busiest->profile->cx;
    pd_advice advice[TEXT_ROWS];
    for (size_t i = 0; i < shown; i++) {
        advice[i] = pd_advice_for(cx, binary_at(busiest, busiest->missing.items[i]));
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
        const pd_binary *binary = binary_at(busiest, busiest->missing.items[i]);
        pd_out_format(out, "%7.1f%%  ", pd_share(binary->samples, busiest->profile->samples));
        pd_out_shortened(out, binary->image.path);
        if (binary->image.build_id.size) pd_out_string(out, "  ");
        pd_out_hex_bytes(out, pd_build_id_bytes(binary));
        if (binary->module->state == PD_MODULE_MISMATCH)
            pd_out_string(out, "  (only another build was found)");
        pd_out_char(out, '\n');
    }
    put_rest(out, busiest->missing.count);
    put_advice(out, busiest, shown);
}

void pd_busiest_text(pd_out *out, const pd_busiest *busiest) {
    if (!busiest->event) return;
    put_names(out, busiest);
    put_binaries(out, busiest);
    if (busiest->missing.count) put_missing(out, busiest);
}

void pd_busiest_json(pd_json *json, const pd_busiest *busiest) {
    if (busiest->event) pd_json_text(json, "busiest_event", busiest->event->name);
    pd_json_unsigned(json, "thread_count", busiest->threads.count);
    pd_json_array(json, "threads");
    for (size_t i = 0; i < pd_min(busiest->threads.count, JSON_ROWS); i++) {
        pd_json_object(json, NULL);
        pd_json_thread(json, &busiest->profile->timeline.machine, busiest->threads.items[i].number);
        pd_json_weight(json, busiest->threads.items[i].weight);
        pd_json_end(json);
    }
    pd_json_end(json);
    pd_json_unsigned(json, "module_count", busiest->binaries.count);
    pd_json_array(json, "modules");
    for (size_t i = 0; i < pd_min(busiest->binaries.count, JSON_ROWS); i++) {
        const pd_binary *binary = binary_at(busiest, busiest->binaries.items[i].number);
        pd_json_object(json, NULL);
        pd_json_binary(json, binary);
        pd_json_weight(json, busiest->binaries.items[i].weight);
        if (binary->module)
            pd_json_string(json, "symbols", pd_module_state_name(binary->module->state));
        pd_json_end(json);
    }
    pd_json_end(json);
    pd_json_missing_symbols(json, busiest->profile, busiest->missing);
}
