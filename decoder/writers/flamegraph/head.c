#include "writers/flamegraph/head.h"

#include "profile/stack_faults.h"
#include "writers/format/command_line.h"
#include "writers/format/problem_list.h"
#include "writers/format/profile_json.h"
#include "writers/summary/contents.h"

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

static void put_filter(pd_json *json, const pd_filter *filter) {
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
    pd_json_end(json);
}

static void put_facts(pd_json *json, const pd_reader *reader) {
    const pd_recording *recording = pd_reader_recording(reader);
    const pd_tally *tally = pd_reader_tally(reader);
    pd_json_text(json, "command", pd_command_without_arguments(json->out->cx, reader));
    pd_json_object(json, "machine");
    pd_json_text(json, "hostname", recording->hostname);
    pd_json_text(json, "os_release", recording->os_release);
    pd_json_text(json, "arch", recording->arch);
    pd_json_text(json, "cpu", recording->cpu_description);
    pd_json_end(json);
    pd_json_unsigned(json, "samples", tally->samples);
    if (tally->first_time <= tally->last_time)
        pd_json_unsigned(json, "duration_ns", tally->last_time - tally->first_time);
    /* perf may count what the buffers lost twice: as records, and again as samples. */
    uint64_t hardware = tally->lost_in_hardware;
    uint64_t buffers = pd_max(tally->lost_records, tally->lost_samples - hardware);
    pd_json_unsigned(json, "lost", pd_add_capped(buffers, hardware));
    pd_json_unsigned(json, "bpf_filtered_samples", tally->dropped_by_bpf);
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
    pd_json_unsigned(json, "event", profile->busiest_event == PD_NONE ? 0 : profile->busiest_event);
}

static void put_time(pd_json *json, const pd_profile *profile) {
    if (!profile->bucket_count) return;
    pd_json_unsigned(json, "buckets", profile->bucket_count);
    pd_json_unsigned(json, "bucket_ns", (uint64_t)1 << profile->bucket_bits);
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

static void put_recording(pd_json *json, const pd_page_frames *frames) {
    const pd_profile *profile = frames->profile;
    put_facts(json, profile->reader);
    if (pd_lacks_stacks(profile)) pd_json_string(json, "no_stacks", PD_STACKS_ADVICE);
    put_events(json, profile);
    put_time(json, profile);
    put_threads(json, profile->machine);
    put_modules(json, profile);
    put_functions(json, profile);
    put_lines(json, frames);
    pd_json_missing_symbols(json, profile, pd_find_symbol_gaps(profile));
}

void pd_page_put_head(const pd_running_job *run, const pd_page_frames *shown,
                      const pd_page_frames *before) {
    pd_json json = {.out = run->out};
    pd_json_object(&json, NULL);
    pd_json_unsigned(&json, "schema", run->job->schema_2 ? 2 : 1);
    pd_json_string(&json, "status", pd_status_name(run->cx->status));
    pd_problems_json(&json, run->cx);
    pd_json_string(&json, "weight", pd_weight_name(shown->profile));
    put_filter(&json, &run->job->filter);
    pd_contents_json(&json, run->input);
    put_recording(&json, shown);
    if (before) {
        pd_json_object(&json, "before");
        put_recording(&json, before);
        pd_json_end(&json);
    }
    pd_json_end_line(&json);
}
