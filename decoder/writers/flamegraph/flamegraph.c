/* The flame graph's data: a line of JSON, and then the stacks. */
#include "bundle/choose.h"
#include "profile/stack_faults.h"
#include "queries/noise.h"
#include "writers/flamegraph/comparison.h"
#include "writers/flamegraph/stacks.h"
#include "writers/format/problem_list.h"
#include "writers/format/profile_json.h"
#include "writers/summary/contents.h"
#include "writers/writers.h"

enum { FRAME_KERNEL = 1, FRAME_UNNAMED = 2 };

static void put_choice(pd_json *json, const char *key, const pd_choice *choice) {
    if (!choice->count) return;
    pd_json_array(json, key);
    for (uint32_t i = 0; i < choice->count; i++) {
        pd_json_array(json, NULL);
        pd_json_unsigned(json, NULL, choice->ranges[i].first);
        pd_json_unsigned(json, NULL, choice->ranges[i].last);
        pd_json_end(json);
    }
    pd_json_end(json);
}

static void put_conditions(pd_json *json, const pd_settings *settings) {
    if (!settings->conditions.count) return;
    pd_json_array(json, "where");
    for (size_t i = 0; i < settings->conditions.count; i++) {
        pd_json_array(json, NULL);
        pd_json_text(json, NULL,
                     pd_key_name(&settings->field_keys, PD_AT(&settings->conditions, i).key));
        pd_json_text(json, NULL, PD_AT(&settings->conditions, i).text);
        pd_json_end(json);
    }
    pd_json_end(json);
}

static void put_filter(pd_json *json, const pd_filter *filter, const pd_settings *settings) {
    pd_json_object(json, "filter");
    if (filter->event[0]) pd_json_string(json, "event", filter->event);
    if (filter->comm[0]) pd_json_string(json, "comm", filter->comm);
    put_choice(json, "pid", &filter->pids);
    put_choice(json, "tid", &filter->tids);
    put_choice(json, "cpu", &filter->cpus);
    if (filter->from) pd_json_unsigned(json, "from", filter->from);
    if (filter->to) pd_json_unsigned(json, "to", filter->to);
    if (filter->from_is_relative) pd_json_bool(json, "from_is_relative", true);
    if (filter->to_is_relative) pd_json_bool(json, "to_is_relative", true);
    put_conditions(json, settings);
    pd_json_end(json);
}

static void put_facts(pd_json *json, const pd_profile_recording *recording) {
    pd_json_text(json, "command", recording->command);
    pd_json_object(json, "machine");
    pd_json_text(json, "hostname", recording->hostname);
    pd_json_text(json, "os_release", recording->os_release);
    pd_json_text(json, "arch", recording->arch);
    pd_json_text(json, "cpu", recording->cpu);
    pd_json_end(json);
    pd_json_unsigned(json, "samples", recording->samples);
    if (recording->has_times) pd_json_unsigned(json, "duration_ns", recording->duration);
    pd_json_unsigned(json, "lost", recording->lost);
    pd_json_unsigned(json, "data_bytes", recording->data.size);
    pd_json_unsigned(json, "lost_bytes", recording->data.lost);
    pd_json_unsigned(json, "bpf_filtered_samples", recording->dropped_by_bpf);
    if (recording->lacks_stacks) pd_json_string(json, "no_stacks", PD_STACKS_ADVICE);
}

static void put_events(pd_json *json, const pd_profile *profile) {
    pd_json_array(json, "events");
    for (uint32_t i = 0; i < profile->events.count; i++) {
        pd_json_object(json, NULL);
        pd_json_text(json, "name", PD_AT(&profile->events, i).name);
        if (PD_AT(&profile->events, i).counts_time) pd_json_string(json, "unit", "ns");
        pd_json_end(json);
    }
    pd_json_end(json);
    pd_json_unsigned(json, "event", profile->shown_event == PD_NONE ? 0 : profile->shown_event);
}

static int64_t signed_time(uint64_t nanoseconds) {
    return (int64_t)pd_min(nanoseconds, INT64_MAX);
}

static void put_time(pd_json *json, const pd_time_axis *axis) {
    if (!axis->start) return;
    pd_json_unsigned(json, "buckets", pd_bucket_count(axis));
    pd_json_unsigned(json, "bucket_ns", axis->bucket_ns);
    uint64_t leading = pd_multiply_capped(pd_leading_buckets(axis), axis->bucket_ns);
    int64_t start = signed_time(axis->start - axis->origin) - signed_time(leading);
    if (start) pd_json_signed(json, "start_ns", start);
}

static void put_threads(pd_json *json, const pd_profile *profile) {
    pd_json_array(json, "threads");
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        pd_json_object(json, NULL);
        pd_json_thread(json, profile, i);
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
    pd_json_array(json, "module_names");
    for (size_t i = 1; i < profile->modules.count; i++)
        pd_json_text(json, NULL, PD_AT(&profile->modules, i).short_name);
    pd_json_end(json);
}

