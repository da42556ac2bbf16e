/* The data behind the flame graph page. docs/flamegraph.md describes it. */
#include "profile/missing_symbols.h"
#include "writers/format/problem_list.h"
#include "writers/format/profile_json.h"
#include "writers/writers.h"

enum { FRAME_KERNEL = 1, FRAME_UNNAMED = 2 };
enum { NUMBERS_BESIDE_FRAMES = 6 };

static void put_events(pd_json *json, const pd_profile *profile) {
    pd_json_array(json, "events");
    for (uint32_t i = 0; i < profile->events.count; i++) {
        pd_json_object(json, NULL);
        pd_json_text(json, "name", PD_AT(&profile->events, i).name);
        pd_json_end(json);
    }
    pd_json_end(json);
    pd_json_unsigned(json, "event", profile->busiest_event == PD_NONE ? 0 : profile->busiest_event);
    pd_json_string(json, "weight", pd_weight_name(profile));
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

/* The page has no entry for PD_UNKNOWN_MODULE, so the others move down by one. */
static void put_modules(pd_json *json, const pd_profile *profile) {
    pd_json_array(json, "modules");
    for (size_t i = 1; i < profile->modules.count; i++)
        pd_json_text(json, NULL, PD_AT(&profile->modules, i).image.path);
    pd_json_end(json);
}

static void put_frame(pd_json *json, const pd_profile *profile, const pd_function *function) {
    bool kernel = PD_AT(&profile->modules, function->module).kernel;
    pd_json_array(json, NULL);
    pd_json_text(json, NULL, function->name);
    pd_json_signed(json, NULL, (int64_t)function->module - 1);
    pd_json_signed(json, NULL, (kernel ? FRAME_KERNEL : 0) | (function->named ? 0 : FRAME_UNNAMED));
    pd_json_end(json);
}

/* The page has a frame for each line of each location, outermost first. */
static void put_frames(pd_json *json, const pd_profile *profile) {
    pd_json_array(json, "frames");
    for (uint32_t location = 0; location < profile->locations.count; location++) {
        pd_line_list lines = pd_lines_of(profile, location);
        for (size_t i = lines.count; i--;)
            put_frame(json, profile, pd_function_of(profile, PD_AT(&lines, i)));
    }
    pd_json_end(json);
}

static void put_head(pd_out *out, const pd_profile *profile) {
    pd_symbol_gaps missing = pd_find_symbol_gaps(profile);
    pd_json json = {.out = out};
    pd_json_object(&json, NULL);
    pd_json_unsigned(&json, "schema", 1);
    pd_json_text(&json, "command", pd_reader_recording(profile->reader)->command_line);
    pd_json_string(&json, "status", pd_status_name(profile->cx->status));
    pd_problems_json(&json, profile->cx);
    put_events(&json, profile);
    put_threads(&json, profile->machine);
    put_modules(&json, profile);
    put_frames(&json, profile);
    pd_json_missing_symbols(&json, profile, missing);
    pd_json_end_line(&json);
}

struct stacks {
    const pd_profile *profile;
    pd_index_list first_frame; /* by location, and one more for the end of the last */
    pd_buffer encoded;         /* one row */
};

static bool number_frames(struct stacks *stacks) {
    const pd_profile *profile = stacks->profile;
    if (!PD_EXTEND(profile->cx, &stacks->first_frame, profile->locations.count + 1)) return false;
    for (uint32_t i = 0; i < profile->locations.count; i++)
        PD_AT(&stacks->first_frame, i + 1) =
            PD_AT(&stacks->first_frame, i) + (uint32_t)pd_lines_of(profile, i).count;
    return true;
}

static uint32_t count_frames(const struct stacks *stacks, uint32_t location) {
    return PD_AT(&stacks->first_frame, location + 1) - PD_AT(&stacks->first_frame, location);
}

static inline void write_frames(const struct stacks *stacks, pd_byte_writer *w, uint32_t location) {
    uint32_t end = PD_AT(&stacks->first_frame, location + 1);
    for (uint32_t frame = PD_AT(&stacks->first_frame, location); frame < end; frame++)
        pd_write_uleb128(w, frame);
}

/* A row starts with the number of outer frames that it shares with the row before it. */
static void put_row(struct stacks *stacks, pd_out *out, const pd_row *row,
                    pd_location_list before) {
    pd_location_list callers = pd_callers(stacks->profile, row->stack.callers);
    size_t shared_frames = 0, new_frames = count_frames(stacks, row->stack.leaf);
    for (; callers.count && before.count && PD_LAST(&callers) == PD_LAST(&before);
         callers.count--, before.count--)
        shared_frames += count_frames(stacks, PD_LAST(&callers));
    for (size_t i = 0; i < callers.count; i++)
        new_frames += count_frames(stacks, PD_AT(&callers, i));

    pd_byte_writer w = pd_buffer_writer(out->cx, &stacks->encoded,
                                        (new_frames + NUMBERS_BESIDE_FRAMES) * PD_MAX_LEB128);
    pd_write_uleb128(&w, row->event);
    pd_write_uleb128(&w, row->thread);
    pd_write_uleb128(&w, shared_frames);
    pd_write_uleb128(&w, new_frames);
    for (size_t i = callers.count; i-- > 0;) write_frames(stacks, &w, PD_AT(&callers, i));
    write_frames(stacks, &w, row->stack.leaf);
    pd_write_uleb128(&w, row->weight.samples);
    pd_write_uleb128(&w, row->weight.period);
    pd_buffer_commit(&stacks->encoded, &w);
    pd_out_bytes(out, pd_buffer_bytes(&stacks->encoded));
    PD_CLEAR(&stacks->encoded);
}

static void put_stacks(pd_out *out, const pd_profile *profile) {
    struct stacks stacks = {.profile = profile};
    pd_location_list before = {0};
    if (!number_frames(&stacks)) return;
    for (size_t i = 0; i < profile->rows.count && !profile->cx->stopped; i++) {
        const pd_row *row = &PD_AT(&profile->rows, i);
        put_row(&stacks, out, row, before);
        before = pd_callers(profile, row->stack.callers);
    }
}

void pd_run_flamegraph(const pd_running_job *run) {
    pd_profile_options options = {.depth = PD_DEPTH_CHAIN, .detail = PD_DETAIL_FUNCTION};
    pd_profile *profile = pd_profile_collect(pd_start_profile(run, options),
                                             (pd_grouping){.threads = PD_THREADS_APART});
    if (!profile || !pd_profile_group_by_callers(profile)) return;
    put_head(run->out, profile);
    put_stacks(run->out, profile);
    /* This warning stays out of the head, because the page has its own list of these modules. */
    pd_report_missing_symbols(profile);
}
