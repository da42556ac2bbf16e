/* records: every field of every record, as JSON Lines. */
#include "base/choice.h"
#include "commands/commands.h"
#include "vocabulary/record_names.h"
#include "writers/format/json.h"

enum { OUTPUT_BUFFER = PD_OR_TINY(256 << 10, 61) };

/* A read from a pipe may wait for a long time, so what has been decoded is written out first. */
static int64_t flush_and_read(void *context, uint32_t part, uint64_t offset, void *buffer,
                              size_t size) {
    const pd_running_job *run = context;
    pd_out_flush(run->out);
    return run->input->recording.read(run->input->recording.context, part, offset, buffer, size);
}

static bool spool(void *context, pd_bytes consumed) {
    const pd_input *input = &((const pd_running_job *)context)->input->recording;
    return input->spool && input->spool(input->context, consumed);
}

static void put_record(pd_json *json, const pd_reader *reader, const pd_record *record) {
    char buffer[PD_TYPE_LABEL_SIZE];
    pd_json_object(json, NULL);
    pd_json_string(json, "type", pd_type_label(record->type, buffer));
    if (record->part != PD_MAIN_PART) pd_json_unsigned(json, "part", record->part);
    pd_json_unsigned(json, "offset", record->offset);
    if (record->compressed) pd_json_bool(json, "compressed", true);
    pd_json_unsigned(json, "size", record->bytes.size);
    pd_visitor visitor = pd_json_visitor(json);
    pd_visit_record(reader, record, &visitor);
    pd_json_end_line(json);
}

void pd_run_records(const pd_running_job *run) {
    pd_input input = run->input->recording;
    if (!input.seekable) {
        input.context = (void *)run;
        input.read = flush_and_read;
        input.spool = spool;
    }
    pd_reader *reader = pd_reader_open(run->cx, &input);
    if (!reader || !pd_out_enlarge(run->out, OUTPUT_BUFFER)) return;
    pd_json json = {.out = run->out, .show_memory = run->job->show_memory};
    for (const pd_record *record; (record = pd_next(reader));)
        if (pd_is_chosen(&run->job->record_types, record->type)) put_record(&json, reader, record);
}
