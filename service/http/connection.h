/* Watches each connection: whose it is, how long it may take, and whether its client has left. */
#ifndef SERVICE_HTTP_CONNECTION_H
#define SERVICE_HTTP_CONNECTION_H

#include <microhttpd.h>
#include <sys/queue.h>

#include "job/settings.h"
#include "service/base/loop.h"
#include "service/base/reply_kind.h"
#include "service/clients/account.h"

typedef enum connection_phase {
    PHASE_IDLE, /* before a request line */
    PHASE_HEADERS,
    PHASE_WAITING, /* for an upload slot or a spool file; libmicrohttpd has it suspended */
    PHASE_UPLOAD,
    PHASE_DECODE, /* or the queue; suspended too */
    PHASE_REPLY
} connection_phase;

typedef struct connection {
    struct connection_list *list;
    struct MHD_Connection *http;
    /* While there is a request: called with `owner` when the connection is about to be cut off. */
    void (*interrupt)(void *owner, reply_kind why);
    void *owner;
    watch socket;
    int hidden_socket; /* the real one, while `socket` is a silent stand-in; else -1 */
    ip_address peer;
    client_account *account; /* that of its latest request, or at first that of the peer */
    connection_phase phase;
    uint64_t phase_start, deadline;
    bool has_upload_slot; /* there are --max-connections of these */
    bool has_hung_up;     /* its client sends no more, but may still be reading */
    bool has_unread_body;
    bool is_cut_off;
    LIST_ENTRY(connection) link;
} connection;

typedef struct connection_list {
    const service_config *config;
    account_list accounts;
    int silent_sockets[2]; /* a pair on which nothing is ever sent */
    LIST_HEAD(, connection) open;
    uint64_t count, upload_slots; /* without those that are cut off */
    uint64_t waiting;             /* in PHASE_WAITING */
} connection_list;

PD_MUST_USE bool connections_open(connection_list *list, const service_config *config);

/* NULL on failure, after which libmicrohttpd will close the socket. */
connection *connection_open(connection_list *list, struct MHD_Connection *http);
void connection_close(connection *client);

/* Moves the connection to that client's account. It must have no upload slot. */
void connection_identify(connection *client, client_identity identity);

/* Whether there are too many connections, and its client has more than an equal share of them. */
bool connection_is_surplus(const connection *client);

void connection_set_upload_slot(connection *client, bool has_upload_slot);

/* Enters a phase, and sets the deadline for it. */
void connection_enter(connection *client, connection_phase phase);

/* The same, for a phase in which libmicrohttpd leaves the connection alone. */
void connection_suspend(connection *client, connection_phase phase);
bool connection_is_suspended(const connection *client);

/* Ends that phase. When libmicrohttpd next calls, call connection_wake before anything else. */
void connection_resume(connection *client, connection_phase phase);
void connection_wake(connection *client);

/* Extends the deadline by the time that these bytes may take at the minimum rate. It never moves
 * further ahead than the idle timeout. */
void connection_credit(connection *client, size_t bytes);

/* Frees all that the connection holds. libmicrohttpd closes the socket later. */
void connection_cut_off(connection *client, reply_kind why);

void connections_check_deadlines(connection_list *list);
void connections_abandon(connection_list *list);

#endif
