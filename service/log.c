#include "service/log.h"

#include <inttypes.h>
#include <limits.h>
#include <time.h>
#include <unistd.h>

#include "service/text.h"

static void begin(text *line, const char *event) {
    struct timespec now;
    struct tm parts;
    char stamp[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    text_add(line, "{\"time\":\"%s.%03ldZ\"", stamp, now.tv_nsec / 1000000);
    text_add_member(line, "event", event);
}

static void end(text *line) {
    text_add(line, "}\n");
    /* One write, so that lines never mix. Nobody is left to tell if it fails. */
    if (write(STDERR_FILENO, line->data, line->size) < 0) return;
}

void log_request(const request_record *record) {
    char buffer[PIPE_BUF];
    text line = text_in(buffer, sizeof buffer);
    begin(&line, "request");
    text_add_member(&line, "id", record->id);
    text_add_member(&line, "client", record->client);
    text_add_member(&line, "method", record->method);
    text_add_member(&line, "route", name_of_route(record->route).text);
    text_add(&line, ",\"status\":%u", outcomes[record->result].status);
    text_add_member(&line, "result", outcomes[record->result].name);
    if (*record->code) text_add_member(&line, "code", record->code);
    if (record->is_cut_off) text_add(&line, ",\"cut_off\":true");
    text_add(&line, ",\"bytes_in\":%" PRIu64 ",\"bytes_out\":%" PRIu64 ",\"seconds\":%.6f",
             record->received, record->sent, (double)record->microseconds / 1e6);
    end(&line);
}

void log_event(const char *event, const char *key, const char *value) {
    char buffer[PIPE_BUF];
    text line = text_in(buffer, sizeof buffer);
    begin(&line, event);
    if (key) text_add_member(&line, key, value);
    end(&line);
}
