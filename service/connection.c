#include "service/connection.h"

#include <arpa/inet.h>
#include <stdlib.h>

#include "service/linger.h"

/* Time to read what a client sent just before it shut its side, as `nc -N` does. */
enum { HUNG_UP_GRACE_MS = 1000 };

static void set_deadline(connection *client, uint64_t milliseconds) {
    if (client->has_hung_up && client->phase != PHASE_REPLY) milliseconds = HUNG_UP_GRACE_MS;
    client->deadline = loop_deadline(milliseconds);
}

void connection_enter(connection *client, connection_phase phase) {
    const service_config *config = client->list->config;
    client->phase = phase;
    set_deadline(client, phase == PHASE_HEADERS  ? config->header_timeout
                         : phase == PHASE_DECODE ? JOB_NO_LIMIT
                                                 : config->idle_timeout);
}

void connection_credit(connection *client, size_t bytes) {
    const service_config *config = client->list->config;
    uint64_t latest = loop_deadline(config->idle_timeout);
    uint64_t earned = config->min_rate ? (uint64_t)bytes * 1000000 / config->min_rate : UINT64_MAX;
    if (client->deadline >= latest) return;
    client->deadline = earned < latest - client->deadline ? client->deadline + earned : latest;
}

/* libmicrohttpd closes the connection when it sees the socket dead. */
static void cut_off(connection *client, http_outcome why) {
    if (client->interrupt) client->interrupt(client->owner, why);
    shutdown(client->socket.fd, SHUT_RDWR);
    client->deadline = UINT64_MAX;
}

/* A client that has shut only its sending side cannot be told from one that has gone. */
static void notice_hang_up(void *owner) {
    connection *client = owner;
    client->has_hung_up = true;
    if (client->phase == PHASE_UPLOAD || client->phase == PHASE_DECODE) {
        cut_off(client, OUTCOME_ABANDONED);
    } else if (client->phase != PHASE_REPLY) {
        set_deadline(client, HUNG_UP_GRACE_MS);
    }
}

static void note_address(connection *client) {
    const void *peer =
        MHD_get_connection_info(client->http, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    const struct sockaddr_in *v4 = peer;
    const struct sockaddr_in6 *v6 = peer;
    inet_ntop(v4->sin_family,
              v4->sin_family == AF_INET ? (const void *)&v4->sin_addr : &v6->sin6_addr,
              client->address, sizeof client->address);
}

static connection *open_connection(connection_list *list, struct MHD_Connection *http) {
    int socket = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    connection *client = malloc(sizeof *client);
    if (client) *client = (connection){list, http, .socket = {socket, notice_hang_up, client}};
    if (!client || !loop_add(&client->socket, EPOLLRDHUP | EPOLLONESHOT)) {
        shutdown(socket, SHUT_RDWR);
        free(client);
        return NULL;
    }
    note_address(client);
    set_deadline(client, list->config->header_timeout);
    LIST_INSERT_HEAD(&list->open, client, link);
    list->count++;
    return client;
}

static void close_connection(connection *client) {
    loop_remove(&client->socket);
    if (client->has_unread_body) linger_on(client->socket.fd);
    LIST_REMOVE(client, link);
    client->list->count--;
    free(client);
}

void connection_notice(void *list, struct MHD_Connection *http, void **context,
                       enum MHD_ConnectionNotificationCode code) {
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = open_connection(list, http);
    } else if (*context) {
        close_connection(*context);
    }
}

void connections_check_deadlines(connection_list *list) {
    uint64_t now = clock_microseconds();
    for (connection *each = LIST_FIRST(&list->open); each; each = LIST_NEXT(each, link)) {
        if (each->deadline > now) continue;
        cut_off(each, each->has_hung_up ? OUTCOME_ABANDONED : OUTCOME_SLOW_CLIENT);
    }
}

void connections_abandon(connection_list *list) {
    for (connection *each = LIST_FIRST(&list->open); each; each = LIST_NEXT(each, link)) {
        cut_off(each, OUTCOME_DRAINING);
    }
}
