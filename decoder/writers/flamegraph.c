/* The data behind the flame graph page. docs/flamegraph.md describes it. */
#include "writers/format/profile_json.h"
#include "writers/summary/verdict.h"

enum { FRAME_KERNEL = 1, FRAME_UNNAMED = 2 };
enum { NUMBERS_BESIDE_CALLERS = 7, USUAL_LINE = 4096 };

static void put_events(pd_json *json, const pd_profile *profile, const pd_totals *totals) {
    pd_json_array(json, "events");
    for (uint32_t i = 0; i < totals->events.count; i++) {
        pd_json_object(json, NULL);
        pd_json_text(json, "name", PD_AT(&totals->events, i).name);
        pd_json_end(json);
    }
    pd_json_end(json);
    pd_json_unsigned(json, "event", totals->busiest_event == PD_NONE ? 0 : totals->busiest_event);
    pd_json_string(json, "weight", pd_weight_name(profile->job));
}

static void put_threads(pd_json *json, const pd_machine *machine) {
    pd_json_array(json, "threads");
    for (uint32_t i = 0; i < machine->named_threads.count; i++) {
        pd_json_object(json, NULL);
        pd_json_thread(json, machine, i);
        pd_json_end(json);
    }
    pd_json_end(json);
}

/* The page has no entry for PD_UNKNOWN_BINARY, so the others move down by one. */
static void put_frames(pd_json *json, const pd_frames *frames) {
    pd_json_array(json, "modules");
    for (size_t i = 1; i < frames->binaries.all.count; i++)
        pd_json_text(json, NULL, frames->binaries.all.items[i].image.path);
    pd_json_end(json);
    pd_json_array(json, "frames");
    for (uint32_t i = 0; i < frames->functions.count; i++) {
        const pd_function *function = &frames->functions.items[i];
        pd_json_array(json, NULL);
        pd_json_text(json, NULL, function->name);
        pd_json_signed(json, NULL, (int64_t)function->binary - 1);
        pd_json_signed(json, NULL,
                       (pd_binary_of_function(frames, i)->kernel ? FRAME_KERNEL : 0) |
                           (function->named ? 0 : FRAME_UNNAMED));
        pd_json_end(json);
    }
    pd_json_end(json);
}

static void put_head(pd_out *out, pd_profile *profile, const pd_totals *totals) {
    pd_index_list missing = pd_binaries_missing(&profile->frames.binaries);
    pd_json json = {.out = out};
    pd_json_object(&json, NULL);
    pd_json_unsigned(&json, "schema", 1);
    pd_json_text(&json, "command", pd_reader_recording(profile->reader)->command_line);
    pd_json_string(&json, "status", pd_status_name(profile->cx->status));
    pd_problems_json(&json, profile->cx);
    put_events(&json, profile, totals);
    put_threads(&json, &profile->timeline.machine);
    put_frames(&json, &profile->frames);
    pd_json_missing_symbols(&json, profile, missing);
    pd_json_end_line(&json);
}

static size_t count_shared(pd_frame_list a, pd_frame_list b) {
    size_t shared = 0;
    while (shared < a.count && shared < b.count &&
           a.frames[a.count - 1 - shared] == b.frames[b.count - 1 - shared])
        shared++;
    return shared;
}

static void put_stacks(pd_out *out, const pd_profile *profile, const pd_totals *totals) {
    pd_buffer buffer = {0};
    pd_frame_list before = {0};
    if (!PD_RESERVE(profile->cx, &buffer, (size_t)USUAL_LINE)) return;
    for (size_t i = 0; i < totals->rows.count; i++) {
        const pd_row *row = &totals->rows.items[i];
        pd_frame_list callers = pd_callers(profile, row->stack.callers);
        size_t most = (callers.count + NUMBERS_BESIDE_CALLERS) * PD_MAX_VARINT;
        if (!PD_RESERVE(profile->cx, &buffer, most)) return;
        size_t shared = count_shared(before, callers), fresh = callers.count - shared;
        uint8_t *at = pd_put_varint(buffer.items, row->event);
        at = pd_put_varint(at, row->thread);
        at = pd_put_varint(at, shared);
        at = pd_put_varint(at, fresh + 1);
        while (fresh) at = pd_put_varint(at, callers.frames[--fresh]);
        at = pd_put_varint(at, row->stack.leaf);
        at = pd_put_varint(at, row->weight.samples);
        at = pd_put_varint(at, row->weight.period);
        pd_out_bytes(out, pd_bytes_at(buffer.items, (size_t)(at - buffer.items)));
        before = callers;
    }
}

void pd_run_flamegraph(const pd_running_job *run) {
    pd_profile *profile =
        pd_open_profile(run, (pd_profile_options){.depth = PD_DEPTH_CHAIN, PD_GRAIN_FUNCTION});
    pd_totals totals;
    if (!profile || !pd_totals_collect(&totals, profile, PD_THREADS_APART) ||
        !pd_totals_group_by_callers(&totals, profile))
        return;
    put_head(run->out, profile, &totals);
    put_stacks(run->out, profile, &totals);
    /* Not sooner: the page has a list of its own for this. */
    pd_profile_warn_of_missing_symbols(profile);
}
