#include "sandbox/supervisor/output/relay.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/byte_writer.h"
#include "job/quantities.h"
#include "sandbox/os/files.h"
#include "sandbox/supervisor/output/verdict.h"
#include "web/pages.h"

enum { MAX_VERDICT = 64 << 20 };

static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static uint8_t buffer[TEXT_FILTER_MAX_OUTPUT(RELAY_PIECE_SIZE)]; /* one piece, once treated */

static bool buffers_verdict(const relay *r) {
    return job_commands[r->request->settings.job.command].gives_verdict;
}

void relay_open(relay *r, const sandbox_request *request, outcome *o) {
    job_format format = job_format_of(&request->settings.job);
    *r = (relay){request, o, format, .filter.json = format == JOB_JSON};
    if (format == JOB_BINARY && isatty(request->output))
        outcome_abort(o, SANDBOX_CANNOT_WRITE, 0, "binary output is never written to a terminal");
}

static bool write_out(relay *r, pd_bytes bytes) {
    return file_write_all(r->request->output, bytes) ||
           outcome_abort(r->outcome, SANDBOX_CANNOT_WRITE, errno, "cannot write the output");
}

static void hold(relay *r, pd_bytes bytes) {
    size_t size = (size_t)r->size + bytes.size;
    PD_ASSERT(size > 0);
    if (size > MAX_VERDICT) {
        outcome_abort(r->outcome, SANDBOX_OUTPUT_LIMIT, 0,
                      "the result is over the fixed limit of %s",
                      quantity_show_size(MAX_VERDICT).text);
        return;
    }
    uint8_t *grown = realloc(r->verdict, size);
    if (!grown) {
        outcome_abort(r->outcome, SANDBOX_OUTPUT_LIMIT, ENOMEM, "cannot hold the result");
        return;
    }
    r->verdict = grown;
    pd_copy_into(grown + r->size, bytes.size, bytes);
}

/* repair and `records --show-memory` copy stack dumps, which may expand further than other bytes.
 */
static uint64_t output_limit(const relay *r) {
    const job_settings *settings = &r->request->settings;
    const pd_job *job = &settings->job;
    bool copies_stacks = job->command == PD_COMMAND_REPAIR ? !job->scrub : job->show_memory;
    uint64_t ratio = settings->output_ratio * (copies_stacks ? PD_STACK_EXPANSION : 1);
    return pd_add_capped(settings->max_output, pd_multiply_capped(r->input_size, ratio));
}

static void stop_at_limit(relay *r, pd_bytes fitting) {
    if (!buffers_verdict(r) && (r->format == JOB_TEXT || r->format == JOB_JSON)) {
        const uint8_t *end = memrchr(fitting.data, '\n', fitting.size);
        if (end) write_out(r, pd_bytes_at(fitting.data, (size_t)(end + 1 - fitting.data)));
    }
    outcome_abort(r->outcome, SANDBOX_OUTPUT_LIMIT, 0,
                  "the output is over the limit of %s; --max-output raises it",
                  quantity_show_size(output_limit(r)).text);
}

static void pass(relay *r, pd_bytes treated) {
    if (outcome_is_aborted(r->outcome) || treated.size == 0) return;
    uint64_t allowed = output_limit(r) - pd_min(r->size, output_limit(r));
    if (treated.size > allowed) {
        stop_at_limit(r, pd_bytes_at(treated.data, (size_t)allowed));
        return;
    }
    if (buffers_verdict(r))
        hold(r, treated);
    else
        write_out(r, treated);
    r->size += treated.size;
}

static void pass_page_data(relay *r, pd_bytes data, bool is_last) {
    if (r->size == 0) pass(r, pd_string(pd_flamegraph_head));
    pd_byte_writer out = pd_byte_writer_over(buffer, sizeof buffer);
    unsigned bits = r->bits, count = r->bit_count;
    for (size_t i = 0; i < data.size; i++) {
        bits = bits << 8 | data.data[i];
        for (count += 8; count >= 6; count -= 6)
            pd_write_u8(&out, (uint8_t)base64[bits >> (count - 6) & 63]);
    }
    r->bits = bits;
    r->bit_count = count;
    if (is_last && count)
        pd_write_format(&out, "%c%s", base64[bits << (6 - count) & 63], count == 2 ? "==" : "=");
    PD_ASSERT(!out.failed);
    pass(r, pd_written(&out));
    if (is_last) pass(r, pd_string(pd_flamegraph_tail));
}

void relay_piece(relay *r, pd_bytes piece) {
    switch (r->format) {
    case JOB_BINARY: pass(r, piece); break;
    case JOB_PAGE: pass_page_data(r, piece, false); break;
    default: pass(r, text_filter_piece(&r->filter, buffer, piece));
    }
}

static bool write_verdict(relay *r) {
    outcome *o = r->outcome;
    char text[VERDICT_MAX_SIZE];
    pd_bytes pieces[2] = {0}, given = pd_bytes_at(r->verdict, (size_t)r->size);
    if (!outcome_is_aborted(o) && !verdict_add_name(text, &r->request->settings.job, given, pieces))
        outcome_abort(o, SANDBOX_BAD_MESSAGE, 0, "the worker's verdict is malformed");
    if (!outcome_is_aborted(o)) return write_out(r, pieces[0]) && write_out(r, pieces[1]);
    if (o->result.ending == SANDBOX_CANCELLED) return false;
    pd_problem problem = outcome_own_problem(o);
    return write_out(r,
                     verdict_format(text, &r->request->settings.job, o->result.status, &problem));
}

void relay_close(relay *r) {
    sandbox_result *result = &r->outcome->result;
    bool usable = result->status == PD_COMPLETE || result->status == PD_DAMAGED;
    if (r->format == JOB_PAGE && usable) pass_page_data(r, pd_string(""), true);
    if (r->filter.held_size) pass(r, text_filter_end(&r->filter, buffer));
    result->output_is_whole =
        buffers_verdict(r) ? write_verdict(r) : usable && !outcome_is_aborted(r->outcome);
}
