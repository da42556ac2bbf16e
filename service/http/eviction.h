/* Chooses whom to cut off when connections, upload slots or spool space run out. Until they do, a
 * client may use any amount. Then the client that holds most gives way to one that holds less. */
#ifndef SERVICE_HTTP_EVICTION_H
#define SERVICE_HTTP_EVICTION_H

#include "service/http/connection.h"

/* Beyond --max-connections. They have no upload slot, so there is always room to learn who a client
 * is, and to answer a probe. */
enum { SPARE_CONNECTIONS = 64 };

/* Those that are cut off, but that libmicrohttpd has yet to close. */
enum { CLOSING_CONNECTIONS = 16 };

/* Cuts off another connection if the new one has gone beyond the spare ones. */
void evict_for_newcomer(connection_list *list, const connection *newcomer);

/* Closes connections that have been idle for a while, down to --max-connections. */
void evict_idle_connections(connection_list *list);

/* True if an upload slot is free for this client, or has been made so. */
bool evict_for_upload_slot(connection_list *list, const client_account *asker);

/* Frees some of the spool, if another client holds more than `asker` would with `size` more bytes.
 * `list` is the connection_list. */
bool evict_for_storage(void *list, const client_account *asker, uint64_t size);

#endif
