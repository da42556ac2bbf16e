#include "writers/summary/overview.h"

#include <inttypes.h>

#include "writers/format/text.h"

static const char *const containers[] = {"file", "pipe", "directory"};
static const char *const wrappers[] = {"none", "gzip", "zstd"};
static const char *const writers[] = {"perf", "simpleperf", "hiperf"};

static uint64_t duration_of(const pd_tally *tally) {
    return tally->first_time <= tally->last_time ? tally->last_time - tally->first_time : 0;
}

static bool is_compressed(const pd_tally *tally) {
    for (size_t i = 0; i < tally->types.count; i++) {
        uint32_t type = PD_AT(&tally->types, i).type;
        if (type == PD_RECORD_COMPRESSED || type == PD_RECORD_COMPRESSED2) return true;
    }
    return false;
}

/* A labelled line of items, which is left out if it has none. */
struct line {
    pd_out *out;
    const char *label;
    bool started;
};

static pd_out *next_item(struct line *line) {
    if (line->started)
        pd_out_string(line->out, ", ");
    else
        pd_out_format(line->out, "%-10s", line->label);
    line->started = true;
    return line->out;
}

static void put_text_item(struct line *line, const char *prefix, pd_bytes text) {
    if (!text.size) return;
    pd_out_string(next_item(line), prefix);
    pd_out_shortened(line->out, text);
}

static void end_line(const struct line *line) {
    if (line->started) pd_out_char(line->out, '\n');
}

static void put_machine(pd_out *out, const pd_recording *recording) {
    struct line line = {out, "Machine", false};
    put_text_item(&line, "", recording->hostname);
    put_text_item(&line, "Linux ", recording->os_release);
    put_text_item(&line, "", recording->arch);
    end_line(&line);

    line = (struct line){out, "Hardware", false};
    put_text_item(&line, "", recording->cpu_description);
    if (recording->cpus_online)
        pd_out_format(next_item(&line), "%" PRIu32 " CPU%s", recording->cpus_online,
                      recording->cpus_online == 1 ? "" : "s");
    if (recording->total_memory_kib)
        pd_out_format(next_item(&line), "%.1f GiB",
                      (double)recording->total_memory_kib / (1 << 20));
    end_line(&line);
}

static void put_recorder(pd_out *out, const pd_recording *recording, const pd_tally *tally) {
    struct line line = {out, "Recorder", false};
    pd_out_string(next_item(&line), writers[recording->writer]);
    if (recording->version.size) pd_out_char(out, ' ');
    pd_out_shortened(out, recording->version);
    pd_out_format(next_item(&line), "%s mode", containers[recording->container]);
    if (recording->big_endian) pd_out_string(next_item(&line), "big-endian");
    if (is_compressed(tally)) pd_out_string(next_item(&line), "compressed");
    if (recording->wrapper != PD_WRAPPER_NONE)
        pd_out_format(next_item(&line), "wrapped in %s", wrappers[recording->wrapper]);
    end_line(&line);

    line = (struct line){out, "Command", false};
    put_text_item(&line, "", recording->command_line);
    end_line(&line);
}

static void put_totals(pd_out *out, const pd_tally *tally) {
    if (tally->first_time <= tally->last_time)
        pd_out_format(out, "Duration  %.3f s\n", (double)duration_of(tally) / 1e9);
    pd_out_format(out, "Records   %s", pd_group_digits(tally->records).text);
    if (tally->aux_bytes)
        pd_out_format(out, ", and %s bytes of hardware trace",
                      pd_group_digits(tally->aux_bytes).text);
    pd_out_format(out, "\nLost      %s samples", pd_group_digits(tally->lost_samples).text);
    if (tally->lost_records)
        pd_out_format(out, "; the kernel's buffer overflowed by %s records",
                      pd_group_digits(tally->lost_records).text);
    if (tally->dropped_by_bpf)
        pd_out_format(out, "; a BPF filter dropped %s more on purpose",
                      pd_group_digits(tally->dropped_by_bpf).text);
    pd_out_char(out, '\n');
}

void pd_overview_text(pd_out *out, const pd_reader *reader) {
    const pd_recording *recording = pd_reader_recording(reader);
    const pd_tally *tally = pd_reader_tally(reader);
    if (!tally->records && !recording->event_count) return;
    pd_out_char(out, '\n');
    put_machine(out, recording);
    put_recorder(out, recording, tally);
    put_totals(out, tally);
}

static void put_known_text(pd_json *json, const char *key, pd_bytes text) {
    if (text.size) pd_json_text(json, key, text);
}

static void put_known_number(pd_json *json, const char *key, uint64_t number) {
    if (number) pd_json_unsigned(json, key, number);
}

static void put_features(pd_json *json, const pd_reader *reader) {
    pd_visitor visitor = pd_json_visitor(json);
    pd_json_object(json, "features");
    for (uint32_t feature = 0; feature < PD_FEATURE_COUNT; feature++) {
        pd_bytes body;
        if (!pd_feature_bytes(reader, feature, &body)) continue;
        pd_json_object(json, pd_feature_name(feature));
        /* Formats and symbol tables would swamp a summary. */
        if (feature == PD_FEATURE_TRACING_DATA || feature == PD_FEATURE_FILE ||
            feature == PD_FEATURE_FILE2)
            pd_json_unsigned(json, "size", body.size);
        else
            pd_visit_feature(reader, feature, &visitor);
        pd_json_end(json);
    }
    pd_json_end(json);
}

void pd_overview_json(pd_json *json, const pd_reader *reader) {
    const pd_recording *recording = pd_reader_recording(reader);
    const pd_tally *tally = pd_reader_tally(reader);
    if (!tally->records && !recording->event_count) return;
    pd_json_object(json, "format");
    pd_json_string(json, "writer", writers[recording->writer]);
    pd_json_string(json, "container", containers[recording->container]);
    pd_json_string(json, "byte_order", recording->big_endian ? "big" : "little");
    pd_json_bool(json, "compressed", is_compressed(tally));
    pd_json_string(json, "wrapper", wrappers[recording->wrapper]);
    pd_json_end(json);

    pd_json_object(json, "machine");
    put_known_text(json, "hostname", recording->hostname);
    put_known_text(json, "os_release", recording->os_release);
    put_known_text(json, "arch", recording->arch);
    put_known_text(json, "cpu", recording->cpu_description);
    put_known_number(json, "cpus", recording->cpus_online);
    put_known_number(json, "memory_kib", recording->total_memory_kib);
    pd_json_end(json);

    put_known_text(json, "perf_version", recording->version);
    put_known_text(json, "command", recording->command_line);
    pd_json_unsigned(json, "duration_ns", duration_of(tally));
    if (tally->first_time <= tally->last_time)
        pd_json_unsigned(json, "first_time", tally->first_time);
    pd_json_unsigned(json, "lost_samples", tally->lost_samples);
    pd_json_unsigned(json, "lost_records", tally->lost_records);
    put_known_number(json, "bpf_filtered_samples", tally->dropped_by_bpf);
    pd_json_unsigned(json, "aux_bytes", tally->aux_bytes);
    put_features(json, reader);
}
