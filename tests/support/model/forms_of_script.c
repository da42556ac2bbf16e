/* Works out perf's line for a record of a map or a task from that record's JSON. */
#include <perfdecode/record.h>

#include "support/model/forms.h"

static const char *text_in(const model_json *object, const char *key) {
    return model_member(object, key)->text;
}

static const char *map_text(const model_json *map, bool has_details) {
    const char *place =
        model_format(" %s/%s: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, text_in(map, "pid"),
                     text_in(map, "tid"), model_number_in(map, "start"),
                     model_number_in(map, "length"), model_number_in(map, "pgoff"));
    const char *file = model_escaped(model_member(map, "filename")->bytes);
    if (!has_details)
        return MODEL_TEXT(
            place, model_number_in(map, "misc") & PD_MISC_MMAP_DATA ? "]: r " : "]: x ", file);
    static const char *const rights[] = {"---", "r--", "-w-", "rw-", "--x", "r-x", "-wx", "rwx"};
    const char *identity =
        model_member(map, "build_id")->is_string
            ? MODEL_TEXT(" <", text_in(map, "build_id"), ">")
            : model_format(" %02" PRIx64 ":%02" PRIx64 " %s %s", model_number_in(map, "major"),
                           model_number_in(map, "minor"), text_in(map, "inode"),
                           text_in(map, "inode_generation"));
    return MODEL_TEXT(place, identity, "]: ", rights[model_number_in(map, "prot") % 8],
                      model_number_in(map, "flags") & 1 ? "s " : "p ", file);
}

static const char *body_text(const model_json *record, const char *type) {
    const char *pid = text_in(record, "pid"), *tid = text_in(record, "tid");
    if (*type == 'M') return map_text(record, model_equal(type, "MMAP2"));
    if (model_equal(type, "COMM"))
        return MODEL_TEXT(model_number_in(record, "misc") & PD_MISC_COMM_EXEC ? " exec: " : ": ",
                          model_escaped(model_member(record, "comm")->bytes), ":", pid, "/", tid);
    return MODEL_TEXT("(", pid, ":", tid, "):(", text_in(record, "ppid"), ":",
                      text_in(record, "ptid"), ")");
}

/* The thread, CPU and time of the trailer, where it has them all and the fields are the usual. */
static const char *start_text(const pd_job *job, const model_json *id) {
    const char *tid = text_in(id, "tid"), *cpu = text_in(id, "cpu");
    if (job->fields.added || job->fields.removed || !*tid || !*cpu || *cpu == '-') return "";
    uint64_t time = model_number_in(id, "time");
    return model_format(" %5s [%03" PRIu64 "] %5" PRIu64 ".%0*" PRIu64 ": ", tid,
                        model_number_in(id, "cpu"), time / 1000000000, job->nanoseconds ? 9 : 6,
                        time % 1000000000 / (job->nanoseconds ? 1 : 1000));
}

void model_compare_shown_records(const pd_job *job, const char *text, const char *json) {
    static const char opening[] = "{\"type\": ";
    while (*json) {
        if (strncmp(json, opening, strlen(opening)) != 0) {
            json = strchr(json, '\n') + 1;
            continue;
        }
        const model_json *record = model_take_json(&json);
        const char *type = text_in(record, "type");
        const char *line = MODEL_TEXT(start_text(job, model_member(record, "sample_id")),
                                      "PERF_RECORD_", type, body_text(record, type), "\n");
        const char *found = strstr(text, line);
        if (!found)
            MODEL_DIFFER(text, line, "the text has each record that the JSON has, in order");
        text = found + strlen(line);
    }
}
