/* The form that each output must have, whatever the input. */
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#include "common/cursor.h"
#include "harness/fuzz.h"
#include "support/model/json.h"

static uint64_t count_script(pd_bytes output) {
    uint64_t samples = 0;
    for (pd_cursor c = pd_cursor_over(output, false); c.left; samples++) {
        REQUIRE(!strchr("\t\n #{", pd_peek(&c)), "a sample starts with a name");
        (void)pd_take_until(&c, '\n');
        do {
            pd_bytes frame = pd_take_until(&c, '\n');
            REQUIRE(pd_starts_with(frame, "\t") && pd_ends_with(frame, ")"), "a frame is one line");
        } while (!pd_accept(&c, "\n"));
    }
    return samples;
}

static uint64_t count_lines(pd_bytes output) {
    uint64_t lines = 0;
    for (pd_cursor c = pd_cursor_over(output, false); c.left; lines++)
        (void)pd_take_until(&c, '\n');
    return lines;
}

static uint64_t count_folded(pd_bytes output, bool has_two_weights) {
    uint64_t samples = 0;
    pd_bytes before = {0};
    for (pd_cursor c = pd_cursor_over(output, false); c.left;) {
        pd_bytes line = pd_take_until(&c, '\n');
        size_t size = line.size;
        while (size && line.data[size - 1] != ' ') size--;
        pd_cursor weight = pd_after(pd_cursor_over(line, false), size);
        samples += pd_take_number(&weight, 10);
        REQUIRE(size && !weight.failed && !weight.left, "a line ends in its weight");
        line.size = size;
        REQUIRE(has_two_weights || pd_bytes_order(before, line) < 0,
                "stacks are distinct and sorted");
        before = line;
    }
    return samples;
}

static uint64_t count_flamegraph(pd_bytes output) {
    pd_cursor c = pd_cursor_over(output, false);
    size_t head = pd_take_until(&c, '\n').size + 1;
    REQUIRE(head <= output.size && test_is_json_lines(pd_bytes_at(output.data, head)),
            "the head is JSON");
    const char *member = strstr((const char *)output.data, "\"buckets\": ");
    uint64_t samples = 0, buckets = member ? strtoull(strchr(member, ' '), NULL, 10) : 1;
    for (uint64_t depth = 0; c.left;) {
        (void)pd_uleb128(&c); /* event */
        (void)pd_uleb128(&c); /* thread */
        uint64_t shared = pd_uleb128(&c), fresh = pd_uleb128(&c);
        REQUIRE(shared <= depth && fresh <= c.left, "a stack's frames exist");
        for (depth = shared + fresh; fresh; fresh--) (void)pd_uleb128(&c);
        uint64_t spans = pd_uleb128(&c);
        REQUIRE(spans && spans <= c.left, "a stack has samples");
        for (; spans; spans--) {
            REQUIRE(pd_uleb128(&c) < buckets, "a bucket is on the time axis");
            samples += pd_uleb128(&c);
            (void)pd_uleb128(&c); /* period */
        }
    }
    REQUIRE(!c.failed, "the last stack is whole");
    return samples;
}

static tw_buffer gunzip(pd_bytes packed) {
    tw_buffer plain = {0};
    z_stream zlib = {.next_in = packed.data, .avail_in = (unsigned)packed.size};
    int result = inflateInit2(&zlib, 16 + 15);
    while (result == Z_OK) {
        uint8_t block[4096] = {0};
        zlib.next_out = block;
        zlib.avail_out = sizeof block;
        result = inflate(&zlib, Z_NO_FLUSH);
        tw_append(&plain, block, sizeof block - zlib.avail_out);
    }
    REQUIRE(result == Z_STREAM_END && !zlib.avail_in, "the output is one gzip stream");
    (void)inflateEnd(&zlib);
    return plain;
}

/* Gives the field's number. `content` is empty unless the field has a length. */
static uint64_t take_field(pd_cursor *message, pd_cursor *content) {
    uint64_t tag = pd_uleb128(message), value = pd_uleb128(message);
    *content = pd_take(message, tag % 8 == 2 ? value : 0);
    REQUIRE(!message->failed && (tag % 8 == 0 || tag % 8 == 2), "a field is well formed");
    return tag / 8;
}

