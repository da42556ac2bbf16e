#include "service/http/reply.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "service/base/json_member.h"
#include "web/pages.h"

/* Made by pd_embed_page. */
extern const char openapi_head[];

enum { MAX_HEADERS = 12, MAX_PROBLEM = 4 * PD_MAX_MESSAGE, SEND_BLOCK = 64 * 1024 };

typedef struct header_list {
    unsigned count;
    struct {
        const char *name, *value;
    } items[MAX_HEADERS];
    char policy[512], date[32];
} header_list;

static void add(header_list *headers, const char *name, const char *value) {
    headers->items[headers->count].name = name;
    headers->items[headers->count++].value = value;
}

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

static void list_headers(const request *self, bool is_last, header_list *headers) {
    reply_kind result = self->record.result;
    pd_byte_writer policy = pd_byte_writer_over(headers->policy, sizeof headers->policy);
    write_policy(self, &policy);
    struct tm parts;
    strftime(headers->date, sizeof headers->date, "%a, %d %b %Y %H:%M:%S GMT",
             gmtime_r(&(time_t){time(NULL)}, &parts));
    headers->count = 0;
    if (is_last) add(headers, "Connection", "close");
    add(headers, "Date", headers->date);
    add(headers, "Content-Type", content_type(self));
    add(headers, "X-Content-Type-Options", "nosniff");
    add(headers, "Content-Security-Policy", headers->policy);
    add(headers, "Cache-Control", "no-store");
    add(headers, "X-Request-Id", self->record.id);
    if (self->was_decoded) {
        pd_status verdict = result == REPLY_FAILED ? PD_FAILED : self->task.result.run.status;
        add(headers, "Perfdecode-Status", pd_status_name(verdict));
        const char *problems = self->task.result.problems;
        if (*problems) add(headers, "Perfdecode-Problems", problems);
    }
    if (result == REPLY_UNAUTHORIZED) add(headers, "WWW-Authenticate", "Bearer");
    if (result == REPLY_BAD_METHOD) {
        add(headers, "Allow", route_is_command(self->record.route) ? "POST, PUT" : "GET, HEAD");
    }
    unsigned status = reply_kinds[result].status;
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE) {
        add(headers, "Retry-After", "1");
    }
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
    ssize_t count = pread(self->task.output.fd, buffer, size, (off_t)offset);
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
        service_gauges now = {&server->pool, server->connections.count,
                              server->connections.accounts.count, server->is_draining};
        metrics_write(&server->metrics, now, &made);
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
    header_list headers;
    bool is_unwanted = connection_is_surplus(self->client);
    list_headers(self, self->server->is_draining || is_unwanted, &headers);
    enum MHD_Result fine = MHD_YES;
    for (unsigned i = 0; fine && i < headers.count; i++) {
        fine = MHD_add_response_header(response, headers.items[i].name, headers.items[i].value);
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
    header_list headers;
    write_problem(self, &body);
    list_headers(self, true, &headers);
    unsigned status = reply_kinds[self->record.result].status;
    pd_write_format(&all, "HTTP/1.1 %u %s\r\n", status, MHD_get_reason_phrase_for(status));
    for (unsigned i = 0; i < headers.count; i++) {
        pd_write_format(&all, "%s: %s\r\n", headers.items[i].name, headers.items[i].value);
    }
    pd_write_format(&all, "Content-Length: %zu\r\n\r\n%s", body.used, body_buffer);
    ssize_t sent = send(self->client->socket.fd, buffer, all.used, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent == (ssize_t)all.used) self->record.sent = body.used;
}
