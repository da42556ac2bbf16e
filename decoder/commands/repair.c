/* repair: writes all that could be saved as a plain file that older perf opens.
 *
 * The header comes first and holds the data's size, and the output is a pipe. So the input is read
 * once to learn its events, once to measure the repaired records, and once to write them. */
#include "commands/repair.h"

#include <inttypes.h>

#include "base/expansion.h"
#include "container/source.h"
#include "framing/frame.h"
#include "repair/plan.h"
#include "vocabulary/record_names.h"

enum { OUTPUT_BUFFER = PD_OR_TINY(256 << 10, 61), PAYLOAD_STEP = PD_OR_TINY(16 << 10, 12) };

struct pd_repair {
    const pd_running_job *run;
    pd_input input;
    pd_reader *reader;
    pd_repair_plan plan;
    const pd_tally *tally;
    PD_VECTOR(uint64_t) dropped; /* for each of the tally's types */
    pd_table index_of_type;
    pd_encoder head, tail; /* what comes before and after the records */
    uint64_t records_size;
};

struct pass {
    pd_repair *repair;
    pd_out *out;   /* NULL to measure */
    pd_context cx; /* its own, so that problems are not reported twice */
    pd_source payloads;
    uint32_t part;
    uint64_t size;
};

static void copy_payload(struct pass *pass, const pd_record *record) {
    const pd_input *input = &pass->repair->input;
    while (pd_place_in(input, pass->part, 0).part != record->part) pass->part++;
    uint8_t bytes[PAYLOAD_STEP];
    uint64_t offset = record->offset + record->bytes.size, end = offset + record->payload_size;
    for (size_t count = 1; offset < end && count; offset += count) {
        count = pd_source_read(&pass->payloads, pass->part, offset, bytes,
                               pd_clamp(end - offset, sizeof bytes));
        pd_out_bytes(pass->out, pd_bytes_at(bytes, count));
        pass->size += count;
    }
}

static void pass_record(struct pass *pass, const pd_record *record, pd_encoder *e) {
    pd_repair *repair = pass->repair;
    pd_record_fate fate = pd_rewrite_record(&repair->plan, record, e);
    if (fate == PD_KEPT && !pass->out && record->type == PD_RECORD_AUXTRACE)
        PD_IGNORE(PD_APPEND(repair->plan.cx, &repair->plan.traces,
                            ((pd_trace_place){pass->size, e->buffer.count})));
    if (fate == PD_KEPT) pass->size += e->buffer.count + (pass->out ? 0 : record->payload_size);
    if (fate == PD_KEPT && pass->out) {
        pd_out_bytes(pass->out, pd_buffer_bytes(&e->buffer));
        copy_payload(pass, record);
    } else if (fate == PD_DROPPED && !pass->out) {
        uint32_t index = pd_table_get(&repair->index_of_type, 0, record->type);
        if (index != PD_NONE) PD_AT(&repair->dropped, index)++;
    }
}

/* Reads as many records as the first reading did, so that a file may grow meanwhile. Returns the
 * size of the data. */
static uint64_t run_pass(pd_repair *repair, pd_out *out) {
    pd_context *cx = repair->run->cx;
    pd_options options = pd_options_for_rereading(cx);
    options.limits.max_memory = pd_max(cx->budget.limit - cx->budget.held, 1);
    struct pass pass = {.repair = repair, .out = out};
    pd_context_open(&pass.cx, &cx->budget.memory, &options);
    pd_reader *reader = pd_reader_open(&pass.cx, &repair->input);
    if (out) PD_IGNORE(pd_source_open(&pass.payloads, &pass.cx, &repair->input));

    pd_encoder e = pd_encoder_for(&repair->plan);
    e.cx = &pass.cx; /* the pass has been given all the remaining memory */
    const pd_record *record;
    uint64_t left = repair->tally->records;
    for (; left && reader && !cx->stopped && (record = pd_next(reader)); left--)
        pass_record(&pass, record, &e);
    bool failed_anew =
        pd_reported(&pass.cx, PD_CODE_READ_FAILED) && !pd_reported(cx, PD_CODE_READ_FAILED);
    if (pass.cx.status == PD_LIMIT)
        pd_report(cx, PD_CODE_MEMORY_LIMIT, pd_at(pass.cx.fatal.offset),
                  "reading the input again reached a limit%s%s",
                  PD_OPTION("; raise ", cx->option_names.max_memory));
    else if (left || failed_anew)
        pd_report(cx, PD_CODE_CANNOT_REPAIR, pass.cx.reached,
                  "the input shrank or failed while it was being repaired");
    pd_context_close(&pass.cx);
    return pass.size;
}

static bool prepare(pd_repair *repair, pd_reader *reader, pd_repair_options options) {
    pd_context *cx = repair->run->cx;
    repair->plan.input = pd_reader_metadata(reader);
    repair->tally = pd_reader_tally(reader);
    const pd_running_job *run = repair->run;
    pd_scrubber *scrubber = run->job->scrub ? pd_scrubber_open(cx, repair->plan.input) : NULL;
    repair->plan.scrubber = scrubber;
    for (const pd_record *record; (record = pd_next(reader));) {
        if (record->type == PD_RECORD_CALLCHAIN_DEFERRED) pd_note_deferred(&repair->plan, record);
        if (options.take_record) options.take_record(options.context, record);
        if (scrubber) pd_scrubber_take_record(scrubber, record);
    }
    if (!repair->plan.input->events.count)
        pd_report(cx, PD_CODE_CANNOT_REPAIR, pd_at(0), "%s",
                  cx->status == PD_COMPLETE
                      ? "the recording is sound and has no events, so there is nothing to repair"
                      : "the attrs are lost, and without them no reader can tell the samples' "
                        "layout");
    if (cx->stopped) return false;

    if (options.add_ids)
        repair->plan.added_id_count =
            options.add_ids(options.context, reader, &repair->plan.added_ids);
    if (scrubber)
        pd_scrubber_finish(scrubber,
                           (pd_profile_sources){reader, run->input, .files = &run->host->files},
                           run->job, run->settings);
    pd_plan_events(&repair->plan);
    if (!PD_EXTEND(cx, &repair->dropped, repair->tally->types.count)) return false;
    for (uint32_t i = 0; i < repair->tally->types.count; i++)
        PD_IGNORE(
            pd_table_put(cx, &repair->index_of_type, 0, PD_AT(&repair->tally->types, i).type, i));
    return !cx->stopped;
}

