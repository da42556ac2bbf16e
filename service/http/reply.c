#include <string.h>
#include <time.h>
#include <unistd.h>

#include "service/http/request.h"
#include "web/pages.h"

/* Made by pd_embed_page. */
extern const char openapi_head[];

enum { MAX_HEADERS = 12, MAX_PROBLEM = 4 * PD_MAX_MESSAGE, SEND_BLOCK = 64 * 1024 };

/* A header whose value is NULL is left out. */
typedef struct header_list {
    struct header {
        const char *name, *value;
    } items[MAX_HEADERS];
} header_list;

static bool is_error(const request *self) {
    return reply_kinds[self->record.result].status != MHD_HTTP_OK;
}

static const char *content_type(const request *self) {
    unsigned route = self->record.route;
    if (is_error(self)) return "application/problem+json";
    if (route == ROUTE_METRICS) return "text/plain; version=0.0.4; charset=utf-8";
    if (route_is_command(route)) return job_media_type((pd_command)route, self->format);
    if (route == ROUTE_OPENAPI) return "application/json";
    return route == ROUTE_PAGE ? "text/html; charset=utf-8" : "text/plain; charset=utf-8";
}

/* `sandbox` gives a reply an origin of its own. The upload page shows a flame graph in a sandboxed
 * frame, which inherits the page's policy: hence the flame graph's hashes there. */
static void write_policy(const request *self, pd_byte_writer *policy) {
    pd_write_format(policy, "default-src 'none'; base-uri 'none'; form-action 'none'; "
                            "frame-ancestors 'none'; ");
    if (!is_error(self) && self->record.route == ROUTE_PAGE) {
        pd_write_format(policy,
                        "style-src %s %s; script-src %s %s; img-src data:; connect-src 'self'; "
                        "frame-src blob:; require-trusted-types-for 'script'",
                        pd_upload_style_hash, pd_flamegraph_style_hash, pd_upload_script_hash,
                        pd_flamegraph_script_hash);
    } else if (!is_error(self) && self->format == JOB_PAGE) {
        pd_write_format(policy, "style-src %s; script-src %s; img-src data:; sandbox allow-scripts",
                        pd_flamegraph_style_hash, pd_flamegraph_script_hash);
    } else {
        pd_write_format(policy, "sandbox");
    }
}

/* The values last until the next call. */
static header_list list_headers(const request *self, bool is_last) {
    static char policy[512], date[32];
    pd_byte_writer w = pd_byte_writer_over(policy, sizeof policy);
    write_policy(self, &w);
    struct tm parts;
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT",
             gmtime_r(&(time_t){time(NULL)}, &parts));
    reply_kind result = self->record.result;
    unsigned status = reply_kinds[result].status;
    pd_status verdict = result == REPLY_FAILED ? PD_FAILED : self->task.result.run.status;
    const char *problems = self->task.result.problems;
    const char *methods = route_is_command(self->record.route) ? "POST, PUT" : "GET, HEAD";
    bool may_retry = status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE;
    return (header_list){{
        {"Connection", is_last ? "close" : NULL},
        {"Date", date},
        {"Content-Type", content_type(self)},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy", policy},
        {"Cache-Control", "no-store"},
        {"X-Request-Id", self->record.id},
        {"Perfdecode-Status", self->was_decoded ? pd_status_name(verdict) : NULL},
        {"Perfdecode-Problems", self->was_decoded && *problems ? problems : NULL},
        {"WWW-Authenticate", result == REPLY_UNAUTHORIZED ? "Bearer" : NULL},
        {"Allow", result == REPLY_BAD_METHOD ? methods : NULL},
        {"Retry-After", may_retry ? "1" : NULL},
    }};
}

static void write_problem(const request *self, pd_byte_writer *body) {
    const reply_facts *facts = &reply_kinds[self->record.result];
    pd_write_format(body, "{\"status\":%u", facts->status);
    write_json_member(body, "title", MHD_get_reason_phrase_for(facts->status));
    write_json_member(body, "code", *self->record.code ? self->record.code : facts->name);
    write_json_member(body, "detail", *self->detail ? self->detail : facts->detail);
    write_json_member(body, "request_id", self->record.id);
    pd_write_format(body, "}\n");
}

static ssize_t read_output(void *owner, uint64_t offset, char *buffer, size_t size) {
    request *self = owner;
    if (!self->task.output.is_open) return MHD_CONTENT_READER_END_WITH_ERROR;
    ssize_t count = stored_file_read(&self->task.output, buffer, size, offset);
    if (count <= 0) return MHD_CONTENT_READER_END_WITH_ERROR;
    self->record.sent += (uint64_t)count;
    connection_credit(self->client, (size_t)count);
    return count;
}

static struct MHD_Response *make_response(request *self) {
    static char buffer[MAX_METRICS_TEXT];
    pd_byte_writer made = pd_byte_writer_over(buffer, sizeof buffer);
    const char *body = buffer;
    buffer[0] = 0;
    if (is_error(self)) {
        write_problem(self, &made);
    } else if (self->task.output.size > 0) {
        return MHD_create_response_from_callback(self->task.output.size, SEND_BLOCK, read_output,
                                                 self, NULL);
    } else if (self->record.route == ROUTE_METRICS) {
        const http_server *server = self->server;
        metrics_write(&server->metrics, &server->pool, &server->connections, server->is_draining,
                      &made);
    } else if (self->record.route == ROUTE_PAGE) {
        body = pd_upload_head;
    } else if (self->record.route == ROUTE_OPENAPI) {
        body = openapi_head;
    } else if (!self->is_upload) {
        body = "ok\n";
    }
    self->record.sent = strlen(body);
    return MHD_create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY);
}

enum MHD_Result reply_queue(request *self) {
    struct MHD_Response *response = make_response(self);
    if (!response) return MHD_NO;
    header_list headers =
        list_headers(self, self->server->is_draining || connection_is_surplus(self->client));
    enum MHD_Result fine = MHD_YES;
    for (const struct header *each = headers.items; each < headers.items + MAX_HEADERS; each++) {
        if (fine && each->value) fine = MHD_add_response_header(response, each->name, each->value);
    }
    if (fine) {
        fine = MHD_queue_response(self->client->http, reply_kinds[self->record.result].status,
                                  response);
    }
    MHD_destroy_response(response);
    return fine;
}

void reply_abruptly(request *self) {
    char body_buffer[MAX_PROBLEM], buffer[2 * MAX_PROBLEM];
    pd_byte_writer body = pd_byte_writer_over(body_buffer, sizeof body_buffer);
    pd_byte_writer all = pd_byte_writer_over(buffer, sizeof buffer);
    header_list headers = list_headers(self, true);
    write_problem(self, &body);
    unsigned status = reply_kinds[self->record.result].status;
    pd_write_format(&all, "HTTP/1.1 %u %s\r\n", status, MHD_get_reason_phrase_for(status));
    for (const struct header *each = headers.items; each < headers.items + MAX_HEADERS; each++) {
        if (each->value) pd_write_format(&all, "%s: %s\r\n", each->name, each->value);
    }
    pd_write_format(&all, "Content-Length: %zu\r\n\r\n%s", body.used, body_buffer);
    ssize_t sent = send(self->client->socket.fd, buffer, all.used, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent == (ssize_t)all.used) self->record.sent = body.used;
}
