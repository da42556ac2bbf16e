/* Watches each client: how long it may take, and whether it has left. */
#ifndef SERVICE_CONNECTION_H
#define SERVICE_CONNECTION_H

#include <microhttpd.h>
#include <netinet/in.h>
#include <sys/queue.h>

#include "service/config.h"
#include "service/loop.h"
#include "service/outcome.h"

typedef enum connection_phase {
    PHASE_IDLE, /* before a request line */
    PHASE_HEADERS,
    PHASE_UPLOAD,
    PHASE_DECODE, /* or the queue; libmicrohttpd has it suspended */
    PHASE_REPLY
} connection_phase;

typedef struct connection {
    struct connection_list *list;
    struct MHD_Connection *http;
    /* While there is a request: called with `owner` when the connection is about to be cut off. */
    void (*interrupt)(void *owner, http_outcome why);
    void *owner;
    watch socket;
    char address[INET6_ADDRSTRLEN];
    connection_phase phase;
    uint64_t deadline;
    bool has_hung_up;
    bool has_unread_body;
    LIST_ENTRY(connection) link;
} connection;

typedef struct connection_list {
    const service_config *config;
    LIST_HEAD(, connection) open;
    uint64_t count;
} connection_list;

/* libmicrohttpd calls this, with a connection_list, when it opens or closes a connection. */
void connection_notice(void *list, struct MHD_Connection *http, void **context,
                       enum MHD_ConnectionNotificationCode code);

/* Enters a phase, and sets the deadline for it. */
void connection_enter(connection *client, connection_phase phase);

/* Extends the deadline by the time that these bytes may take at the minimum rate. It never moves
 * further ahead than the idle timeout. */
void connection_credit(connection *client, size_t bytes);

void connections_check_deadlines(connection_list *list);
void connections_abandon(connection_list *list);

#endif