static void say_changed(pd_context *cx, bool changed, const char *what) {
    if (changed) pd_report_each(cx, PD_CODE_REPAIR_CHANGED, pd_at(0), 0, "%s", what);
}

static bool has_type(const pd_repair *repair, uint32_t type) {
    return pd_table_get(&repair->index_of_type, 0, type) != PD_NONE;
}

static void report_changes(const pd_repair *repair) {
    pd_context *cx = repair->run->cx;
    const pd_metadata *input = repair->plan.input;
    say_changed(cx, input->recording.wrapper != PD_WRAPPER_NONE, "removed the wrapper");
    say_changed(cx, input->recording.container == PD_CONTAINER_PIPE,
                "turned pipe mode into file mode");
    say_changed(cx, input->recording.container == PD_CONTAINER_DIRECTORY,
                "joined the directory's parts");
    say_changed(cx,
                has_type(repair, PD_RECORD_COMPRESSED) || has_type(repair, PD_RECORD_COMPRESSED2),
                "unpacked the compressed records");
    say_changed(cx, has_type(repair, PD_RECORD_CALLCHAIN_DEFERRED),
                "joined deferred callchains to their samples");
    say_changed(cx, cx->status == PD_DAMAGED,
                "wrote a new header and frames around all that was saved");

    for (size_t i = 0; i < repair->tally->types.count; i++) {
        char buffer[PD_TYPE_LABEL_SIZE];
        if (!PD_AT(&repair->dropped, i)) continue;
        pd_report_each(cx, PD_CODE_REPAIR_DROPPED, pd_at(0), 0, "dropped %" PRIu64 " %s record%s",
                       PD_AT(&repair->dropped, i),
                       pd_type_label(PD_AT(&repair->tally->types, i).type, buffer),
                       PD_AT(&repair->dropped, i) == 1 ? "" : "s");
    }
    for (size_t feature = 0; feature < PD_FEATURE_COUNT; feature++)
        if (input->unknown_features[feature])
            pd_report_each(cx, PD_CODE_REPAIR_DROPPED, pd_at(0), 0, "dropped unknown feature %zu",
                           feature);
    if (repair->plan.scrubber) pd_report_scrubbing(repair->plan.scrubber);
}

static void measure(pd_repair *repair) {
    repair->records_size = run_pass(repair, NULL);
    repair->head = repair->tail = pd_encoder_for(&repair->plan);
    /* A data.size of 0 would mean "unfinished", so an empty recording gets one record. */
    uint64_t data_size = pd_max(repair->records_size, PD_RECORD_HEADER_SIZE);
    bool features[PD_FEATURE_COUNT];
    pd_encode_features(&repair->plan, pd_head_size(&repair->plan) + data_size, features,
                       &repair->tail);
    pd_encode_head(&repair->plan, data_size, features, &repair->head);
    if (repair->records_size) return;
    pd_put_u32(&repair->head, PD_RECORD_FINISHED_ROUND);
    pd_put_uint(&repair->head, 0, 2);
    pd_put_uint(&repair->head, PD_RECORD_HEADER_SIZE, 2);
}

pd_repair *pd_measure_repair(const pd_running_job *run, pd_repair_options options) {
    pd_repair *repair = pd_allocate(run->cx, 1, sizeof *repair);
    pd_reader *reader = pd_reader_open_seekable(run->cx, &run->input->recording);
    if (!repair || !reader) return NULL;
    repair->run = run;
    repair->reader = reader;
    repair->input = run->input->recording;
    repair->plan = (pd_repair_plan){.cx = run->cx};
    if (prepare(repair, reader, options)) measure(repair);
    return run->cx->stopped ? NULL : repair;
}

pd_reader *pd_reader_of_repair(const pd_repair *repair) {
    return repair->reader;
}

pd_scrubber *pd_scrubber_of_repair(const pd_repair *repair) {
    return repair->plan.scrubber;
}

uint64_t pd_repaired_size(const pd_repair *repair) {
    return repair->head.buffer.count + repair->records_size + repair->tail.buffer.count;
}

void pd_write_repair(pd_repair *repair, pd_out *out) {
    pd_out_bytes(out, pd_buffer_bytes(&repair->head.buffer));
    if (run_pass(repair, out) != repair->records_size)
        pd_report(repair->run->cx, PD_CODE_CANNOT_REPAIR, pd_at(0),
                  "the input changed while it was being repaired");
    pd_out_bytes(out, pd_buffer_bytes(&repair->tail.buffer));
    report_changes(repair);
}

void pd_run_repair(const pd_running_job *run) {
    pd_repair *repair = pd_measure_repair(run, (pd_repair_options){0});
    if (repair && pd_out_enlarge(run->out, OUTPUT_BUFFER)) pd_write_repair(repair, run->out);
}