struct pprof_counts {
    uint64_t samples, types, locations, highest_location;
    bool weighs_by_samples;
};

static void count_pprof_sample(struct pprof_counts *counts, pd_cursor sample) {
    uint64_t values = 0, before = counts->samples;
    for (pd_cursor list; sample.left;) {
        uint64_t field = take_field(&sample, &list);
        while (field == 1 && list.left)
            counts->highest_location = pd_max(counts->highest_location, pd_uleb128(&list));
        for (; field == 2 && list.left; values++) counts->samples += pd_uleb128(&list);
    }
    REQUIRE(values == counts->types, "a sample has a value for each type");
    REQUIRE(!counts->weighs_by_samples || counts->samples > before,
            "a sample counts for something");
}

static uint64_t count_pprof(pd_bytes output, bool weighs_by_samples) {
    tw_buffer plain = gunzip(output);
    struct pprof_counts counts = {.weighs_by_samples = weighs_by_samples};
    for (pd_cursor c = pd_cursor_over(tw_view(&plain), false), content; c.left;) {
        uint64_t field = take_field(&c, &content);
        counts.types += field == 1;
        counts.locations += field == 4;
        if (field == 2) count_pprof_sample(&counts, content);
        if (field == 6) REQUIRE(test_is_clean_text(pd_rest(&content)), "strings are clean text");
    }
    REQUIRE(counts.types && counts.highest_location <= counts.locations, "locations exist");
    tw_release(&plain);
    return counts.samples;
}

static uint64_t count_report(test_result *result) {
    static const char key[] = "\"samples\": ";
    const char *member = strstr(test_output(result), key);
    return member ? strtoull(member + strlen(key), NULL, 10) : FUZZ_NOT_COUNTED;
}

static void require_same_verdict(const test_result *result, const char *output) {
    const model_json *json = model_take_json(&output), *problems = model_member(json, "problems");
    REQUIRE_TEXT(model_member(json, "status")->text, pd_status_name(result->status),
                 "JSON has the job's status");
    REQUIRE_NUMBER(problems->count, result->problem_count, "JSON has the job's problems");
    const pd_problem *problem = result->problems;
    MODEL_EACH(found, problems) {
        REQUIRE_TEXT(model_members(found, "code severity part offset length count message"),
                     MODEL_ROW(problem->code, pd_severity_name(problem->severity),
                               problem->part == PD_MAIN_PART ? "" : model_decimal(problem->part),
                               model_decimal(problem->offset),
                               problem->length ? model_decimal(problem->length) : "",
                               model_decimal(problem->count), problem->message),
                     "JSON has the job's problems");
        problem++;
    }
    model_forget();
}

static bool has_usual_layout(const pd_job *job) {
    return !job->header && !job->hides_callchains && !job->lines && !job->fields.added &&
           !job->fields.removed && strcmp(job->filter.event, "timehist") != 0;
}

/* Other records are not counted, and samples that lack a memory field are left out. */
static bool prints_just_the_samples(const pd_job *job) {
    return !tw_shows_records(job) &&
           !(job->fields.added & (PD_FIELD_ADDR | PD_FIELD_DATA_SRC | PD_FIELD_WEIGHT));
}

uint64_t fuzz_require_well_formed(const pd_job *job, bool has_two_inputs, test_result *result) {
    if (result->status != PD_COMPLETE && result->status != PD_DAMAGED) return FUZZ_NOT_COUNTED;
    pd_bytes output = pd_bytes_at(test_output(result), result->output.size);
    if (job->json && job_commands[job->command].json_schema)
        require_same_verdict(result, test_output(result));
    switch (job->command) {
    case PD_COMMAND_SCRIPT:
        if (!prints_just_the_samples(job)) return FUZZ_NOT_COUNTED;
        return job->json               ? count_lines(output)
               : has_usual_layout(job) ? count_script(output)
                                       : FUZZ_NOT_COUNTED;
    case PD_COMMAND_FOLDED: return count_folded(output, has_two_inputs);
    case PD_COMMAND_PPROF: return count_pprof(output, job->weigh_by_samples);
    case PD_COMMAND_FLAMEGRAPH: return count_flamegraph(output);
    case PD_COMMAND_REPORT: return job->json ? count_report(result) : FUZZ_NOT_COUNTED;
    default: return FUZZ_NOT_COUNTED;
    }
}
