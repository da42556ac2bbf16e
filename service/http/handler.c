#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "service/http/linger.h"
#include "service/http/request.h"

static void release(request *self) {
    http_server *server = self->server;
    pool_cancel(&server->pool, &self->task);
    stored_file_close(&server->storage, &self->task.input);
    stored_file_close(&server->storage, &self->task.output);
}

/* Ends a request wherever it stands, and tells the client why if no reply has begun. The caller
 * then closes the connection. */
static void interrupt(void *owner, reply_kind why) {
    request *self = owner;
    if (self->is_interrupted) return;
    self->is_interrupted = true;
    release(self);
    if (self->has_replied) return;
    self->record.result = why;
    if (self->was_decoded) { /* the decode has ended, but its result will not be sent */
        self->was_decoded = false;
        self->record.code = "";
        *self->detail = '\0';
    }
    if (why != REPLY_ABANDONED) reply_abruptly(self);
    if (!connection_is_suspended(self->client)) return;
    connection_resume(self->client, PHASE_REPLY);
    connection_wake(self->client); /* so that libmicrohttpd sees the real socket end */
}

void *request_begin(void *server, const char *uri, struct MHD_Connection *http) {
    (void)uri;
    connection *client =
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    request *self = client && !client->is_cut_off ? calloc(1, sizeof *self) : NULL;
    if (!self) return NULL;
    self->server = server;
    self->client = client;
    self->start_time = clock_microseconds();
    self->record = (request_record){.client = address_show(client->peer),
                                    .method = "other",
                                    .route = ROUTE_OTHER,
                                    .code = self->task.result.run.code};
    uint64_t id;
    if (getrandom(&id, sizeof id, GRND_NONBLOCK) != sizeof id) id = self->start_time;
    snprintf(self->record.id, sizeof self->record.id, "%016" PRIx64, id);
    client->interrupt = interrupt;
    client->owner = self;
    connection_enter(client, PHASE_HEADERS);
    return self;
}

static enum MHD_Result answer(request *self) {
    if (reply_kinds[self->record.result].status != MHD_HTTP_OK) release(self);
    connection_enter(self->client, PHASE_REPLY);
    self->has_replied = true;
    return reply_queue(self);
}

static bool is_admitted_before(const connection *one, const connection *other) {
    if (one->has_upload_slot != other->has_upload_slot) return one->has_upload_slot;
    if (one->account->upload_slots != other->account->upload_slots) {
        return one->account->upload_slots < other->account->upload_slots;
    }
    return one->phase_start < other->phase_start;
}

void requests_stop_waiting(connection_list *connections) {
    while (connections->waiting > 0) {
        connection *next = NULL;
        for (connection *each = LIST_FIRST(&connections->open); each;
             each = LIST_NEXT(each, link)) {
            if (each->phase != PHASE_WAITING) continue;
            if (!next || is_admitted_before(each, next)) next = each;
        }
        if (!next || !admit_to_upload_slot(next->owner)) return;
        connection_resume(next, PHASE_HEADERS);
    }
}

static enum MHD_Result take_headers(request *self, const char *path, const char *method) {
    if (!self->has_waited) {
        body_headers body = admit_request(self, path, method);
        self->client->has_unread_body = body.is_ambiguous || body.is_chunked || body.length > 0;
        if (!self->record.result &&
            (self->client->list->waiting > 0 || !admit_to_upload_slot(self))) {
            self->has_waited = true;
            connection_suspend(self->client, PHASE_WAITING);
            return MHD_YES;
        }
    }
    /* A reply queued now takes the place of "100 Continue", and closes the connection. */
    if (self->record.result && self->client->has_unread_body) return answer(self);
    if (!self->record.result) {
        self->is_upload = true;
        self->server->uploads++;
    }
    connection_enter(self->client, PHASE_UPLOAD);
    return MHD_YES;
}

static enum MHD_Result take_body(request *self, const char *bytes, size_t size) {
    http_server *server = self->server;
    self->record.received += size;
    connection_credit(self->client, size);
    reply_kind refusal = admit_size(self, self->record.received);
    if (!refusal && !stored_file_append(&server->storage, &self->task.input, bytes, size)) {
        refusal = REPLY_SPOOL_FULL;
    }
    if (refusal) interrupt(self, refusal);
    return refusal ? MHD_NO : MHD_YES;
}

static void take_result(void *owner) {
    request *self = owner;
    stored_file_close(&self->server->storage, &self->task.input);
    const sandbox_result *run = &self->task.result.run;
    self->record.result = self->task.refusal ? self->task.refusal : reply_to_decode(run);
    /* A full disk says nothing about the upload, whoever met it. */
    if (!self->task.refusal && self->record.result != REPLY_SPOOL_FULL) {
        self->was_decoded = true;
        memcpy(self->detail, run->message, sizeof self->detail);
    }
    connection_resume(self->client, PHASE_REPLY);
}

static enum MHD_Result take_end_of_body(request *self) {
    self->client->has_unread_body = false;
    if (self->record.result) return answer(self);

    connection_suspend(self->client, PHASE_DECODE);
    self->task.account = self->client->account;
    self->task.done = take_result;
    self->task.owner = self;
    pool_submit(&self->server->pool, &self->task);
    return MHD_YES;
}

enum MHD_Result request_advance(void *unused, struct MHD_Connection *http, const char *path,
                                const char *method, const char *version, const char *bytes,
                                size_t *size, void **context) {
    (void)unused;
    (void)http;
    (void)version;
    request *self = *context;
    if (!self || self->is_interrupted) return MHD_NO;
    connection_wake(self->client);
    if (self->client->phase == PHASE_HEADERS) return take_headers(self, path, method);
    if (*size == 0) return take_end_of_body(self);
    size_t taken = *size;
    *size = 0;
    return take_body(self, bytes, taken);
}

void request_end(void *unused, struct MHD_Connection *http, void **context,
                 enum MHD_RequestTerminationCode code) {
    (void)unused;
    (void)http;
    request *self = *context;
    if (!self) return;
    connection *client = self->client;
    request_record *record = &self->record;
    connection_wake(client);
    release(self);
    if (!record->result) record->result = REPLY_ABANDONED;
    record->is_cut_off = reply_kinds[record->result].status == MHD_HTTP_OK &&
                         code != MHD_REQUEST_TERMINATED_COMPLETED_OK;
    record->microseconds = clock_microseconds() - self->start_time;
    log_request(record);
    metrics_count(&self->server->metrics, record);
    if (self->is_upload) self->server->uploads--;
    /* When we exit, the container's network may go too. So wait until the client has the whole
     * reply. */
    if (self->is_upload && self->server->is_draining) linger_on(client->socket.fd);
    client->interrupt = NULL;
    connection_set_upload_slot(client, false);
    connection_enter(client, PHASE_IDLE);
    free(self);
    *context = NULL;
}
