/* Watches each client: how long it may take, and whether it has left. */
#ifndef SERVICE_CONNECTION_H
#define SERVICE_CONNECTION_H

#include <microhttpd.h>
#include <netinet/in.h>
#include <sys/queue.h>

#include "service/loop.h"

struct http_server;

typedef enum connection_phase {
    PHASE_IDLE, /* before a request line */
    PHASE_HEADERS,
    PHASE_UPLOAD,
    PHASE_DECODE, /* or the queue; libmicrohttpd has it suspended */
    PHASE_REPLY
} connection_phase;

typedef struct connection {
    struct http_server *server;
    struct MHD_Connection *http;
    struct request *request; /* NULL when idle */
    watch socket;
    char address[INET6_ADDRSTRLEN];
    connection_phase phase;
    uint64_t deadline;
    bool has_hung_up;
    bool has_unread_body;
    LIST_ENTRY(connection) link;
} connection;

/* libmicrohttpd calls this when it opens or closes a connection. */
void connection_notice(void *server, struct MHD_Connection *http, void **context,
                       enum MHD_ConnectionNotificationCode code);

/* Starts that phase's clock. */
void connection_enter(connection *client, connection_phase phase);

/* Bytes moved buy time at the minimum rate, but never more than the idle timeout ahead. */
void connection_credit(connection *client, size_t bytes);

void connections_check_deadlines(struct http_server *server);
void connections_abandon(struct http_server *server);

#endif