static void put_functions(pd_json *json, const pd_profile *profile) {
    pd_json_array(json, "frames");
    for (size_t i = 0; i < profile->functions.count; i++) {
        const pd_function *function = &PD_AT(&profile->functions, i);
        bool kernel = PD_AT(&profile->modules, function->module).kernel;
        pd_json_array(json, NULL);
        pd_json_text(json, NULL, function->name);
        pd_json_signed(json, NULL, (int64_t)function->module - 1);
        pd_json_signed(json, NULL,
                       (kernel ? FRAME_KERNEL : 0) | (function->named ? 0 : FRAME_UNNAMED));
        pd_json_end(json);
    }
    pd_json_end(json);
}

static void put_lines(pd_json *json, const pd_page_frames *frames) {
    const pd_interner *files = &frames->profile->source_files;
    pd_json_array(json, "files");
    for (size_t i = 0; i < files->strings.count; i++)
        pd_json_text(json, NULL, PD_AT(&files->strings, i));
    pd_json_end(json);
    pd_json_array(json, "lines");
    for (size_t i = 0; i < frames->lines.strings.count; i++) {
        pd_page_line frame = pd_page_line_at(frames, i);
        pd_json_array(json, NULL);
        pd_json_unsigned(json, NULL, frame.line.function);
        pd_json_unsigned(json, NULL, frame.marks);
        pd_json_unsigned(json, NULL, frame.line.file);
        pd_json_unsigned(json, NULL, frame.line.number);
        pd_json_end(json);
    }
    pd_json_end(json);
}

/* The page shows these only to tell apart functions that have one name. */
static void put_definitions(pd_json *json, const pd_profile *profile) {
    pd_json_array(json, "definitions");
    for (size_t i = 0; i < profile->functions.count; i++) {
        const pd_function *function = &PD_AT(&profile->functions, i);
        pd_json_array(json, NULL);
        pd_json_unsigned(json, NULL, function->file);
        pd_json_unsigned(json, NULL, function->start_line);
        if (function->named && !function->is_only_inlined) pd_json_hex(json, NULL, function->start);
        pd_json_end(json);
    }
    pd_json_end(json);
}

static void put_recording(pd_json *json, const pd_page_frames *frames) {
    const pd_profile *profile = frames->profile;
    put_facts(json, &PD_AT(&profile->recordings, 0));
    if (profile->is_merged) pd_json_unsigned(json, "merged", PD_AT(&profile->recordings, 0).count);
    put_events(json, profile);
    put_time(json, &profile->axis);
    put_threads(json, profile);
    put_modules(json, profile);
    put_functions(json, profile);
    put_lines(json, frames);
    put_definitions(json, profile);
    pd_json_missing_symbols(json, profile, pd_find_symbol_gaps(profile));
}

void pd_write_flamegraph(pd_out *out, const pd_filter *filter, const pd_settings *settings,
                         const pd_job_input *input, const pd_profiles *profiles) {
    PD_VECTOR(pd_page_frames) pages = {0}; /* the shown one first */
    for (size_t i = profiles->count; i--;) {
        pd_page_frames *frames = PD_PUSH(out->cx, &pages);
        if (!frames || !pd_page_number_frames(frames, PD_AT(profiles, i))) return;
    }
    pd_json json = {.out = out};
    pd_json_object(&json, NULL);
    pd_json_unsigned(&json, "schema", 2);
    pd_json_string(&json, "status", pd_status_name(out->cx->status));
    pd_problems_json(&json, out->cx);
    pd_json_text(&json, "weight", pd_weight_name(PD_LAST(profiles)));
    put_filter(&json, filter, settings);
    pd_contents_json(&json, input);
    put_recording(&json, &PD_AT(&pages, 0));
    if (pages.count > 1) {
        const pd_profile *after = PD_AT(&pages, 0).profile, *before = PD_AT(&pages, 1).profile;
        pd_name_numbers numbering = {.cx = out->cx};
        pd_page_put_pairs(&json, before, after);
        pd_page_put_matches(&json, &numbering, after);
        pd_json_object(&json, "before");
        if (input->recordings.count == PD_SIDES)
            pd_json_text(&json, "entry", pd_recording_name(PD_AT(&input->recordings, PD_BEFORE)));
        put_recording(&json, &PD_AT(&pages, 1));
        pd_page_put_matches(&json, &numbering, before);
        pd_json_end(&json);
    }
    pd_json_end_line(&json);
    for (size_t i = 0, first_event = 0; i < pages.count; i++) {
        pd_page_put_stacks(out, &PD_AT(&pages, i), first_event);
        first_event += PD_AT(&pages, i).profile->events.count;
    }
}
