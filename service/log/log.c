#include "service/log/log.h"

#include <inttypes.h>
#include <limits.h>
#include <time.h>

#include "service/base/json_member.h"
#include "service/log/sink.h"

static void begin(pd_byte_writer *line, const char *event) {
    struct timespec now;
    struct tm parts;
    char stamp[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    pd_write_format(line, "{\"time\":\"%s.%03ldZ\"", stamp, now.tv_nsec / 1000000);
    write_json_member(line, "event", event);
}

static void end(pd_byte_writer *line) {
    pd_write_format(line, "}\n");
    log_sink_add(pd_bytes_at(line->buffer, line->used));
}

void log_catch_up(void) {
    static uint64_t reported;
    log_sink_flush();
    uint64_t dropped = log_sink_dropped();
    if (dropped == reported || log_sink_has_backlog()) return;
    char buffer[PIPE_BUF];
    pd_byte_writer line = pd_byte_writer_over(buffer, sizeof buffer);
    begin(&line, "lines-dropped");
    pd_write_format(&line, ",\"count\":%" PRIu64, dropped - reported);
    pd_write_format(&line, "}\n");
    if (log_sink_offer(pd_bytes_at(line.buffer, line.used))) reported = dropped;
}

void log_request(const request_record *record) {
    char buffer[PIPE_BUF];
    pd_byte_writer line = pd_byte_writer_over(buffer, sizeof buffer);
    begin(&line, "request");
    write_json_member(&line, "id", record->id);
    write_json_member(&line, "client", record->client.text);
    if (record->token) pd_write_format(&line, ",\"token\":%u", record->token);
    write_json_member(&line, "method", record->method);
    write_json_member(&line, "route", name_of_route(record->route).text);
    pd_write_format(&line, ",\"status\":%u", reply_kinds[record->result].status);
    write_json_member(&line, "result", reply_kinds[record->result].name);
    if (*record->code) write_json_member(&line, "code", record->code);
    if (record->is_cut_off) pd_write_format(&line, ",\"cut_off\":true");
    pd_write_format(&line, ",\"bytes_in\":%" PRIu64 ",\"bytes_out\":%" PRIu64 ",\"seconds\":%.6f",
                    record->received, record->sent, (double)record->microseconds / 1e6);
    end(&line);
}

void log_event(const char *event, const char *key, const char *value) {
    char buffer[PIPE_BUF];
    pd_byte_writer line = pd_byte_writer_over(buffer, sizeof buffer);
    begin(&line, event);
    if (key) write_json_member(&line, key, value);
    end(&line);
}
