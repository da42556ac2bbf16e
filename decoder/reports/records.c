/* records: every field of every record, as JSON Lines. */
#include "base/choice.h"
#include "base/json.h"
#include "records/types.h"
#include "reports/commands.h"

enum { OUTPUT_BUFFER = 256 << 10 };

/* Reading a pipe can wait for long, and what has been decoded should not wait with it. */
static int64_t flush_and_read(void *context, uint32_t part, uint64_t offset, void *buffer,
                              size_t size) {
    const pd_work *work = context;
    pd_out_flush(work->out);
    return work->host->input.read(work->host->input.context, part, offset, buffer, size);
}

static bool spool(void *context, pd_bytes consumed) {
    const pd_input *input = &((const pd_work *)context)->host->input;
    return input->spool && input->spool(input->context, consumed);
}

static void put_record(pd_json *json, const pd_reader *reader, const pd_record *record) {
    char room[PD_TYPE_LABEL_ROOM];
    pd_json_object(json, NULL);
    pd_json_string(json, "type", pd_type_label(record->type, room));
    if (record->part != PD_MAIN_PART) pd_json_unsigned(json, "part", record->part);
    pd_json_unsigned(json, "offset", record->offset);
    if (record->compressed) pd_json_bool(json, "compressed", true);
    pd_json_unsigned(json, "size", record->bytes.size);
    pd_visitor visitor = pd_json_visitor(json);
    pd_visit_record(reader, record, &visitor);
    pd_json_end_line(json);
}

void pd_run_records(const pd_work *work) {
    pd_input input = work->host->input;
    if (!input.seekable) {
        input.context = (void *)work;
        input.read = flush_and_read;
        input.spool = spool;
    }
    pd_reader *reader = pd_reader_open(work->cx, &input);
    if (!reader || !pd_out_enlarge(work->out, OUTPUT_BUFFER)) return;
    pd_json json = {.out = work->out, .show_memory = work->job->show_memory};
    for (const pd_record *record; (record = pd_next(reader));)
        if (pd_is_chosen(&work->job->record_types, record->type)) put_record(&json, reader, record);
}
