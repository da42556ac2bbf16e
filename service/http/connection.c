#include "service/http/connection.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "sandbox/os/files.h"
#include "service/http/linger.h"

/* Time to read what a client sent just before it shut its side, as `nc -N` does. */
enum { HUNG_UP_GRACE_MS = 1000 };

bool connection_is_suspended(const connection *client) {
    return client->phase == PHASE_WAITING || client->phase == PHASE_DECODE;
}

static uint64_t time_allowed(const connection *client) {
    const service_config *config = client->list->config;
    if (connection_is_suspended(client)) return JOB_NO_LIMIT;
    if (client->has_hung_up && client->phase != PHASE_REPLY) return HUNG_UP_GRACE_MS;
    return client->phase == PHASE_HEADERS ? config->header_timeout : config->idle_timeout;
}

void connection_enter(connection *client, connection_phase phase) {
    if (client->phase == PHASE_WAITING) client->list->waiting--;
    if (phase == PHASE_WAITING) client->list->waiting++;
    client->phase = phase;
    client->phase_start = clock_microseconds();
    client->deadline = loop_deadline(time_allowed(client));
}

void connection_suspend(connection *client, connection_phase phase) {
    connection_enter(client, phase);
    MHD_suspend_connection(client->http);
}

/* libmicrohttpd reads from a resumed connection before it calls us, and drops the request if the
 * client has shut its side, even with the whole request in its buffer. No option prevents that for
 * a request that was suspended at its headers. So for that one read, the library's descriptor is a
 * socket on which nothing ever arrives. */
void connection_resume(connection *client, connection_phase phase) {
    connection_enter(client, phase);
    client->hidden_socket = fcntl(client->socket.fd, F_DUPFD_CLOEXEC, 0);
    if (client->hidden_socket >= 0)
        dup3(client->list->silent_sockets[0], client->socket.fd, O_CLOEXEC);
    MHD_resume_connection(client->http);
}

void connection_wake(connection *client) {
    if (client->hidden_socket < 0) return;
    dup3(client->hidden_socket, client->socket.fd, O_CLOEXEC);
    file_close(&client->hidden_socket);
}

void connection_credit(connection *client, size_t bytes) {
    const service_config *config = client->list->config;
    uint64_t latest = loop_deadline(time_allowed(client));
    uint64_t earned = config->min_rate ? (uint64_t)bytes * 1000000 / config->min_rate : UINT64_MAX;
    if (client->deadline >= latest) return;
    client->deadline = earned < latest - client->deadline ? client->deadline + earned : latest;
}

bool connection_is_surplus(const connection *client) {
    const connection_list *list = client->list;
    uint64_t limit = list->config->max_connections;
    return list->count > limit && client->account->connections * list->accounts.count > limit;
}

void connection_set_upload_slot(connection *client, bool has_upload_slot) {
    if (client->has_upload_slot == has_upload_slot) return;
    client->has_upload_slot = has_upload_slot;
    if (has_upload_slot) {
        client->list->upload_slots++;
        client->account->upload_slots++;
    } else {
        client->list->upload_slots--;
        client->account->upload_slots--;
    }
}

static void stop_counting(connection *client) {
    if (client->is_cut_off) return;
    client->is_cut_off = true;
    connection_set_upload_slot(client, false);
    client->list->count--;
    client->account->connections--;
}

void connection_cut_off(connection *client, reply_kind why) {
    if (client->is_cut_off) return;
    connection_wake(client);
    if (client->interrupt) client->interrupt(client->owner, why);
    shutdown(client->socket.fd, SHUT_RDWR);
    stop_counting(client);
}

/* A client that has shut only its sending side cannot be told from one that has closed its socket,
 * so both keep their decodes. A reset shows that the client has gone. */
static void notice_hang_up(void *owner) {
    connection *client = owner;
    client->has_hung_up = true;
    /* During a reply, libmicrohttpd knows better whether all of it was sent. */
    if (client->phase == PHASE_REPLY) return;
    if (client->socket.events & (EPOLLERR | EPOLLHUP))
        connection_cut_off(client, REPLY_ABANDONED);
    else
        client->deadline = loop_deadline(time_allowed(client));
}

bool connections_open(connection_list *list, const service_config *config) {
    *list = (connection_list){.config = config};
    TAILQ_INIT(&list->accounts.all);
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0,
                      list->silent_sockets) == 0;
}

connection *connection_open(connection_list *list, struct MHD_Connection *http) {
    int socket = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    ip_address peer = address_of_socket(
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    client_account *account = account_open(&list->accounts, (client_identity){.address = peer});
    connection *client = account ? malloc(sizeof *client) : NULL;
    if (client) {
        *client = (connection){list,
                               http,
                               .socket = {.fd = socket, notice_hang_up, client},
                               .hidden_socket = -1,
                               .peer = peer,
                               .account = account,
                               .phase_start = clock_microseconds(),
                               .deadline = loop_deadline(list->config->header_timeout)};
    }
    if (!client || !loop_add(&client->socket, EPOLLRDHUP | EPOLLET)) {
        shutdown(socket, SHUT_RDWR);
        if (account) account_close(&list->accounts, account);
        free(client);
        return NULL;
    }
    LIST_INSERT_HEAD(&list->open, client, link);
    list->count++;
    account->connections++;
    return client;
}

void connection_close(connection *client) {
    connection_wake(client);
    loop_remove(&client->socket);
    if (client->has_unread_body) linger_on(client->socket.fd);
    stop_counting(client);
    account_close(&client->list->accounts, client->account);
    LIST_REMOVE(client, link);
    free(client);
}

void connection_identify(connection *client, client_identity identity) {
    client_account *account = account_open(&client->list->accounts, identity);
    if (!account) return;
    account->connections++;
    client->account->connections--;
    account_close(&client->list->accounts, client->account);
    client->account = account;
}

void connections_check_deadlines(connection_list *list) {
    uint64_t now = clock_microseconds();
    for (connection *each = LIST_FIRST(&list->open); each; each = LIST_NEXT(each, link)) {
        if (each->deadline > now) continue;
        connection_cut_off(each, each->has_hung_up ? REPLY_ABANDONED : REPLY_SLOW_CLIENT);
    }
}

void connections_abandon(connection_list *list) {
    for (connection *each = LIST_FIRST(&list->open); each; each = LIST_NEXT(each, link)) {
        connection_cut_off(each, REPLY_DRAINING);
    }
}
