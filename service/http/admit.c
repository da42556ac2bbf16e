#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "job/quantities.h"
#include "service/http/eviction.h"
#include "service/http/request.h"

static const char *known_method(const char *method) {
    static const char *const methods[] = {"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        if (strcmp(method, methods[i]) == 0) return methods[i];
    }
    return "other";
}

static enum MHD_Result add_header(void *body, enum MHD_ValueKind kind, const char *name,
                                  const char *value) {
    (void)kind;
    body_headers_add(body, name, value ? value : "");
    return MHD_YES;
}

static enum MHD_Result add_hops(void *chain, enum MHD_ValueKind kind, const char *name,
                                const char *value) {
    (void)kind;
    if (value && strcasecmp(name, "X-Forwarded-For") == 0) forwarding_add(chain, value);
    return MHD_YES;
}

static enum MHD_Result add_parameter(void *owner, enum MHD_ValueKind kind, const char *name,
                                     size_t name_size, const char *value, size_t value_size) {
    (void)kind;
    request *self = owner;
    if (name_size + value_size == 0 ||
        job_request_add(&self->task.job, (pd_bytes){(const uint8_t *)name, name_size},
                        (pd_bytes){(const uint8_t *)value, value_size})) {
        return MHD_YES;
    }
    self->record.result = REPLY_BAD_OPTION;
    return MHD_NO;
}

static bool read_query(request *self) {
    self->task.job.command = self->record.route;
    MHD_get_connection_values_n(self->client->http, MHD_GET_ARGUMENT_KIND, add_parameter, self);
    job_settings settings;
    if (self->record.result || !parse_job_request(&self->task.job, self->server->config, &settings,
                                                  self->detail, sizeof self->detail)) {
        return false;
    }
    self->format = job_format_of(&settings.job);
    return true;
}

reply_kind admit_size(request *self, uint64_t size) {
    uint64_t limit = self->server->config->max_upload;
    if (size <= limit) return REPLY_NONE;
    snprintf(self->detail, sizeof self->detail, "the upload is larger than %s (--max-upload)",
             quantity_show_size(limit).text);
    return REPLY_TOO_LARGE;
}

/* Mistakes in the request are reported before a full queue, because trying again would not fix
 * them. */
static reply_kind admit_upload(request *self, const char *method, const body_headers *body) {
    http_server *server = self->server;
    if (strcmp(method, "POST") != 0 && strcmp(method, "PUT") != 0) return REPLY_BAD_METHOD;
    if (!read_query(self)) return REPLY_BAD_OPTION;
    if (body->is_multipart) return REPLY_NOT_PERF_DATA;
    if (admit_size(self, body->length)) return REPLY_TOO_LARGE;
    if (server->is_draining) return REPLY_DRAINING;
    const client_account *account = self->client->account;
    if (pool_is_full_for(&server->pool, account)) return REPLY_QUEUE_FULL;
    if (!storage_could_take(&server->storage, &server->connections.accounts, account,
                            body->length)) {
        return REPLY_SPOOL_FULL;
    }
    return REPLY_NONE;
}

bool admit_to_upload_slot(request *self) {
    http_server *server = self->server;
    connection *client = self->client;
    if (server->is_draining) {
        self->record.result = REPLY_DRAINING;
        return true;
    }
    if (!client->has_upload_slot && !evict_for_upload_slot(&server->connections, client->account))
        return false;
    connection_set_upload_slot(client, true);
    file_opening opening = stored_file_open(&server->storage, client->account, &self->task.input);
    if (opening == FILE_FAILED) self->record.result = REPLY_SPOOL_FULL;
    return opening != FILE_TRY_LATER;
}

static reply_kind admit_page(request *self, const char *method, const body_headers *body) {
    http_server *server = self->server;
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) return REPLY_BAD_METHOD;
    if (body->is_chunked || body->length > 0) return REPLY_BAD_REQUEST;
    if (self->record.route != ROUTE_READY) return REPLY_OK;
    if (server->is_draining) return REPLY_DRAINING;
    bool is_ready = server->pool.sandbox_works && !storage_is_failing(&server->storage);
    return is_ready ? REPLY_OK : REPLY_NOT_READY;
}

/* Returns whether the client has a token. One that everybody shares tells nobody apart. */
static bool identify(request *self) {
    connection *client = self->client;
    const token_list *tokens = self->server->tokens;
    unsigned token = tokens_find(
        tokens, MHD_lookup_connection_value(client->http, MHD_HEADER_KIND, "Authorization"));
    forwarding chain = {&self->server->proxies, client->peer, client->peer};
    MHD_get_connection_values(client->http, MHD_HEADER_KIND, add_hops, &chain);
    self->record.token = tokens->count > 1 ? token : 0;
    self->record.client = address_show(chain.origin);
    connection_identify(client, (client_identity){self->record.token, chain.origin});
    return token != 0;
}

static reply_kind decide(request *self, const char *path, const char *method,
                         const body_headers *body) {
    bool has_token = identify(self);
    bool needs_token = self->server->tokens->count > 0 && strncmp(path, "/v1/", 4) == 0;
    if (body->is_ambiguous) return REPLY_BAD_REQUEST;
    if (needs_token && !has_token) return REPLY_UNAUTHORIZED;
    if (self->record.route == ROUTE_OTHER) return REPLY_NOT_FOUND;
    return route_is_command(self->record.route) ? admit_upload(self, method, body)
                                                : admit_page(self, method, body);
}

body_headers admit_request(request *self, const char *path, const char *method) {
    body_headers body = {0};
    MHD_get_connection_values(self->client->http, MHD_HEADER_KIND, add_header, &body);
    self->record.method = known_method(method);
    self->record.route = route_of(path);
    self->record.result = decide(self, path, method, &body);
    return body;
}
