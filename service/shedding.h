/* Chooses whom to cut off when connections, seats or spool space run out. Until they do, a client
 * may use any amount. Then the client that holds most gives way to one that holds less. */
#ifndef SERVICE_SHEDDING_H
#define SERVICE_SHEDDING_H

#include "service/connection.h"

/* Beyond --max-connections. They have no seat, so there is always room to hear who is asking, and
 * to answer a probe. */
enum { SPARE_CONNECTIONS = 64 };

/* Those that are cut off, but that libmicrohttpd has yet to close. */
enum { CLOSING_CONNECTIONS = 16 };

/* Makes up for a new connection, if not even a spare one was left. */
void shed_for_newcomer(connection_list *list, const connection *newcomer);

/* Closes connections that have been idle for a while, down to --max-connections. */
void shed_idle_connections(connection_list *list);

/* True if a seat is free for this client, or has been made so. */
bool shed_for_seat(connection_list *list, const client_account *asker);

/* Frees some of the spool, if another client holds more than `asker` would with `size` more bytes.
 * `list` is the connection_list. */
bool shed_for_spool(void *list, const client_account *asker, uint64_t size);

#endif
